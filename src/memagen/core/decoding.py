"""Reads bytes as the text that a person saved, and writes text back in the same style."""

import codecs
import re
import sys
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
_ASCII = bytes(range(128))
# Polish and Czech letters where Windows-1252 would put ³, ¹, ¿ or Ÿ inside a word, or spell "øí".
_CENTRAL_EUROPEAN = re.compile(
    rb"[a-z\xe0-\xff][\xb3\xb9\xbf\x9d\x9f][a-z\xe0-\xff]|\xf8\xed|[bdmptv]\xec[a-z]"
)
_OTHER_SCRIPTS = "cp932 euc_jp gb18030 big5 cp949 cp1251 koi8_r cp866 cp1253 cp1255 cp1256 cp874"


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
    return _legacy(data)


def decode_start(data: bytes) -> Decoded | None:
    """Like `decode`, for the first bytes of a long file, which may end in the middle of a character."""
    for cut in (0, 1, 2, 3):
        part = data[: len(data) - cut]
        is_unicode = b"\0" in part or (not part.isascii() and _attempt(part, "utf-8"))
        if is_unicode and (decoded := decode(part)):
            return decoded
    return None if b"\0" in data else decode(data[: data.rfind(b"\n") + 1] or data)


def read_text(path: Path) -> str:
    """A file that a person saved, with plain line ends. Failure is an error that names the file."""
    try:
        return _plain(path.read_bytes(), f"{path} is not a text file. Save it as UTF-8.")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def read_standard_input() -> str:
    """What was piped in, read as a file would be."""
    return _plain(sys.stdin.buffer.read() if sys.stdin else b"", "Standard input is not text. Pipe in UTF-8.")


def _plain(data: bytes, refusal: str) -> str:
    if (decoded := decode(data)) is None:
        raise UsageError(refusal)
    return decoded.text.replace("\r\n", "\n").replace("\r", "\n")


def _attempt(data: bytes, encoding: str, mark: bytes = b"") -> Decoded | None:
    try:
        return Decoded(data.decode(encoding), encoding, mark)
    except UnicodeDecodeError:
        return None


def _legacy(data: bytes) -> Decoded | None:
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[: 1 << 16]
    # Western text has its accented letters one or two at a time.
    runs = re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x83][\x40-\x7e]){3,}", sample)
    in_runs = sum(len(run) for run in runs if len(set(run)) > 2)
    enough = 16 if _attempt(sample, "cp1252") else 4
    if in_runs >= max(len(sample.translate(None, _ASCII)) / 2, enough):
        from charset_normalizer import from_bytes

        matches = from_bytes(sample, cp_isolation=_OTHER_SCRIPTS.split())
        # Japanese also passes for Korean or Chinese, but only the right reading is full of kana.
        japanese = [each for each in matches if len(re.findall("[ぁ-ヶ]", str(each))) > len(sample) // 10]
        for match in [*(each for each in japanese if each.encoding in {"cp932", "euc_jp"}), *matches]:
            if decoded := _attempt(data, match.encoding):
                return decoded
    is_central = len(_CENTRAL_EUROPEAN.findall(sample)) > max(len(sample) // 400, 1)
    return _attempt(data, "cp1250" if is_central else "cp1252") or _attempt(data, "latin-1")


def _unmarked_utf16(data: bytes) -> Decoded | None:
    """Mostly Latin UTF-16 has its zero bytes on one side."""
    for zeros, encoding in ((data[1::2], "utf-16-le"), (data[::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2:
            decoded = _attempt(data, encoding)
            if decoded and not set(decoded.text) & set(_CONTROLS.decode()):
                return decoded
    return None


def whole_characters(text: str) -> str:
    """Joins the surrogate pairs that escapes wrote. A lone half, which nothing can encode, becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
