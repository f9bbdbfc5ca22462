"""Reads and writes the file names in a diff's headers."""

import codecs
import re
from collections.abc import Iterator

FOLDERS = ("src", "tests", "docs", "examples", "benchmarks", "web", "scripts")
"""The top of the repository. Any other first part of a name is a prefix, such as `a/`."""

_QUOTED = re.compile(r'"((?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*)"')
_DATE = re.compile(r" +(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d.*)$")
_EPOCH = re.compile(r"(1970-01-01|1969-12-31) \d\d:[0-5]\d:00(\.0+)?( [-+]\d\d:?\d\d)?")


def unquoted(name: str) -> str:
    """Git writes an unusual name as a C string."""
    if quoted := _QUOTED.fullmatch(name):
        written = quoted[1].encode(errors="surrogatepass")
        return codecs.decode(written, "unicode_escape").encode("latin-1").decode(errors="surrogateescape")
    return name


def quoted(name: str) -> str:
    if re.fullmatch(r"[\w./+@=,-]+", name, re.ASCII):
        return name
    data = name.encode(errors="surrogateescape")
    return '"{}"'.format("".join(chr(b) if 31 < b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in data))


def of_side(text: str) -> str | None:
    """The name after `---` or `+++`. None says that the file does not exist on this side."""
    name, _, date = (text if "\t" in text else _DATE.sub(r"\t\1", text)).partition("\t")
    name = unquoted(name.strip(" "))
    # `diff -N` gives a missing file the first second of 1970.
    return None if name == "/dev/null" or _EPOCH.fullmatch(date.strip()) else name


def without_prefix(name: str) -> str:
    name = name.removeprefix("./")
    first, slash, rest = name.partition("/")
    return rest if slash and re.fullmatch(r"\w[^:\\]*", first) and first.lower() not in FOLDERS else name


def pairs(text: str) -> Iterator[tuple[str, str]]:
    """Each way to read the two names after `diff --git`, since a name may hold spaces."""
    for space in re.finditer(" ", text[:2000]):
        yield unquoted(text[: space.start()]), unquoted(text[space.end() :])
