"""Finds the commands that are confirmed each time, however a line wraps or spells them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

from memagen.safety.shell_lines import parse

Words: TypeAlias = tuple[str, ...]

INTERPRETERS = re.compile(
    r"(ba|da|z|k|c|tc|fi|a)?sh|eval|source|\.|su|ssh|watch|script|trap|alias|pwsh"
    r"|python[\d.]*|node|deno|bun|perl|ruby|php|lua|[gm]?awk"
)
"""Programs that can take code as text."""
WRAPPERS = re.compile(
    "sudo|doas|env|command|builtin|exec|nohup|nice|ionice|time|timeout|xargs|find|setsid|stdbuf|busybox"
    "|flock|chroot|parallel|strace|coproc"
)
"""Programs that take another command as their arguments."""
_DEEPEST = 4
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "hatch", "conda", "npx", "bundle"}

# A program, and what among its arguments makes it destructive.
_DESTRUCTIVE = {
    "rm": r"-[a-zA-Z]*[rR]\w*|--r[a-z]*",
    r"dd|shred|wipefs|mkfs(\.\w+)?|mkswap|[sc]?fdisk|parted|blkdiscard|shutdown|reboot|poweroff|halt": "",
    "truncate|git filter-branch|git filter-repo": "",
    "find": "-delete",
    "chmod|chown|chgrp": r"-\w*R\w*|--rec\w*",
    "rsync": r"--del[\w-]*|--remove-source-files",
    "git reset": "--ha?r?d?",
    "git clean": r"-\w*f\w*|--f\w*",
    "git checkout": r"-f|--force|--|\.",
    "git restore": r"\.",
    "git switch": "-f|--force|--discard-changes",
    "git branch": r"-\w*[Df]\w*|--force",
    "git stash": "drop|clear",
    "git reflog": "expire|delete",
    "git push": r"-\w*[fd]\w*|--(for|mi|de|pru)\S*|[+:]\S+",
}
_GIT_OPTIONS_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"}
_PUSH_OPTIONS_WITH_VALUE = {"-o", "--push-option", "--receive-pack", "--exec", "--repo"}
# Main itself, or a name that may turn out to be main.
_MAY_BE_MAIN = re.compile(r"((refs/)?heads/)?(main|master)|HEAD|@|.*[*$`{?\[].*|")


def destructive_part(line: str) -> str:
    """The first command of the line that destroys something, or nothing."""
    for words in _started(line):
        name, arguments = _named(words)
        if any(not sign or _has(sign, arguments) for sign in _signs(name)):
            return " ".join(words)
    return ""


@lru_cache(maxsize=256)
def _signs(name: str) -> tuple[str, ...]:
    return tuple(sign for program, sign in _DESTRUCTIVE.items() if re.fullmatch(program, name))


def runs(line: str, name: str) -> bool:
    """Whether the line runs, say, `git push`."""
    return any(_named(words)[0] == name for words in _started(line))


def rewrites_main(line: str) -> bool:
    """Whether the line may force a push to main or master, or delete one of them."""
    for words in _started(line):
        name, arguments = _named(words)
        if name.startswith("git ") and _has(r"(?is)alias\..*push.*|remote\..*\.(push|mirror)\b.*", words):
            return True
        if name in {"git push", "git send-pack"} and _forces_main(arguments):
            return True
        deletes = name in {"git branch", "git update-ref"} and _has(r"-\w*[dD]\w*|--d\w*", arguments)
        if deletes and _has("(refs/heads/)?(main|master)", arguments):
            return True
    return False


def _forces_main(arguments: Words) -> bool:
    if _has(r"--mi\w*", arguments):
        return True
    # A variable may hold a flag, or a refspec with its plus.
    forced = _has(r"-\w*[fd]\w*|--(for|de|pru)\S*|[$`].*", arguments)
    values = [
        word
        for before, word in zip(("", *arguments), arguments, strict=False)
        if not word.startswith("-") and before not in _PUSH_OPTIONS_WITH_VALUE
    ]
    # With no refspec, git chooses the branch.
    return any(
        (forced or (refspec.startswith(("+", ":")) and refspec != ":"))
        and _MAY_BE_MAIN.fullmatch(refspec.lstrip("+").rpartition(":")[2])
        for refspec in values[1:] or [*values, ""]
    )


def _has(pattern: str, words: Sequence[str]) -> bool:
    return any(re.fullmatch(pattern, word) for word in words)


def _named(words: Words) -> tuple[str, Words]:
    """The program, with its subcommand if it is git, and the arguments after that."""
    program, rest = words[0].rpartition("/")[2], words[1:]
    if program != "git":
        return re.sub("^git-", "git ", program), rest
    while rest and rest[0].startswith("-"):
        rest = rest[2 if rest[0] in _GIT_OPTIONS_WITH_VALUE else 1 :]
    return " ".join((program, *rest[:1])), rest[1:]


@lru_cache(maxsize=16)
def _started(line: str) -> tuple[Words, ...]:
    return tuple(_unwrap(line, depth=0))


def _unwrap(line: str, depth: int) -> Iterator[Words]:
    """Each command that the line may start, those inside wrappers and quoted code too."""
    parsed = parse(line.replace("\\\n", ""))
    found = []
    for words in (command.words for command in parsed.commands if command.words):
        program = _named(words)[0]
        wraps = WRAPPERS.fullmatch(program) or program in _RUNNERS or program == "eval"
        found += [words[start:] for start in range(min(len(words), 40) if wraps else 1)]
    yield from found
    takes_code = any(INTERPRETERS.fullmatch(name := _named(words)[0]) or name == "env" for words in found)
    if takes_code and depth < _DEEPEST:
        for command in parsed.commands:
            for code in (*command.words, command.stdin.lstrip("<")):
                if " " in code:
                    yield from _unwrap(code, depth + 1)
    if depth or not parsed.plain:
        # Code in another language, and what the grammar could not follow, is read as loose words.
        for piece in re.split(r"[;&|\n()`]", line):
            loose = tuple(re.findall(r"[^\s'\",\[\]]+", piece))
            yield from (loose[start:] for start, word in enumerate(loose[:200]) if word in {"git", "rm"})
