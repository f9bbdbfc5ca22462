"""Standing grants: stored rules with an owner, an expiry, a number of uses and a rate."""

import glob
import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, or_, select, update

from memagen.core.errors import RefusedError, UsageError
from memagen.core.seams import Clock
from memagen.safety.audit import Audit
from memagen.safety.calls import Attempt, Caller
from memagen.safety.rules import Rule
from memagen.store.database import Store
from memagen.store.prepared import Prepared
from memagen.store.tables.grants import grants, tallies

HOUR, DAY = 3600, 86_400

_LIVE = select(grants).where(
    grants.c.revoked.is_(None),
    or_(grants.c.expires.is_(None), grants.c.expires > bindparam("now")),
    or_(grants.c.uses_left.is_(None), grants.c.uses_left > 0),
)
_OF_SESSION = or_(grants.c.session == "", *(grants.c.session == bindparam(key) for key in ("own", "scope")))
_OF_TOOL = or_(
    grants.c.tool == "", *(grants.c.tool == bindparam(key) for key in ("name", "origin", "long_name"))
)
_USABLE = Prepared(_LIVE.where(_OF_SESSION, _OF_TOOL))
_SPEND = update(grants).where(grants.c.id == bindparam("grant")).values(uses_left=grants.c.uses_left - 1)
_KEY = tallies.c.key == bindparam("key")
_COUNT = Prepared(select(func.count()).where(_KEY, tallies.c.until > bindparam("now")))
_SWEEP = delete(tallies).where(_KEY, tallies.c.until <= bindparam("now"))


@dataclass(frozen=True)
class Rate:
    """At most `limit` calls in any `window` seconds."""

    limit: int
    window: float


@dataclass(frozen=True)
class Grant:
    id: str
    rule: Rule
    owner: str
    session: str
    """Empty for a grant that holds in every session."""
    parent: str
    created: float
    expires: float | None
    uses_left: int | None
    rate: Rate | None
    revoked: float | None

    def status(self, now: float) -> str:
        if self.revoked is not None:
            return "revoked"
        if self.expires is not None and self.expires <= now:
            return "expired"
        return "used up" if self.uses_left == 0 else "active"


class Grants:
    def __init__(self, store: Store, audit: Audit, clock: Clock) -> None:
        self._store = store
        self._audit = audit
        self._clock = clock

    def add(
        self,
        rule: Rule,
        *,
        owner: str = "owner",
        session: str = "",
        uses: int | None = None,
        lasts: float | None = None,
        rate: Rate | None = None,
        parent: str = "",
    ) -> Grant:
        """With a `parent`, the grant narrows that one: a call must fit both, and counts against both."""
        now = self._clock()
        expires = None if lasts is None else now + lasts
        grant = Grant(secrets.token_hex(5), rule, owner, session, parent, now, expires, uses, rate, None)
        with self._store.write() as connection:
            if parent:
                grant = _narrowed(grant, self.get(parent), now)
            row = {key: value for key, value in vars(grant).items() if key != "rate"}
            row |= {"rate_limit": rate and rate.limit, "rate_window": rate and rate.window}
            row |= {"rule": json.dumps(vars(rule)), "tool": "" if glob.has_magic(rule.tool) else rule.tool}
            connection.execute(insert(grants), row)
            limits = {"uses": uses, "expires": grant.expires, "rate": rate and vars(rate), "parent": parent}
            details = rule.constraints | {key: value for key, value in limits.items() if value}
            self._record("grant", grant, owner, details)
        return grant

    def get(self, grant: str) -> Grant:
        found = self._load(select(grants).where(grants.c.id == grant))
        if not found:
            raise UsageError(f'There is no grant "{grant}". `memagen grants list --all` shows their ids.')
        return found[0]

    def all(self, *, ended: bool = False) -> list[Grant]:
        """Oldest first. `ended` adds those that are revoked, expired or used up."""
        return self._load((select(grants) if ended else _LIVE).order_by(grants.c.created), now=self._clock())

    def revoke(self, grant: str, *, actor: str = "owner") -> list[str]:
        """Ends a grant and those narrowed from it, and gives the ids of those not revoked before."""
        with self._store.write() as connection:
            family = [self.get(grant)]
            if family[0].owner != actor:
                raise RefusedError(f"Grant {grant} belongs to {family[0].owner}, who alone can revoke it.")
            for member in family:
                family += self._load(select(grants).where(grants.c.parent == member.id))
            ended = [member for member in family if member.revoked is None]
            for member in ended:
                connection.execute(update(grants).where(grants.c.id == member.id), {"revoked": self._clock()})
                self._record("revoke", member, actor, {} if member.id == grant else {"with": grant})
        return [member.id for member in ended]

    def usable(self, attempt: Attempt, caller: Caller) -> list[tuple[Grant, ...]]:
        """Each grant that may cover the call and has a use left, followed by those that it was narrowed from.

        Those that cost nothing to use come first.
        """
        names = {"name": attempt.tool, "origin": attempt.origin, "long_name": attempt.long_name}
        values = {"now": self._clock(), "own": caller.session, "scope": caller.scope, **names}
        with self._store.read() as connection:
            loaded = map(_grant, _USABLE.run(connection, values))
        live = {each.id: each for each in loaded if not each.rate or self.has_room(each.id, each.rate)}
        lineages = []
        for grant in live.values():
            lineage = [grant]
            while lineage[-1].parent in live:
                lineage.append(live[lineage[-1].parent])
            if not lineage[-1].parent:
                lineages.append(tuple(lineage))
        return sorted(lineages, key=lambda line: (any(map(_is_counted, line)), -len(line), line[0].created))

    def lapsed(self, caller: Caller) -> Iterator[tuple[Grant, str]]:
        """The caller's grants that time or use has ended or paused, the newest first, and how."""
        query = (
            select(grants).where(_OF_SESSION, grants.c.revoked.is_(None)).order_by(grants.c.created.desc())
        )
        for grant in self._load(query, own=caller.session, scope=caller.scope):
            if (status := grant.status(self._clock())) != "active":
                yield grant, f"is {status}"
            elif grant.rate and not self.has_room(grant.id, grant.rate):
                yield grant, f"is at its limit of {grant.rate.limit} in {grant.rate.window / HOUR:g}h"

    def spend(self, grant: Grant) -> None:
        """Counts one use. It is atomic in the transaction in which `usable` gave the grant."""
        if grant.uses_left is not None:
            with self._store.write() as connection:
                connection.execute(_SPEND, {"grant": grant.id})
        if grant.rate:
            self.tally(grant.id, grant.rate)

    def has_room(self, key: str, rate: Rate) -> bool:
        with self._store.read() as connection:
            return int(_COUNT.run(connection, {"key": key, "now": self._clock()})[0][0]) < rate.limit

    def tally(self, key: str, rate: Rate) -> None:
        now = self._clock()
        with self._store.write() as connection:
            connection.execute(_SWEEP, {"key": key, "now": now})
            connection.execute(insert(tallies), {"key": key, "until": now + rate.window})

    def _record(self, kind: str, grant: Grant, actor: str, details: dict[str, Any]) -> None:
        rule = grant.rule
        self._audit.append(
            kind,
            actor=actor,
            session=grant.session,
            tool=rule.tool,
            target=str(rule),
            grant=grant.id,
            details=details,
        )

    def _load(self, query: Any, **values: object) -> list[Grant]:
        with self._store.read() as connection:
            return [_grant(row) for row in connection.execute(query, values).all()]


