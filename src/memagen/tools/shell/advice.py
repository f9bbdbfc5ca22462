"""Tells the model what the sandbox blocked, and how to ask for it."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise

from memagen.safety.paths import is_secret_like
from memagen.safety.sandbox import Access
from memagen.safety.shell_lines import parse

_GIT_TOOLS = {
    "commit": "Only the git tools write .git. Use git_commit (load it with tools_find).",
    "push": "Only the git tools push. Use git_push (load it with tools_find).",
}
_GIT_OPTIONS_WITH_VALUE = ("-c", "-C", "--git-dir", "--work-tree")
_NO_NETWORK = re.compile(
    "name resolution|not resolve|Name or service not known|nodename nor servname|EAI_AGAIN|ENOTFOUND"
    "|Network is unreachable|ENETUNREACH|Connection refused|ECONNREFUSED|dns error"
    "|(Couldn't|Failed to|Could not) connect"
    r"|No matching distribution|(socket|connect|listen|urlopen)[\s\S]{0,300}(Operation not permitted|EPERM)",
    re.IGNORECASE,
)
_REFUSED = re.compile("Read-only file system|Permission denied|Operation not permitted|EACCES|EROFS")
_MISSING = re.compile("No such file|cannot access|ENOENT")
_PATH = re.compile(r"""[^\s'"‘’`:,()]+""")
_IN_BACKGROUND = re.compile(r"(?<![&\\])&\s*$|\b(nohup|disown|setsid)\b")


def on_blocks(line: str, output: str, failed: bool, access: Access) -> list[str]:
    if failed and (remedy := on_git(line, "commit", "push")):
        return [remedy]
    return list(dict.fromkeys(_blocks(output, failed, access)))


def on_git(line: str, *subcommands: str) -> str | None:
    """The tool to use, when the line runs one of these in the workspace's own repository."""
    for command in parse(line).commands if "git" in line else ():
        words = command.words
        if "cd" in words[:1] and words[1:2] != (".",):
            return None
        if words[:1] == ("git",) and "-C" not in words:
            pairs = pairwise(words)
            plain = (word for last, word in pairs if word[:1] != "-" and last not in _GIT_OPTIONS_WITH_VALUE)
            if (subcommand := next(plain, "")) in subcommands:
                return _GIT_TOOLS[subcommand]
    return None


def on_leftovers(line: str) -> list[str]:
    if _IN_BACKGROUND.search(line):
        return ["Whatever the command left running has been ended. Use shell_job_start to keep it running."]
    return []


def _blocks(output: str, failed: bool, access: Access) -> Iterator[str]:
    if failed and not access.network and _NO_NETWORK.search(output):
        yield 'The sandbox has no network. If the command needs it, run it again with "network": true.'
        return
    for message in output.splitlines():
        refused = _REFUSED.search(message)
        if not refused and not (failed and _MISSING.search(message)):
            continue
        names = _PATH.findall(message)
        if refused and any(".git" in name.split("/") for name in names):
            yield "The sandbox keeps .git read-only. Commit with git_commit, or ask the user to run this."
        elif refused and access.hide_secrets and any(map(is_secret_like, names)):
            yield "The sandbox hides secret-like files from this command. fs_read asks the user for one."
        elif any(_is_outside(name, access) for name in names[1:]):
            yield (
                "The sandbox confines commands to the workspace and $TMPDIR. The user can open another path "
                "with [sandbox] read in config.toml, or the toggle shell.allow_outside_workspace."
            )
        elif refused and "Read-only" in message:
            yield "The sandbox keeps that path read-only. Ask the user to run this."


def _is_outside(name: str, access: Access) -> bool:
    path = os.path.normpath(access.workspace / name)
    return not any(f"{path}/".startswith(f"{each}/") for each in (access.workspace, access.temp))
