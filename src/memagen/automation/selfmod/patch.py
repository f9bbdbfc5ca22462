"""Reads a unified diff, and writes it again in one plain form.

Git is only ever given that form, so it cannot find in a patch what this reader did not.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from memagen.automation.selfmod import names
from memagen.core.errors import RefusedError

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")
_FIELD = re.compile(
    r"(old mode|new mode|deleted file mode|new file mode|index|(?:dis)?similarity index"
    r"|(?:rename|copy) (?:from|to)|rename (?:old|new)) (.*)"
)
_SYNONYMS = {"rename old": "rename from", "rename new": "rename to"}
_BINARY = re.compile(r"GIT binary patch|(Binary files|Files) .* differ")
# What git or patch(1) might act on, between the diffs that are read here.
_FOREIGN = re.compile(
    r"[\sX>]*(@@+ -\d|\+\+\+ \S|diff --(git|cc|combined) |\*{15}$|\*\*\* (\d|\S+\t|\w+ File:))"
    r"|\d+(,\d+)?[acd](\d+(,\d+)?)?$|(old|new|new file|deleted file) mode \d|(rename|copy) (from|to) \S+$"
    r"|Submodule \S+ \w+\.\.|Symbolic links .* differ"
)
_ENCODED = re.compile(r"Content-Transfer-Encoding:\s*(base64|quoted-printable)", re.IGNORECASE)
_MAIL_END = re.compile(r"-- ?|-{14}\d+\.\d+.*--")  # Before git's signature, or after its attachment.
_BACKUP = re.compile(r"(\.(orig|old|bak|new)|~)$")
_NO_NEWLINE = "\\ No newline at end of file"


class Unreadable(RefusedError):
    """The text is no patch, or it could be read in two ways."""


@dataclass(frozen=True)
class Hunk:
    old_start: int
    new_start: int
    heading: str
    lines: tuple[str, ...]
    """Each begins with a space, `+`, `-` or a backslash."""

    def side(self, signs: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in signs]


@dataclass(frozen=True)
class FileDiff:
    """`old` is None for a new file, and `new` for a deleted one."""

    old: str | None
    new: str | None
    hunks: tuple[Hunk, ...] = ()
    copied: bool = False
    binary: bool = False
    old_mode: str = ""
    new_mode: str = ""
    written: tuple[str, ...] = ()
    """The names as the headers spell them, with their prefixes."""

    @property
    def paths(self) -> list[str]:
        return [path for path in dict.fromkeys((self.old, self.new)) if path is not None]

    def side(self, signs: str) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.side(signs)]


def read(text: str, *, recount: bool = False) -> list[FileDiff]:
    """With `recount`, a hunk whose header miscounts its lines is taken as far as it goes."""
    files = list(_Reader(text, recount).files())
    if not files:
        raise Unreadable("It holds no unified diff. Make one with `git diff` or `diff -u`.")
    return files


def write(files: Sequence[FileDiff]) -> str:
    return "".join(f"{line}\n" for file in files for line in _written(file))


def _written(file: FileDiff) -> Iterator[str]:
    old, new = names.quoted(f"a/{file.old or file.new}"), names.quoted(f"b/{file.new or file.old}")
    yield f"diff --git {old} {new}"
    if file.old is None:
        yield "new file mode 100644"
    elif file.new is None:
        yield f"deleted file mode {file.old_mode or '100644'}"
    elif file.old != file.new:
        verb = "copy" if file.copied else "rename"
        yield from (f"{verb} from {names.quoted(file.old)}", f"{verb} to {names.quoted(file.new)}")
    if file.hunks:
        yield from (f"--- {old if file.old else '/dev/null'}", f"+++ {new if file.new else '/dev/null'}")
    for hunk in file.hunks:
        yield f"@@ -{hunk.old_start},{len(hunk.side(' -'))} +{hunk.new_start},{len(hunk.side(' +'))} @@"
        yield from hunk.lines


class _Reader:
    def __init__(self, text: str, recount: bool) -> None:
        self._lines = (text if "\n" in text else text.replace("\r", "\n")).removesuffix("\n").split("\n")
        self._recount = recount
        self._at = 0

    def files(self) -> Iterator[FileDiff]:
        indexed: list[str] = []  # patch(1) may prefer the name after "Index:" to those in the header.
        while self._at < len(self._lines):
            line = self._header()
            if (by_git := line.startswith("diff --git ")) or self._sides_begin(self._at):
                file = self._git_file() if by_git else self._plain_file()
                yield replace(file, written=(*file.written, *indexed))
                indexed.clear()
            elif line.startswith("Index:"):
                indexed.append(names.unquoted(line.removeprefix("Index:").strip()))
                self._at += 1
            elif _BINARY.fullmatch(line):
                raise self._fault("It changes a binary file")
            elif _ENCODED.match(line):
                raise self._fault("The mail is encoded. Save the diff itself")
            elif _FOREIGN.match(line):
                raise self._fault("This belongs to no unified diff. Make one with `git diff` or `diff -u`")
            else:
                self._at += 1

    def _git_file(self) -> FileDiff:
        start, both = self._at, self._header().removeprefix("diff --git ").rstrip(" ")
        fields: dict[str, str] = {}
        self._at += 1
        while field := _FIELD.fullmatch(self._header()):
            if (key := _SYNONYMS.get(field[1], field[1])) in fields:
                raise self._fault(f'"{key}" is given twice')
            fields[key] = field[2].rstrip(" ")
            self._at += 1
        file = self._named_by(both, fields, start)
        if _BINARY.fullmatch(self._header()):
            while self._at < len(self._lines) and not self._header().startswith("diff --git "):
                self._at += 1
            return replace(file, binary=True)
        if not self._sides_begin(self._at):
            if file.old == file.new and file.old_mode == file.new_mode:
                raise self._fault(f"No change to {file.new} follows its header", start)
            return file
        sides = self._sides()
        for side, own, written in zip(sides, (file.old, file.new), file.written, strict=True):
            if side is not None and (own is None or side not in (written, own)):
                raise self._fault(f"The headers disagree: this one names {side}", self._at - 2)
        if sides == (None, None) or (None in sides and len(file.paths) > 1):
            raise self._fault("The headers disagree on whether the file exists", self._at - 2)
        old, new = (own if side else None for side, own in zip(sides, (file.old, file.new), strict=True))
        return self._with_hunks(replace(file, old=old, new=new))

    def _named_by(self, both: str, fields: dict[str, str], start: int) -> FileDiff:
        moves = {key: names.unquoted(name) for key, name in fields.items() if key.endswith((" from", " to"))}
        verb = "copy" if "copy from" in moves else "rename"
        created, deleted = fields.get("new file mode"), fields.get("deleted file mode")
        whole = not moves or moves.keys() == {f"{verb} from", f"{verb} to"}
        if not whole or sum(map(bool, (moves, created, deleted))) > 1:
            raise self._fault("The headers disagree on what happens to the file", start)
        for written in names.pairs(both):
            old, new = map(names.without_prefix, written)
            if (old, new) == (moves.get(f"{verb} from", new), moves.get(f"{verb} to", old)):
                break
        else:
            raise self._fault(f"The headers disagree on the file's name: {both[:200]}", start)
        kept = fields.get("index", "").partition(" ")[2]
        before = {mode for mode in (fields.get("old mode"), deleted, kept) if mode}
        after = {mode for mode in (fields.get("new mode"), created, kept) if mode}
        if len(before) > 1 or len(after) > 1:
            raise self._fault("The headers disagree on the file's mode", start)
        return FileDiff(
            None if created else old,
            None if deleted else new,
            copied=verb == "copy",
            old_mode="".join(before),
            new_mode="".join(after),
            written=written,
        )

    def _plain_file(self) -> FileDiff:
        sides = self._sides()
        old, new = (side and names.without_prefix(side) for side in sides)
        if old and new and old != new:
            if _BACKUP.sub("", old) != new and _BACKUP.sub("", new) != old:
                raise self._fault(f"The headers disagree: they name {old} and {new}", self._at - 2)
            old = new = min(old, new, key=len)
        if "" in (old, new) or not (old or new):
            raise self._fault("The header names no file", self._at - 2)
        return self._with_hunks(FileDiff(old, new, written=tuple(filter(None, sides))))

    def _sides(self) -> tuple[str | None, str | None]:
        old, new = (names.of_side(self._header(self._at + offset)[4:]) for offset in (0, 1))
        self._at += 2
        return old, new

    def _with_hunks(self, file: FileDiff) -> FileDiff:
        hunks = []
        while header := _HUNK.fullmatch(self._header()):
            hunks.append(self._hunk(header))
        if not hunks:
            raise self._fault('A hunk must begin here, as in "@@ -12,3 +12,4 @@"')
        file = replace(file, hunks=tuple(hunks))
        if (file.old is None and file.side(" -")) or (file.new is None and file.side(" +")):
            raise self._fault(f"The headers and the hunks disagree on whether {file.paths[0]} exists")
        return file

    def _hunk(self, header: re.Match[str]) -> Hunk:
        start = self._at + 1
        end = self._counted_end(start, int(header[2] or 1), int(header[4] or 1))
        if end is None and self._recount:
            end = start
            while self._in_hunk(end):
                end += 1
            while end > start and not self._header(end - 1):
                end -= 1
        if end is None or end == start:
            raise self._fault("The hunk does not have the number of lines that its header gives")
        lines = self._lines[start:end]
        # A line end in the header too is the patch file's own. In the hunk alone, it is the content's.
        if self._lines[self._at].endswith("\r"):
            lines = [line.removesuffix("\r") for line in lines]
        lines = [_NO_NEWLINE if line[:1] == "\\" else line if line.strip("\r") else " " for line in lines]
        self._at = end
        return Hunk(int(header[1]), int(header[3]), header[5].strip(), tuple(lines))

    def _counted_end(self, at: int, old: int, new: int) -> int | None:
        while old > 0 or new > 0 or self._header(at).startswith("\\ "):
            sign = self._header(at)[:1] or " "
            if at >= len(self._lines) or sign not in " +-\\":
                return None
            old, new, at = old - (sign in " -"), new - (sign in " +"), at + 1
        after = at
        while after < len(self._lines) and not self._header(after).strip():
            after += 1
        return None if old or new or self._in_hunk(after) else at

    def _in_hunk(self, at: int) -> bool:
        line = self._header(at)
        signature = bool(_MAIL_END.fullmatch(line)) and self._header(at + 1)[:1] not in (" ", "+", "-")
        return at < len(self._lines) and line[:1] in " +-\\" and not signature and not self._sides_begin(at)

    def _sides_begin(self, at: int) -> bool:
        return self._header(at).startswith("--- ") and self._header(at + 1).startswith("+++ ")

    def _header(self, at: int | None = None) -> str:
        at = self._at if at is None else at
        return self._lines[at].rstrip("\r").lstrip("\ufeff") if at < len(self._lines) else ""

    def _fault(self, what: str, at: int | None = None) -> Unreadable:
        return Unreadable(f"Line {(self._at if at is None else at) + 1}: {what}.")
