"""Reads bytes as the text that a person saved, and writes text back in the same style."""

import codecs
from dataclasses import dataclass
from pathlib import Path

from memagen.core.errors import UsageError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\b\a\x1a\x1b"))


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        """Other text in this file's encoding and with its byte order mark."""
        return self.mark + text.encode(self.encoding)


def decode(data: bytes) -> Decoded | None:
    """The text in these bytes, or None when they are binary."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _attempt(data[len(mark) :], encoding, mark)
    if b"\0" in data:
        return _unmarked_utf16(data)
    if decoded := _attempt(data, "utf-8"):
        return decoded
    if len(data) - len(data.translate(None, _CONTROLS)) > len(data) // 50:
        return None
    return _attempt(data, "cp1252") or _attempt(data, "latin-1")


def decode_start(data: bytes) -> Decoded | None:
    """Like `decode`, for the first bytes of a long file, which may end in the middle of a character."""
    for cut in (0, 1, 2, 3):
        part = data[: len(data) - cut]
        if (b"\0" in part or _attempt(part, "utf-8")) and (decoded := decode(part)):
            return decoded
    return decode(data[: data.rfind(b"\n") + 1] or data)


def read_text(path: Path) -> str:
    """A file that a person saved, with plain line ends. Failure is an error that names the file."""
    try:
        decoded = decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if decoded is None:
        raise UsageError(f"{path} is not a text file. Save it as UTF-8.")
    return decoded.text.replace("\r\n", "\n").replace("\r", "\n")


def _attempt(data: bytes, encoding: str, mark: bytes = b"") -> Decoded | None:
    try:
        return Decoded(data.decode(encoding), encoding, mark)
    except UnicodeDecodeError:
        return None


def _unmarked_utf16(data: bytes) -> Decoded | None:
    """Mostly Latin UTF-16 has its zero bytes on one side."""
    for zeros, encoding in ((data[1::2], "utf-16-le"), (data[::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2:
            decoded = _attempt(data, encoding)
            if decoded and not set(decoded.text) & set(_CONTROLS.decode()):
                return decoded
    return None
