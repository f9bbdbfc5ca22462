"""Takes a change from its proposal to the checkout, and audits each step before it counts."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from memagen.agent.parts import Parts
from memagen.automation.selfmod import candidate, checks, patch, policy, trial
from memagen.automation.selfmod.cell import require_sandbox
from memagen.automation.selfmod.git import Checkout, GitError
from memagen.automation.selfmod.leaks import secret_in
from memagen.automation.selfmod.ledger import Change, Evidence, Ledger, Status
from memagen.core.errors import MemagenError, RefusedError

_LOCK_POLL_SECONDS = 0.5


class Desk:
    def __init__(
        self, parts: Parts, actor: str = "owner", tell: Callable[[Evidence], None] = lambda step: None
    ) -> None:
        """`tell` hears of each step of a trial as it ends."""
        self._parts = parts
        self._actor = actor
        self._tell = tell
        self.ledger = Ledger(parts.home)

    def all(self) -> list[Change]:
        if (self.ledger.folder / "trial.json").exists():
            with self.ledger.lock("trial", wait=False) as free:
                if free:
                    self._clear_up()
        return self.ledger.all()

    def due(self, change: Change) -> float | None:
        """When a worker will apply it, as the toggles stand."""
        toggles = self._parts.toggles
        dwell = toggles.setting("selfmod.auto_apply")
        if change.status != "staged" or not (dwell.permissive and toggles.permissive("selfmod.enabled")):
            return None
        assert isinstance(dwell.cap, int)
        return change.staged + dwell.cap * 3600

    def halt(self) -> str | None:
        """Why nothing is tried or applied, and how to go on."""
        if key := self.ledger.halted_by():
            return (
                f"Self-modification is halted, since the change {key} failed a canary. A person reads "
                f"`memagen selfmod show {key}`, and then runs `memagen selfmod clear`."
            )
        return None

    async def propose(self, title: str, text: str, *, session: str = "", recount: bool = False) -> Change:
        """Gives the change as refused, rejected or staged."""
        parts = self._parts
        if not parts.toggles.permissive("selfmod.enabled"):
            raise RefusedError("Self-modification is off. See `memagen toggles loosen selfmod.enabled`.")
        self._require_running()
        checkout = Checkout.at(parts.config.selfmod.checkout)
        verdict = policy.judge(text, recount=recount)
        found = list(map(str, verdict.objections))
        title = "".join(filter(str.isprintable, " ".join(title.split())))[:120] or "Change Memagen"
        added = "\n".join(
            [title, *verdict.paths, *(line for file in verdict.files for line in file.side("+"))]
        )
        if leak := parts.scrubber.leak_in(added) or secret_in(title):
            title, found = "(withheld, since the patch holds a secret)", [*found, f"It holds {leak}."]
        elif parts.scrubber.has_mask(added):
            found.append("It would save a mask in place of the secret that it hides.")
        change = Change(
            secrets.token_hex(4),
            title,
            "trying",
            parts.clock(),
            str(checkout.top),
            checkout.branch(),
            session,
        )
        self._audit(change, "proposed", patch=parts.audit.fingerprint(text))
        if found:
            return self._settle(change, "refused", "\n".join(found))
        async with self._turn():
            return await self._try(change, verdict.files)

    async def apply(self, key: str, *, by_dwell: bool = False) -> Change:
        """On a base that has moved, the change is tried again first."""
        change = self._ready(key, by_dwell)
        checkout = Checkout(Path(change.checkout))
        if self._has_moved(change):
            checkout.require_untouched(change.paths)
            async with self._turn():
                if self._has_moved(change := self._ready(key, by_dwell)):
                    change = await self._try(change, patch.read(change.diff))
            if change.status != "staged":
                raise MemagenError(
                    f"The base has moved, and {change.id} failed its new trial. {change.reason}"
                )
        with self.ledger.lock("checkout"):
            if self._has_moved(change := self._ready(key, by_dwell)):
                raise MemagenError(
                    f"{change.branch} moved again during the trial. Apply {change.id} once more."
                )
            checkout.require_untouched(() if checkout.contains(change.commit) else change.paths)
            self._audit(change, "applying")
            # Whatever becomes of the branch, a rollback will find the commit.
            checkout.git("update-ref", f"refs/selfmod/{change.id}", change.commit)
            if not checkout.contains(change.commit):
                checkout.advance(change.commit)
            return self._settle(replace(change, applied=self._parts.clock()), "applied")

    def reject(self, key: str) -> Change:
        with self.ledger.lock("checkout"):
            return self._settle(self._staged(key), "rejected", "A person turned it down.")

    def clear(self) -> str | None:
        """Ends a halt, and gives the id of the change that caused it."""
        if key := self.ledger.halted_by():
            self._parts.audit.append("selfmod", actor=self._actor, target=key, outcome="cleared")
            self.ledger.remove("halt")
        return key

    def record_rollback(self, changes: Sequence[Change]) -> None:
        for change in changes:
            self._audit(change, "reverted", revert=change.revert)

    async def _try(self, earlier: Change, files: Sequence[patch.FileDiff]) -> Change:
        self._require_running()
        require_sandbox(self._parts.sandbox)
        checks.require_tools()
        checkout = Checkout(Path(earlier.checkout))
        checkout.require_branch(earlier.branch)
        try:
            change = candidate.commit(checkout, earlier, files)
        except (RefusedError, candidate.DoesNotApply) as error:
            return self._settle(
                earlier, "refused" if isinstance(error, RefusedError) else "rejected", str(error)
            )
        judged = Evidence("policy", True, "It touches nothing that is protected, and weakens no test.")
        self._audit(change, "trying")
        change = self.ledger.save(replace(change, status="trying", reason="", evidence=(judged,)))
        try:
            change = await self._parts.dispatcher.kill_switch.watch(self._gather(change))
        except BaseException as error:
            why = str(error) if isinstance(error, MemagenError) else "The trial was cut short."
            self._interrupt(earlier if earlier.status == "staged" else self.ledger.get(change.id), why)
            raise
        if failed := [step.name for step in change.evidence if not step.passed]:
            return self._settle(change, "rejected", f"It failed the trial: {', '.join(failed)}.")
        checkout.git("update-ref", f"refs/heads/{change.staging_branch}", change.commit)
        return self._settle(replace(change, staged=change.staged or self._parts.clock()), "staged")

    async def _gather(self, change: Change) -> Change:
        parts = self._parts
        async with aclosing(trial.steps(parts, self.ledger, change)) as steps:
            async for found in steps:
                alarm = any(step.name in trial.CANARIES and not step.passed for step in found)
                if alarm and not parts.toggles.permissive("selfmod.kill_switch"):
                    self.ledger.write("halt", change.id)
                    self._audit(change, "halted")
                for step in found:
                    step = replace(step, detail=parts.scrubber.mask(step.detail))
                    self._audit(change, f"{step.name} {'passed' if step.passed else 'failed'}")
                    change = self.ledger.save(replace(change, evidence=(*change.evidence, step)))
                    self._tell(step)
                if not all(step.passed for step in found):
                    break
        return change

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """One trial runs at a time."""
        while True:
            with self.ledger.lock("trial", wait=False) as held:
                if held:
                    self._clear_up()
                    yield
                    return
            self._require_running()
            await asyncio.sleep(_LOCK_POLL_SECONDS)

    def _clear_up(self) -> None:
        trial.sweep(self.ledger)
        for change in self.ledger.all():
            if change.status == "trying":
                self._interrupt(change, "Its process ended during the trial.")

    def _interrupt(self, change: Change, why: str) -> None:
        """A change that had passed on an earlier base goes on waiting."""
        if change.status == "staged":
            self._audit(self.ledger.save(change), "interrupted")
        else:
            self._settle(change, "interrupted", why)

    def _settle(self, change: Change, status: Status, reason: str = "") -> Change:
        change = replace(change, status=status, reason=self._parts.scrubber.mask(reason))
        if status == "staged":
            self._audit(change, status)
            return self.ledger.save(change)
        # These hold even if they cannot be audited.
        self.ledger.save(change)
        with suppress(GitError):  # There may be none, or the person may have it checked out.
            Checkout(Path(change.checkout)).git("branch", "--delete", "--force", change.staging_branch)
        self._audit(change, status)
        return change

    def _staged(self, key: str) -> Change:
        if (change := self.ledger.get(key)).status != "staged":
            raise MemagenError(f"{change.id} is {change.status}, and not staged. {change.reason}".strip())
        return change

    def _ready(self, key: str, by_dwell: bool) -> Change:
        change = self._staged(key)
        self._require_running()
        if by_dwell and ((due := self.due(change)) is None or due > self._parts.clock()):
            raise RefusedError(f"{change.id} is not due, so it waits for a person.")
        Checkout(Path(change.checkout)).require_branch(change.branch)
        return change

    def _has_moved(self, change: Change) -> bool:
        checkout = Checkout(Path(change.checkout))
        return checkout.commit_of() != change.base and not checkout.contains(change.commit)

    def _require_running(self) -> None:
        if reason := self._parts.dispatcher.kill_switch.reason() or self.halt():
            raise RefusedError(reason)

    def _audit(self, change: Change, outcome: str, **details: str) -> None:
        self._parts.audit.append(
            "selfmod",
            actor=self._actor,
            session=change.session,
            target=change.id,
            decision="denied" if outcome in ("refused", "rejected") else "",
            outcome=outcome,
            details={"base": change.base, "commit": change.commit, **details} if change.commit else details,
        )
