"""Applies the toggles and the outside-content rule to each need of a call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from memagen.core.config import Config
from memagen.safety import shell_risks
from memagen.safety.calls import Attempt, Caller, Need
from memagen.safety.findings import Confirm, Demand, Finding, Forbid, Quota
from memagen.safety.grants import DAY, Rate
from memagen.safety.outward import destinations, only_gets, sends, sounds_like_looking, spoken
from memagen.safety.paths import installation, is_secret_like, protected
from memagen.safety.patterns import names_host, path_matches, split_url, within
from memagen.safety.rules import host_listed
from memagen.safety.sandbox import Sandbox
from memagen.safety.toggles import Toggles
from memagen.safety.vault import Vault

BACKGROUND_CALLS_A_DAY = 1000

_DESTRUCTIVE_WORD = r"\b(delete|remove|send|submit|pay|purchase|sign|format|erase)\b"
_SIGNING_IN = r"\b((submit|send) )?(sign ?(in|on|out)|log ?in)( form)?( submit)?\b"

# What a restrictive toggle says of a need that names it.
_RESTRICTIVE: dict[str, tuple[type[Forbid | Confirm], str]] = {
    "pcmcp.allow_destructive": (Confirm, "It cannot be undone."),
    "net.allow_browser_auto_actions": (Confirm, "It clicks or types in the browser."),
    "code.auto_commit": (Confirm, "It makes a commit."),
    "code.auto_push": (Confirm, "It pushes."),
    "selfmod.enabled": (Forbid, "It proposes a change to Memagen."),
    "code.allow_core_patch_in_autonomous_loop": (Forbid, "A background run proposes a change to Memagen."),
}


@dataclass(frozen=True)
class Policy:
    toggles: Toggles
    vault: Vault
    sandbox: Sandbox
    config: Config
    home: Path

    def findings(self, attempt: Attempt, caller: Caller) -> Iterator[Finding]:
        if caller.root.background:
            yield self._background_quota()
        if attempt.unasked:
            return
        for need in attempt.needs:
            if need.toggle:
                yield from self._governed(need.toggle)
            yield from self._of_need(need, attempt, caller)
        if reason := _sounds_destructive(attempt):
            yield from self._unless("pcmcp.allow_destructive", Confirm, reason)
        sends_blindly = any(need.kind == "tool_call" and sends(need, attempt) for need in attempt.needs)
        if _is_exposed(attempt, caller) and (attempt.remote or (sends_blindly and not attempt.built_in)):
            own = {url.origin for need in attempt.needs if (url := split_url(need.target))}
            for place in destinations(attempt):
                if not ((url := split_url(place.target)) and url.origin in own):
                    yield Demand(place, named=True)

    def _of_need(self, need: Need, attempt: Attempt, caller: Caller) -> Iterator[Finding]:
        named = _must_name_destination(need, attempt, caller)
        match need.kind:
            case "file_read" | "file_write":
                yield from self._of_file(need, attempt, caller.workspace)
            case "shell" if need.toggle.startswith("code."):
                yield Demand(need, named)  # A git tool runs its own command, which its toggle governs.
                if need.toggle == "code.auto_commit":  # It runs the project's tests and hooks.
                    yield from self._unprotected(caller.workspace)
            case "shell":
                yield from self._of_command(need, attempt, caller.workspace, named)
            case "http_request":
                yield from self._of_request(need, attempt, named)
            case "email_send":
                yield from self._of_mail(need, named)
            case "secret_use":
                yield from self._of_secret(need)
            case "tool_call" | "ui_input":
                yield Demand(need, named)

    def _of_file(self, need: Need, attempt: Attempt, workspace: Path) -> Iterator[Finding]:
        path, key = need.target, "shell.allow_outside_workspace"
        inside = within(path, workspace)
        if need.kind == "file_write" and (reason := protected(path, self.home)):
            yield Forbid(f"{path} cannot be written. {reason}")
        elif within(path, self.home):
            yield Forbid(f"{path} is in Memagen's home, which no tool may read.")
        elif not inside and not (
            self.toggles.permissive(key)
            and any(path_matches(each, need.target, workspace) for each in self.toggles.cap(key))
        ):
            yield Forbid(f"{path} is outside the workspace, {workspace}.", key)
        elif need.kind == "file_write":
            undoable = inside and attempt.built_in and not need.toggle
            yield Demand(need, toggle="agent.bypass_plan_mode" if undoable else "")
        elif not inside or is_secret_like(path):
            yield Demand(need)

    def _of_command(self, need: Need, attempt: Attempt, workspace: Path, named: bool) -> Iterator[Finding]:
        enforced, line = self.sandbox.enforces, need.target
        sandboxed = enforced.confined and attempt.built_in and not need.network
        if sandboxed and need.read_only and enforced.hides_secrets:
            return
        if part := shell_risks.destructive_part(line):
            yield from self._unless("shell.allow_destructive_flags", Confirm, f"`{part}` is destructive.")
        if need.network:
            yield from self._unless("net.allow_outbound", Confirm, "The command gets the network.")
        # In the sandbox, a push has no network and a commit has no `.git` to write.
        if not sandboxed and shell_risks.runs(line, "git push"):
            yield from self._governed("code.auto_push")
        if not enforced.protects_subfolders and shell_risks.runs(line, "git commit"):
            yield from self._governed("code.auto_commit")
        if not need.read_only:
            yield from self._unprotected(workspace)
        yield Demand(need, named, "agent.bypass_plan_mode" if sandboxed else "")

    def _unprotected(self, workspace: Path) -> Iterator[Confirm]:
        enforced = self.sandbox.enforces
        if enforced.confined and not enforced.protects_subfolders:
            held = [place for place in (self.home, *installation()) if within(str(place), workspace)]
            if held:
                yield Confirm(f"The workspace holds {held[0]}, which {enforced.backend} cannot protect.")

    def _of_request(self, need: Need, attempt: Attempt, named: bool) -> Iterator[Finding]:
        """The guarded client judges every address. What the URL alone tells spares the person a question."""
        from memagen.safety.http import PrivateAddressError
        from memagen.safety.http.addresses import literal, reach

        url = split_url(need.target)
        address = url and literal("127.0.0.1" if url.host == "localhost" else url.host)
        kind = reach(address) if address else "public"
        listed = host_listed(need.target, self.config.net.allow_private)
        if url is None:
            yield Forbid("Its URL is not a valid http or https one.")
        elif kind == "metadata":
            yield Forbid(f"{url.host} is a cloud metadata or link-local address, which no setting opens.")
        elif kind == "private" and not (
            listed or (url.scheme == "https" and self.toggles.permissive("net.allow_private_ranges"))
        ):
            yield Forbid(str(PrivateAddressError(url.authority, url.host)))
        else:
            any_public_host = kind == "public" and not listed and not attempt.remote
            yield Demand(need, named, "net.allow_outbound" if any_public_host else "")

    def _of_mail(self, need: Need, named: bool) -> Iterator[Finding]:
        listed, key = tuple(self.config.email.recipients), "email.recipient_allowlist"
        if self.toggles.permissive(key):
            listed += tuple(self.toggles.cap(key))
        matching = [each for each in listed if fnmatchcase(need.target.casefold(), each.casefold())]
        if not matching:
            yield Forbid(f"{need.target} is not among the recipients under [email] in config.toml.", key)
        elif not self.toggles.permissive(key := "email.auto_send"):
            yield Confirm("It sends mail.", key)
        else:
            limit = self._number(key)
            yield Quota(key, Rate(limit, DAY), Confirm(f"The cap of {limit} mails a day ({key}) is reached."))
            # The person's own list names the destination, unless its pattern fits any domain.
            if named and not any(map(names_host, matching)):
                yield Demand(need, named)

    def _of_secret(self, need: Need) -> Iterator[Finding]:
        if self.vault.is_bound(need.target, need.host):
            yield Demand(need, toggle="vault.auto_grant_capabilities")
        else:
            yield Forbid(
                f'The vault has no secret "{need.target}" for {need.host}. '
                f"A person binds one with `memagen vault set {need.target} --host {need.host}`."
            )

    def _background_quota(self) -> Quota:
        key = "autonomous.raise_daily_op_cap"
        limit = self._number(key) if self.toggles.permissive(key) else BACKGROUND_CALLS_A_DAY
        return Quota(
            key, Rate(limit, DAY), Forbid(f"The cap of {limit} background calls a day is reached.", key)
        )

    def _number(self, key: str) -> int:
        return int(self.toggles.cap(key))

    def _governed(self, key: str) -> Iterator[Finding]:
        return self._unless(key, *_RESTRICTIVE.get(key, (Confirm, f"{key} is restrictive.")))

    def _unless(self, key: str, finding: type[Forbid | Confirm], reason: str) -> Iterator[Finding]:
        if not self.toggles.permissive(key):
            yield finding(reason, key)


def _is_exposed(attempt: Attempt, caller: Caller) -> bool:
    return caller.exposure.exposed and not attempt.chosen_by_person


def _must_name_destination(need: Need, attempt: Attempt, caller: Caller) -> bool:
    if not (_is_exposed(attempt, caller) and sends(need, attempt)):
        return False
    if attempt.remote:
        # `*` names every server that the person added, and is trusted as long as only those have spoken.
        return caller.exposure.beyond_servers
    plain_get = need.method == "GET" and not any(attempt.arguments.get(key) for key in ("headers", "body"))
    return not (plain_get and caller.exposure.was_offered(need.target))


def _is_a_read(attempt: Attempt) -> bool:
    """A server's word for it is only a hint, which the tool's name has to bear out."""
    return attempt.effect == "read" and (not attempt.remote or sounds_like_looking(attempt))


def _sounds_destructive(attempt: Attempt) -> str:
    """Why `pcmcp.allow_destructive` governs the call, unless a more specific toggle or undo does."""
    governed = {"email_send"} if attempt.identity.startswith("app/") else {"shell", "email_send"}
    specific = any(need.toggle or need.kind in governed for need in attempt.needs)
    if specific or (attempt.built_in and all(need.kind.startswith("file_") for need in attempt.needs)):
        return ""
    if attempt.effect == "destructive" and (attempt.effect_is_set or not attempt.remote):
        return f"{attempt.tool} is marked as destructive."
    if attempt.effect_is_set or only_gets(attempt) or _is_a_read(attempt):
        return ""
    names = (attempt.own_name, *(need.label for need in attempt.needs))
    found = (re.search(_DESTRUCTIVE_WORD, re.sub(_SIGNING_IN, "", spoken(name))) for name in names)
    return next((f'Its name or label says "{word[0]}".' for word in found if word), "")
