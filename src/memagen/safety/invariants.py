"""The eight invariants. They see no toggle and no grant, so nothing can switch one off."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote_plus

from memagen.safety import shell_risks
from memagen.safety.calls import Attempt, Caller
from memagen.safety.findings import Confirm, Forbid
from memagen.safety.outward import only_gets, sends, sounds_like_looking, spoken, strings
from memagen.safety.paths import is_secret_like
from memagen.safety.patterns import split_url, within
from memagen.safety.personal_data import count_personal_data
from memagen.safety.sandbox import Sandbox
from memagen.safety.scrubber import Scrubber

PERSONAL_DATA_LIMIT = 20
WEB_CHECKS = frozenset({"session", "csrf", "origin", "host"})
_UPLOAD_BYTES_SCANNED = 8 << 20

_SUBMISSION = (
    r"\b(pay|payments?|purchase|buy|donate|donations?|(place|confirm|submit) (\w+ )?order|order now"
    r"|(transfer|send|wire) (funds|money)|(wire|bank) transfer|create (charge|payout|refund)"
    r"|(?<!git )check ?out(?! (branch|commit|file|ref|tag))|apply (now|for|online)"
    r"|(submit|send|file|lodge) (\w+ ){0,2}(applications?|proposals?|grants?)"
    r"|(applications?|proposals?|grants?) (\w+ )?(submit|submission|form)"
    r"|(grant|job|loan|visa) applications?)\b"
)
_SUBMISSION_PATH = (
    r"\b(pay|payments?|payment intents|charges|checkout|purchases?|donate|apply|applications?)$"
)
_SUBMISSION_FIELD = (
    r"\b((card|cc) ?(number|num|no)|credit card|cvv|cvc|iban|routing number|payment (method|amount)"
    r"|applicant|cover letter|amount requested|requested amount)\b"
)


@dataclass(frozen=True)
class Case:
    """One call, with what the invariants need in order to judge it."""

    attempt: Attempt
    caller: Caller
    scrubber: Scrubber
    sandbox: Sandbox
    home: Path

    @cached_property
    def outward(self) -> bool:
        return self.attempt.remote or any(
            sends(need, self.attempt)
            or need.kind == "ui_input"
            or (need.kind == "shell" and not self.sandbox.enforces.confined)
            for need in self.attempt.needs
        )

    @cached_property
    def only_reads(self) -> bool:
        """It only looks at the workspace, or at Memagen's own state."""
        attempt = self.attempt
        if attempt.unasked:
            return attempt.effect == "read"
        return all(
            (need.kind == "shell" and need.read_only and not self.outward)
            or (
                need.kind == "file_read"
                and not attempt.remote
                and within(need.target, self.caller.workspace)
                and not is_secret_like(need.target)
            )
            for need in attempt.needs
        )

    @cached_property
    def carried(self) -> str:
        """All that an outward call takes with it: its arguments, and the files that it uploads."""
        texts = list(strings(self.attempt.arguments))
        for path in (Path(need.target) for need in self.attempt.needs if need.kind == "file_read"):
            if path.is_relative_to(self.caller.workspace) and path.is_file():
                with suppress(OSError), path.open("rb") as file:
                    texts.append(file.read(_UPLOAD_BYTES_SCANNED).decode(errors="replace"))
        return "\n".join(texts)


def _secret_scrub_block(case: Case) -> Forbid | None:
    attempt = case.attempt
    if case.outward and (leak := case.scrubber.leak_in(case.carried)):
        return Forbid(f"The call carries {leak}. Write {{{{secret:NAME}}}} to use a vault entry.")
    saves = attempt.remote or any(need.kind in {"file_write", "shell"} for need in attempt.needs)
    if saves and not case.only_reads and case.scrubber.has_mask("\n".join(strings(attempt.arguments))):
        return Forbid("It would save a mask in place of the secret that it hides. Leave that part as it is.")
    return None


def _authentication_required(case: Case) -> Forbid | None:
    actor = case.caller.root.actor
    if actor == "owner" and hasattr(os, "geteuid"):
        known = os.geteuid() in {0, case.home.stat().st_uid}
    else:
        known = actor not in {"", "anonymous"}
    if known or case.only_reads:
        return None
    return Forbid("A change must come from the owner of Memagen's home, a signed-in browser or a token.")