def _is_counted(grant: Grant) -> bool:
    return grant.uses_left is not None or grant.rate is not None


def _grant(row: Sequence[Any]) -> Grant:
    key, rule, owner, session, parent, created, expires, uses_left, limit, window, revoked, _ = row
    rate = Rate(limit, window) if limit else None
    return Grant(key, _rule(rule), owner, session, parent, created, expires, uses_left, rate, revoked)


@lru_cache(maxsize=4096)
def _rule(stored: str) -> Rule:
    values: dict[str, Any] = json.loads(stored)
    values |= {key: tuple(value) for key, value in values.items() if isinstance(value, list)}
    return Rule(**values)


def _narrowed(child: Grant, parent: Grant, now: float) -> Grant:
    """Refuses a child that asks for more. What it leaves unsaid is still bounded by the parent."""
    if (status := parent.status(now)) != "active":
        raise UsageError(f"Grant {parent.id} is {status}, so nothing can be narrowed from it.")
    new, old = child.rule, parent.rule
    wider = {
        "tool": not fnmatchcase(new.tool, old.tool),
        "pattern": not _within(new.targets or ("*",), old.targets),
        "kind": new.kind and old.kind and new.kind != old.kind,
        "workspace": new.workspace and old.workspace and new.workspace != old.workspace,
        "session": child.session and parent.session and child.session != parent.session,
        "methods": not _within(new.methods, old.methods),
        "labels": not _within(new.labels, old.labels),
        "hosts": not _within(new.hosts, old.hosts),
        "size": _exceeds(new.max_bytes, old.max_bytes),
        "uses": _exceeds(child.uses_left, parent.uses_left),
        "expiry": _exceeds(child.expires, parent.expires),
        "rate": child.rate and parent.rate and child.rate.limit > parent.rate.limit,
    }
    if found := [name for name, is_wider in wider.items() if is_wider]:
        raise UsageError(
            f"A narrowed grant can only shrink its parent, and this one goes beyond {parent.id} ({old}) "
            f"in its {' and '.join(found)}. Ask for less, or add a grant of its own."
        )
    return replace(child, expires=child.expires or parent.expires, session=child.session or parent.session)


def _within(patterns: tuple[str, ...], bounds: tuple[str, ...]) -> bool:
    wide = [form for bound in bounds for form in (bound, bound.rstrip("/") + "/*", bound.removesuffix(" *"))]
    return not bounds or all(
        any(fnmatchcase(each, form) or each == form for form in wide) for each in patterns
    )


def _exceeds(value: float | None, bound: float | None) -> bool:
    return value is not None and bound is not None and value > bound
