"""One model at one endpoint: fits each request to it, and learns from what it refuses."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from dataclasses import replace

from memagen.core.config.models import ModelFacts
from memagen.core.events import Notice, TextDelta
from memagen.core.messages import Usage
from memagen.core.seams import Masker
from memagen.models import text_mode
from memagen.models.endpoints import Endpoint
from memagen.models.exchange import ModelError, Profile, ReplyEvent, Request
from memagen.models.failures import EndpointError, UnavailableError, UnparsedReplyError
from memagen.models.history import History
from memagen.models.quirks import QuirkBook, is_lasting, quirk_in
from memagen.models.reply import Reply
from memagen.models.spend import Spend, cost_of
from memagen.models.wire import Facts, Finish, Prompt, Quirk, Turn, Wire, WireEvent, count, well_typed

_PROBE_SECONDS = 10
_OLLAMA_WINDOW = 16_384

MISREAD = (AttributeError, LookupError, RecursionError, TypeError, ValueError)
"""What reading an endpoint's JSON raises when it has another shape than the protocol's."""


class Member:
    def __init__(
        self,
        endpoint: Endpoint,
        wire: Wire,
        facts: ModelFacts,
        masker: Masker,
        book: QuirkBook,
        spend: Spend,
    ) -> None:
        self.endpoint = endpoint
        self.facts = facts
        self._wire = wire
        self._masker = masker
        self._book = book
        self._spend = spend
        self._identity = f"{endpoint.place} {endpoint.model}"
        self._history = History(endpoint.name, masker, frozenset())
        self._window = 0
        self._notices: set[str] = set()

    async def profile(self) -> Profile:
        if not self._window:
            await self._probe()
        quirks = self._history.quirks
        overhead = text_mode.overhead_tokens(self._window) if "no_tools" in quirks else 0
        return Profile(self._window, "no_images" not in quirks, overhead)

    async def stream(self, request: Request) -> AsyncGenerator[ReplyEvent]:
        await self.profile()
        trying: set[Quirk] = set()
        learned: set[Quirk] = set()
        while True:
            prompt, begun = self._prompt(request, trying), False
            reply = Reply(self.endpoint.name, request)
            try:
                async with aclosing(self._read(prompt)) as events:
                    async for event in events:
                        if learned and not begun:
                            # Only now is it certain that the refusal was understood.
                            self._adopt(self._history.quirks | learned)
                            self._book.remember(self._identity, learned)
                        begun = True
                        for clean in (
                            self._finished(event, reply, prompt, request.session)
                            if isinstance(event, Finish)
                            else reply.feed(event)
                        ):
                            yield clean
                return
            except EndpointError as error:
                quirk = None if begun else quirk_in(error.said, prompt)
                if quirk is None or quirk in self._ruled_out():
                    raise
                trying.add(quirk)
                if is_lasting(quirk, error.said):
                    learned.add(quirk)

    async def _read(self, prompt: Prompt) -> AsyncGenerator[WireEvent]:
        event = None
        try:
            async with aclosing(self._wire.stream(prompt)) as events:
                async for event in events:
                    if isinstance(event, Finish) or event.text:
                        yield well_typed(event)
        except UnparsedReplyError as error:
            yield TextDelta(error.said)
            yield (event := Finish())
        except MISREAD as error:
            raise ModelError(
                f"{self.endpoint.name} sent a reply that is not of the kind {self.endpoint.kind}. "
                "Check the provider's kind and base URL."
            ) from error
        if not isinstance(event, Finish):
            raise UnavailableError(f"The reply of {self.endpoint.name} broke off before its end. Try again.")

    def _finished(self, finish: Finish, reply: Reply, prompt: Prompt, session: str) -> Iterator[ReplyEvent]:
        usage = finish.usage
        sent = len(prompt.system) + sum(
            len(turn.encoded or turn.text) for turn in prompt.turns if not turn.images
        )
        # A budget must also hold for an endpoint that does not count.
        estimate = Usage(sent // 4, (reply.length + sum(len(call.arguments) for call in finish.calls)) // 4)
        cost = cost_of(
            self.endpoint, self.facts, estimate if usage == Usage() else usage, finish.cache_writes
        )
        if cost:
            self._spend.add(session, cost)
        events, done = reply.close(finish)
        yield from events
        for text in self._warnings(sent, usage, cost):
            if text not in self._notices:
                self._notices.add(text)
                yield Notice(text)
        yield replace(usage, cost=cost or 0.0)
        yield done

    def _warnings(self, sent: int, usage: Usage, cost: float | None) -> Iterator[str]:
        name = self.endpoint.name
        if cost is None and self._spend.limited:
            yield (
                f"The price of {name} is not known, so no budget counts it. "
                f'Set input_price and output_price under [models."{name}"] in config.toml.'
            )
        # A server that drops a prompt's beginning says nothing, but counts only what it kept.
        if self.endpoint.local and usage.input_tokens >= 256 and sent > 6 * usage.input_tokens + 2000:
            yield (
                f"{name} counted far fewer tokens than it was sent, so it may have dropped the start of "
                "the conversation. Raise the server's context size, or set --context-window to match it."
            )

    def _prompt(self, request: Request, trying: set[Quirk]) -> Prompt:
        history = self._history
        if trying:
            history = History(self.endpoint.name, self._masker, history.quirks | trying)
        quirks = history.quirks
        system = self._masker.mask(request.system)
        turns = history.turns(request.session, request.messages)
        tools = history.tools(request.tools)
        usual = None
        if tools and "no_tools" in quirks:
            usual = text_mode.TEMPERATURE if self.endpoint.local else None
            system, turns = text_mode.framed(system, turns, tools, request.must_call, self._window)
            tools = []
        if system and turns and "no_system_role" in quirks:
            system, turns[0] = "", Turn(turns[0].role, f"{system}\n\n{turns[0].text}", turns[0].images)
        chosen = (request.temperature, self.facts.temperature, usual)
        temperature = None if "no_temperature" in quirks else next((t for t in chosen if t is not None), None)
        limit = request.max_output_tokens or self.facts.max_output_tokens
        must_call, options = request.must_call and bool(tools), history.masked(request.options)
        return Prompt(system, turns, tools, temperature, limit, self._window, quirks, must_call, options)

    async def _probe(self) -> None:
        told, endpoint, facts = Facts(), self.endpoint, self.facts
        if not facts.context_window or endpoint.kind != "openai_compatible":
            with suppress(ModelError, TimeoutError, *MISREAD):
                async with asyncio.timeout(_PROBE_SECONDS if endpoint.base_url else None):
                    told = await self._wire.facts()
        window = count(told.context_window) or Profile.context_window
        self._window = facts.context_window or (
            min(window, _OLLAMA_WINDOW) if endpoint.kind == "ollama" else window
        )
        expected: dict[Quirk, bool] = {
            "no_tools": facts.tools == "text",
            "no_images": facts.sees_images is False,
            "short_ids": endpoint.provider == "mistral" or "stral" in endpoint.model.lower(),
            "max_completion_tokens": endpoint.provider == "openai",
        }
        quirks = told.quirks | self._book.of(self._identity) | {q for q, holds in expected.items() if holds}
        self._adopt(quirks - self._ruled_out())

    def _adopt(self, quirks: frozenset[Quirk]) -> None:
        self._history = History(self.endpoint.name, self._masker, quirks)

    def _ruled_out(self) -> set[Quirk]:
        """What the person's settings say of the model beats what is learned."""
        stated: dict[Quirk, bool] = {
            "no_tools": self.facts.tools == "native",
            "no_images": bool(self.facts.sees_images),
        }
        return {quirk for quirk, holds in stated.items() if holds}
