"""Chooses among a pool's members, and fails over. A single model is a pool of one."""

import asyncio
import math
import random
from collections import Counter
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import TypeAlias

from memagen.core.config.models import RoleSettings, Strategy
from memagen.core.events import Notice
from memagen.core.messages import Usage
from memagen.core.seams import Clock
from memagen.models.exchange import ModelError, Profile, ReplyEvent, Request
from memagen.models.failures import StalledError, UnavailableError, UnreachableError
from memagen.models.member import Member
from memagen.models.spend import Spend, cost_of

Sleep: TypeAlias = Callable[[float], Awaitable[None]]

_TRIES = 4
_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 300
_ANNOUNCED_WAIT_SECONDS = 2
_BREAKER_FAILURES = 5
_BREAKER_SECONDS = 30
_TYPICAL_CALL = Usage(input_tokens=4000, output_tokens=400)


@dataclass
class Breaker:
    """Shared by all models of one provider and credential. After its pause, one more failure reopens it."""

    failures: int = 0
    open_until: float = 0.0


@dataclass(eq=False)
class Seat:
    """A member and how it has fared, which every pool that holds it shares."""

    member: Member
    breaker: Breaker
    running: int = 0
    failures: int = 0
    cooling_until: float = 0.0
    latency: float = 0.0

    @property
    def ready_at(self) -> float:
        return max(self.cooling_until, self.breaker.open_until)

    def answered(self, seconds: float) -> None:
        self.latency = 0.7 * self.latency + 0.3 * seconds if self.latency else seconds

    def succeeded(self) -> None:
        self.failures = self.breaker.failures = 0

    def failed(self, now: float, retry_after: float | None) -> None:
        backoff = _FIRST_BACKOFF_SECONDS * 2 ** min(self.failures, 6) * random.uniform(0.5, 1)
        self.cooling_until = now + (backoff if retry_after is None else retry_after)
        self.failures += 1
        self.breaker.failures += 1
        if self.breaker.failures >= _BREAKER_FAILURES:
            self.breaker.open_until = now + _BREAKER_SECONDS


def _price(seat: Seat) -> float:
    cost = cost_of(seat.member.endpoint, seat.member.facts, _TYPICAL_CALL)
    return math.inf if cost is None else cost


# The lowest goes first, and equals take turns.
_RANK: dict[Strategy, Callable[[Seat], float]] = {
    "round_robin": lambda seat: 0,
    "least_loaded": lambda seat: seat.running,
    "cheapest": _price,
    "fastest": lambda seat: seat.latency,
}


class Pool:
    def __init__(
        self,
        name: str,
        seats: Sequence[Seat],
        strategy: Strategy,
        role: RoleSettings | None,
        spend: Spend,
        clock: Clock,
        sleep: Sleep,
    ) -> None:
        self.name = name
        self.seats = tuple(seats)
        self._queue = list(seats)
        self._rank = _RANK[strategy]
        self._role = role
        self._spend = spend
        self._clock = clock
        self._sleep = sleep

    async def profile(self) -> Profile:
        """What holds whichever member answers."""
        members = [seat.member for seat in self.seats]
        if len(members) == 1:
            return await members[0].profile()
        profiles = await asyncio.gather(*(member.profile() for member in members))
        return Profile(
            min(profile.context_window for profile in profiles),
            all(profile.sees_images for profile in profiles),
            max(profile.overhead_tokens for profile in profiles),
        )

    async def stream(self, request: Request) -> AsyncGenerator[ReplyEvent]:
        self._spend.check(request.session)
        request = self._in_role(request)
        tries: Counter[Seat] = Counter()
        errors: dict[Seat, ModelError] = {}
        while seat := self._next(tries):
            wait = seat.ready_at - self._clock()
            if wait > _LONGEST_WAIT_SECONDS:
                said = errors.get(seat, f"{seat.member.endpoint.name} is not taking requests.")
                errors[seat] = paused = UnavailableError(
                    f"{said} It asks for a pause of {wait:.0f} s.", "", wait
                )
                paused.status = 429
                break
            if wait >= _ANNOUNCED_WAIT_SECONDS:
                yield Notice(
                    f"Waiting {wait:.0f} s for {seat.member.endpoint.name}, which is busy or failing."
                )
            if wait > 0:
                await self._sleep(wait)
            shown, started = False, self._clock()
            seat.running += 1
            try:
                async with aclosing(seat.member.stream(request)) as events:
                    async for event in events:
                        if not shown:
                            seat.answered(self._clock() - started)
                        shown = True
                        yield event
            except UnavailableError as error:
                seat.failed(self._clock(), error.retry_after)
                if shown:
                    raise
                errors[seat] = error
                # A server that is not running will not be within seconds, and the person wants to know.
                dead = isinstance(error, UnreachableError) and seat.member.endpoint.local
                tries[seat] += _TRIES if dead or isinstance(error, StalledError) else 1
            else:
                seat.succeeded()
                return
            finally:
                seat.running -= 1
        if len(self.seats) == 1:
            raise errors[self.seats[0]]
        raise ModelError("\n  ".join([f"No member of {self.name} could answer.", *map(str, errors.values())]))

    def _next(self, tries: Counter[Seat]) -> Seat | None:
        """The best of those that are ready and were tried least, else the one that is ready soonest."""
        now = self._clock()
        left = [seat for seat in self._queue if tries[seat] < _TRIES]
        if not left:
            return None
        chosen = min(left, key=lambda seat: (max(now, seat.ready_at), tries[seat], self._rank(seat)))
        self._queue.remove(chosen)
        self._queue.append(chosen)
        return chosen

    def _in_role(self, request: Request) -> Request:
        """What the person set for a role beats what the code that uses it asks for."""
        if not (role := self._role):
            return request
        return replace(
            request,
            temperature=request.temperature if role.temperature is None else role.temperature,
            max_output_tokens=role.max_output_tokens or request.max_output_tokens,
        )
