"""The path policy: what a patch may change, judged from the patch alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memagen.automation.selfmod import patch, paths, weakening
from memagen.automation.selfmod.leaks import secret_in
from memagen.automation.selfmod.patch import FileDiff

MOST_BYTES = 200_000
MOST_LINES = 2000
MOST_FILES = 50
TOO_LARGE = f"It is larger than {MOST_BYTES:,} bytes. Split it into changes that a person can review."

_PLAIN, _EXECUTABLE = "100644", "100755"
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SWITCH = re.compile(r"\s*#\s*((ruff|flake8)\s*:\s*noqa\s*$|mypy\s*:|type\s*:\s*ignore)", re.IGNORECASE)
_ENCODING = re.compile(r"\s*#.*?coding[:=]\s*(?!\s|utf-?8\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Objection:
    path: str
    """Empty when it is about the whole patch."""
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" if self.path else self.reason


@dataclass(frozen=True)
class Verdict:
    files: Sequence[FileDiff]
    objections: Sequence[Objection]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for file in self.files for path in file.paths))


def judge(text: str, *, recount: bool = False) -> Verdict:
    if len(text.encode(errors="replace")) > MOST_BYTES:
        return Verdict((), [Objection("", TOO_LARGE)])
    try:
        files = patch.read(text, recount=recount)
    except patch.Unreadable as error:
        return Verdict((), [Objection("", str(error))])
    return Verdict(files, objections(files))


def objections(files: Sequence[FileDiff]) -> list[Objection]:
    lines = sum(len(file.side("+-")) for file in files)
    for count, most, unit in ((len(files), MOST_FILES, "files"), (lines, MOST_LINES, "lines")):
        if count > most:
            return [Objection("", f"It changes {count:,} {unit}, and {most:,} is the most. Split it.")]
    found: list[Objection] = []
    created: set[str | None] = {None}
    for file in files:
        refused = list(_of_names(file))
        is_new = file.old in created or file.copied or not paths.is_test(file.old or "")
        reasons = [*_of_kind(file), *_of_content(file)]
        # These reasons quote the patch, so none is given for a file that may hold a secret.
        if not refused and not reasons and any(map(paths.is_test, file.paths)):
            reasons += weakening.objections(file, is_new=is_new)
        found += [*refused, *(Objection(file.paths[0], reason) for reason in reasons)]
        if file.old is None:
            created.add(file.new)
    return list(dict.fromkeys(found))


def _of_names(file: FileDiff) -> Iterator[Objection]:
    found = [Objection(path, reason) for path in file.paths if (reason := paths.objection(path))]
    yield from found
    # `git apply` takes the first part off any name, and `patch -p0` off none.
    for name in () if found else file.written:
        for reading in (name.removeprefix("./"), name.partition("/")[2]):
            if reading and (what := paths.protection(reading)):
                yield Objection(name, f"It can be read as {reading}, which is part of {what}.")


def _of_kind(file: FileDiff) -> Iterator[str]:
    if file.binary:
        yield "It is a binary file, which nobody can review."
    if {file.old_mode, file.new_mode} - {"", _PLAIN, _EXECUTABLE}:
        yield "It is a link or a submodule, which could lead anywhere."
    elif file.new and (file.new_mode or _PLAIN) != ((file.old and file.old_mode) or _PLAIN):
        yield "A file's mode may not change, and a new file may not be executable."


def _of_content(file: FileDiff) -> Iterator[str]:
    added = [line.removesuffix("\r") for line in file.side("+")]
    text = "\n".join(added)
    if unseen := _UNSEEN.search(text):
        yield f"It adds the character {unseen[0]!a}, which is binary or hides text from a reviewer."
    if secret := secret_in(text):
        yield f"It adds what looks like {secret}. Secrets belong in the vault."
    if paths.folded(file.new or "").endswith(".py"):
        if any(map(_SWITCH.match, added)):
            yield "A comment in it turns a check off for the whole file."
        # Python reads an encoding from the first two lines alone, which a removal may change too.
        top = [line for hunk in file.hunks for line in hunk.side(" +")[: max(3 - hunk.new_start, 0)]]
        if any(_ENCODING.match(line.lstrip("\ufeff")) for line in top):
            yield "A comment at its top changes its encoding, so that it may not read as it runs."
