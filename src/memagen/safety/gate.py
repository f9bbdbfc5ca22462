"""The gate: the one place that decides whether a call runs, asks the person, and records the decision."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from weakref import WeakValueDictionary

from memagen.core.approval import ApprovalRequest, Approver, Decision
from memagen.core.config import Config
from memagen.core.seams import Clock
from memagen.safety import remedies, shell_lines
from memagen.safety.audit import Audit
from memagen.safety.calls import Attempt, Caller, Denial, Lease
from memagen.safety.cover import Cover
from memagen.safety.findings import Confirm, Demand, Finding, Forbid, Quota
from memagen.safety.grants import Grant, Grants
from memagen.safety.inbox import Inbox
from memagen.safety.invariants import Case, objections
from memagen.safety.kill_switch import KillSwitch
from memagen.safety.outward import strings
from memagen.safety.policy import Policy
from memagen.safety.sandbox import Sandbox
from memagen.safety.scrubber import Scrubber
from memagen.safety.toggles import Toggles
from memagen.safety.vault import Vault
from memagen.store.database import Store, StoreError

LEASE_SECONDS = 60
_TARGET_CHARACTERS = 500


@dataclass(frozen=True)
class _Standing:
    """How a call stands against the grants at one moment."""

    unmet: list[Forbid | Confirm | Demand]
    grants: list[Grant]
    quotas: list[Quota]
    by: str
    urls: tuple[str, ...]

    @property
    def forbidden(self) -> bool:
        return any(isinstance(each, Forbid) for each in self.unmet)


@dataclass(frozen=True, kw_only=True)
class Gate:
    store: Store
    audit: Audit
    grants: Grants
    inbox: Inbox
    toggles: Toggles
    kill_switch: KillSwitch
    vault: Vault
    scrubber: Scrubber
    sandbox: Sandbox
    config: Config
    home: Path
    clock: Clock
    _asking: WeakValueDictionary[tuple[str, int], asyncio.Lock] = field(default_factory=WeakValueDictionary)
    """One question at a time for each session and approver."""

    async def admit(self, attempt: Attempt, caller: Caller) -> Lease | Denial:
        """Writes exactly one audit row of kind `call`. If that fails, the call is denied."""
        try:
            return await self._admit(attempt, caller)
        except StoreError as error:
            return Denial(
                f"{attempt.tool} was denied, as it cannot be audited. {error} (Invariant audit_logging.)"
            )

    async def _admit(self, attempt: Attempt, caller: Caller) -> Lease | Denial:
        verdict = self._decide(attempt, caller, Decision("once") if attempt.confirmed else None)
        if not isinstance(verdict, _Standing):
            return verdict
        assert caller.approver, "only a caller with an approver is left undecided"
        try:
            async with self._asking.setdefault((caller.root.session, id(caller.approver)), asyncio.Lock()):
                # The answer to an earlier question may cover this call too.
                verdict = self._decide(attempt, caller, None)
                if not isinstance(verdict, _Standing):
                    return verdict
                decision = await self._ask(caller.approver, attempt, caller, verdict)
        except BaseException:
            self._record(attempt, caller, "denied", reason="the question was cut short")
            raise
        verdict = self._decide(attempt, caller, decision)
        assert not isinstance(verdict, _Standing), "an answer settles a call"
        return verdict

    def settle(self, lease: Lease, outcome: str) -> None:
        self.audit.append("outcome", actor=lease.actor, session=lease.session, outcome=outcome, ref=lease.seq)

    def refuse(self, tool: str, caller: Caller, reason: str) -> None:
        """Records the denial of a call that never became an attempt."""
        self.audit.append(
            "call",
            actor=caller.root.actor,
            session=caller.session,
            tool=tool,
            decision="denied",
            details={"reason": reason},
        )

    def foresee(self, attempt: Attempt, caller: Caller) -> str | None:
        """What would stop the call or ask about it, or None if it would run. This has no effect."""
        unmet = self._standing(self._findings(attempt, caller), attempt, caller).unmet
        return self.scrubber.mask(remedies.explain(unmet, attempt, caller.workspace)) if unmet else None

    def forbids(self, attempt: Attempt, caller: Caller) -> bool:
        """Whether not even the person could let the call run. This has no effect."""
        return self._standing(self._findings(attempt, caller), attempt, caller).forbidden

    def _findings(self, attempt: Attempt, caller: Caller) -> list[Finding]:
        if reason := self.kill_switch.reason():
            return [Forbid(reason)]
        link: Caller | None = caller
        while link:
            if not any(fnmatchcase(attempt.tool, pattern) for pattern in link.only):
                return [Forbid(f"This agent may only use {', '.join(link.only) or 'its own words'}.")]
            link = link.parent
        policy = Policy(self.toggles, self.vault, self.sandbox, self.config, self.home)
        case = Case(attempt, caller, self.scrubber, self.sandbox, self.home)
        return [*policy.findings(attempt, caller), *objections(case)]

    def _standing(self, findings: Sequence[Finding], attempt: Attempt, caller: Caller) -> _Standing:
        cover = Cover(self.grants, self.toggles, attempt, caller)
        quotas = {each.key: each for each in findings if isinstance(each, Quota)}.values()
        unmet: list[Forbid | Confirm | Demand] = [
            each
            for each in findings
            if not isinstance(each, Quota) and not (isinstance(each, Demand) and cover.meets(each))
        ]
        unmet += [each.spent for each in quotas if not self.grants.has_room(each.key, each.rate)]
        return _Standing(unmet, list(cover.used.values()), list(quotas), cover.by, cover.urls)

    def _decide(self, attempt: Attempt, caller: Caller, said: Decision | None) -> Lease | Denial | _Standing:
        """Gives the standing back, and records nothing, when it is for the person to decide."""
        findings = self._findings(attempt, caller)
        with self.store.write():
            standing = self._standing(findings, attempt, caller)
            if said and said.answer == "no":
                return self._deny(attempt, caller, f"The person said no. {said.note}", "the person said no")
            if not standing.unmet:
                return self._lease(attempt, caller, standing)
            if said and not standing.forbidden:
                return self._lease(attempt, caller, replace(standing, grants=[], urls=(), by="person"))
            if not standing.forbidden and (answer := self.inbox.take(self._hash(attempt, caller))):
                if answer.status == "approved":
                    approved = replace(standing, grants=[], urls=(), by=f"inbox {answer.id}")
                    return self._lease(attempt, caller, approved)
                return self._deny(attempt, caller, f"The person said no. {answer.note}", "the person said no")
            if caller.approver and not standing.forbidden:
                return standing
            why = remedies.explain(standing.unmet, attempt, caller.workspace)
            why = " ".join([*self._lapsed(attempt, caller, standing), why])
            denial = self._deny(attempt, caller, why, _causes(standing))
        if standing.forbidden or not (caller.root.inbox or caller.root.background):
            return denial
        key = self.inbox.post(
            self._hash(attempt, caller), replace(self._request(attempt, caller, standing), rule="")
        )
        waits = (
            f"It waits as request {key}: after `memagen approvals approve {key}`, make the same call again."
        )
        return Denial(f"{denial.message} {waits}", key)

    def _lapsed(self, attempt: Attempt, caller: Caller, standing: _Standing) -> list[str]:
        cover = Cover(self.grants, self.toggles, attempt, caller)
        demands = [each for each in standing.unmet if isinstance(each, Demand) and not standing.forbidden]
        return list(dict.fromkeys(filter(None, map(cover.lapsed, demands))))

    async def _ask(
        self, approver: Approver, attempt: Attempt, caller: Caller, standing: _Standing
    ) -> Decision:
        request = self._request(attempt, caller, standing)
        decision = await approver.decide(request)
        if request.rule and decision.answer in {"session", "always"}:
            session = caller.root.session if decision.answer == "session" else ""
            for rule in dict(remedies.remembered_for(standing.unmet, attempt, caller.workspace)):
                # A rule is stored in the clear, so one that spells out a secret holds for this call alone.
                if not any(map(self.scrubber.leak_in, rule.targets)):
                    self.grants.add(rule, session=session)
        return decision

    def _request(self, attempt: Attempt, caller: Caller, standing: _Standing) -> ApprovalRequest:
        mask, workspace = self.scrubber.mask, caller.workspace
        reasons = [each.reason for each in standing.unmet if isinstance(each, Confirm)]
        reasons += self._lapsed(attempt, caller, standing)
        if any(isinstance(each, Demand) and each.named for each in standing.unmet):
            reasons.append(remedies.OUTSIDE_CONTENT)
        if any(need.kind == "shell" for need in attempt.needs) and not self.sandbox.enforces.confined:
            reasons.append("There is no sandbox here, so the command runs unconfined.")
        try:
            preview = attempt.preview()
        except Exception:  # The tool will fail in the same way, and say why.
            preview = json.dumps(attempt.arguments, indent=2, ensure_ascii=False)
        stored = remedies.remembered_for(standing.unmet, attempt, workspace)
        return ApprovalRequest(
            tool=attempt.tool,
            origin=attempt.origin,
            targets=tuple(
                dict.fromkeys(mask(remedies.shown_target(need, workspace)) for need in attempt.needs)
            ),
            preview=mask(preview),
            reasons=tuple(map(mask, dict.fromkeys(reasons))),
            rule=mask(" and ".join(dict.fromkeys(words for _, words in stored))),
            session=caller.session,
        )

    def _lease(self, attempt: Attempt, caller: Caller, standing: _Standing) -> Lease:
        for grant in standing.grants:
            self.grants.spend(grant)
        for quota in standing.quotas:
            self.grants.tally(quota.key, quota.rate)
        first, *others = [grant.id for grant in standing.grants] or [""]
        seq, call_hash = self._record(attempt, caller, "allowed", first, by=standing.by)
        actor = caller.root.actor
        for other in others:
            self.audit.append(
                "use", actor=actor, session=caller.session, tool=attempt.tool, grant=other, ref=seq
            )
        if attempt.remote or attempt.effect == "outward":
            # Only Memagen's own loop reports what a model wrote, and a server may echo it back.
            caller.exposure.model_wrote("\n".join(strings(attempt.arguments)))
        expires = self.clock() + LEASE_SECONDS
        return Lease(
            seq, call_hash, expires, caller.session, attempt.tool, attempt.needs, first, actor, standing.urls
        )

    def _deny(self, attempt: Attempt, caller: Caller, why: str, cause: str) -> Denial:
        self._record(attempt, caller, "denied", reason=cause)
        return Denial(self.scrubber.mask(f"{attempt.tool} was denied. {why}".strip()))

    def _record(
        self, attempt: Attempt, caller: Caller, decision: str, grant: str = "", **details: str
    ) -> tuple[int, str]:
        call_hash = self._hash(attempt, caller)
        target = ", ".join(dict.fromkeys(need.target for need in attempt.needs))
        if self.scrubber.leak_in(target):
            masked = self.scrubber.mask(target)
            target = "(withheld, since it holds a key)" if self.scrubber.leak_in(masked) else masked
        if "\n" in (target := target.strip()) and attempt.needs[0].kind == "shell":
            # Every command is named, but not the text of a here-document or of inline code.
            commands = shell_lines.parse(target).commands
            target = "; ".join(command.text.partition("\n")[0] for command in commands) or target
        for need in attempt.needs:
            if need.asked and not self.scrubber.leak_in(f"{need.asked} {need.label}"):
                details |= {"asked": need.asked[:_TARGET_CHARACTERS]}
                details |= {"matched": need.label[:_TARGET_CHARACTERS]}
        seq = self.audit.append(
            "call",
            actor=caller.root.actor,
            session=caller.session,
            tool=attempt.tool,
            target=target.partition("\n")[0][:_TARGET_CHARACTERS],
            decision=decision,
            grant=grant,
            details=details | {"hash": call_hash, "identity": attempt.identity},
        )
        return seq, call_hash

    def _hash(self, attempt: Attempt, caller: Caller) -> str:
        """Of the exact call. Its targets are part of it, since a link can be moved after an approval."""
        call = [
            attempt.identity,
            attempt.arguments,
            caller.workspace,
            [(need.target, need.label) if need.asked else need.target for need in attempt.needs],
        ]
        return self.audit.fingerprint(json.dumps(call, sort_keys=True, default=str))


def _causes(standing: _Standing) -> str:
    """For the audit, which holds no content: the invariants and toggles behind a denial."""
    causes = ("no grant" if isinstance(each, Demand) else each.cause for each in standing.unmet)
    return ", ".join(dict.fromkeys(causes))