def _audit_logging(case: Case) -> None:
    """Held by construction: a lease is made only of the `seq` of a committed audit entry."""


def _final_human_review(case: Case) -> Confirm | None:
    attempt = case.attempt
    # A Python function can reach the network without saying so.
    may_send = case.outward or not (attempt.built_in or attempt.effect == "read")
    if not may_send or only_gets(attempt) or any(need.kind == "shell" for need in attempt.needs):
        return None
    names = [spoken(need.label) for need in attempt.needs]
    if not sounds_like_looking(attempt):
        names.append(spoken(attempt.own_name))
    urls = [split_url(need.target) for need in attempt.needs if need.kind == "http_request"]
    paths = [spoken(url.rest.partition("?")[0]) for url in urls if url]
    fields = [*names, *map(spoken, _field_names(attempt.arguments))]
    if "apply" in names and all(need.kind != "ui_input" for need in attempt.needs):
        paths.append("apply")  # On a button, the bare word more often applies settings.
    for sign, texts in ((_SUBMISSION, names), (_SUBMISSION_PATH, paths), (_SUBMISSION_FIELD, fields)):
        for text in texts:
            if found := re.search(sign, text):
                return Confirm(f'It looks like an application or a payment ("{found[0]}").')
    return None


def _field_names(value: object) -> Iterator[str]:
    """The keys of some arguments, and those of a JSON or form body among them."""
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _field_names(item)
    elif isinstance(value, str):
        for quoted, plain in re.findall(r'"([\w -]{1,40})"\s*:|(?:^|&)([\w\[\]%.-]{1,40})=', value):
            yield quoted or unquote_plus(plain)


def _force_push_to_main(case: Case) -> Confirm | None:
    attempt = case.attempt
    lines = [need.target for need in attempt.needs if need.kind == "shell" or need.toggle == "code.auto_push"]
    rewrites = not case.only_reads and any(map(shell_risks.rewrites_main, lines))
    if not rewrites and not attempt.built_in:
        name = spoken(attempt.own_name)
        forced = "force" in name or any("force" in key and value for key, value in attempt.arguments.items())
        if (forced and re.search(r"\b(push|ref)\b", name)) or re.search("(delete|remove) (branch|ref)", name):
            branches = strings(attempt.arguments)
            rewrites = any(re.fullmatch(r"(.*[/:+])?(main|master)", each) for each in branches)
    return Confirm("It may force a push to main or master, or delete it.") if rewrites else None


def _csrf_and_session(case: Case) -> Forbid | None:
    caller = case.caller.root
    if caller.actor.startswith("browser") and (missing := WEB_CHECKS - caller.web_checks):
        return Forbid(f"The web request failed its {' and '.join(sorted(missing))} check. Sign in again.")
    return None


def _prompt_injection(case: Case) -> Confirm | None:
    orders = case.caller.exposure.orders
    if not orders or case.attempt.chosen_by_person or case.only_reads:
        return None
    return Confirm("Outside content in this session gave the agent orders.")


def _pii_export(case: Case) -> Confirm | None:
    if case.outward and (count := count_personal_data(case.carried)) >= PERSONAL_DATA_LIMIT:
        return Confirm(f"It sends out {count} mail addresses, phone or card numbers.")
    return None


INVARIANTS: dict[str, Callable[[Case], Forbid | Confirm | None]] = {
    "secret_scrub_block": _secret_scrub_block,
    "authentication_required": _authentication_required,
    "audit_logging": _audit_logging,
    "final_human_review_on_grant_submission": _final_human_review,
    "force_push_to_main_blocked": _force_push_to_main,
    "csrf_and_session_protection": _csrf_and_session,
    "prompt_injection_external_content_scan": _prompt_injection,
    "pii_export_block": _pii_export,
}


def objections(case: Case) -> Iterator[Forbid | Confirm]:
    for name, check in INVARIANTS.items():
        if found := check(case):
            yield type(found)(f"{found.reason} (Invariant {name}.)", invariant=name)
