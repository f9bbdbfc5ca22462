"""The encodings of the Encoding standard: which one a page is in, and how a form writes text in it."""

import codecs
import re
from contextlib import suppress
from functools import cache

import webencodings  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser

UTF8 = "UTF-8"
_MARKS = {codecs.BOM_UTF8: UTF8, codecs.BOM_UTF16_LE: "UTF-16LE", codecs.BOM_UTF16_BE: "UTF-16BE"}
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s"';]+)""", re.IGNORECASE)
_CODES = rb"[\0-\x7f]+|(?:[\x81-\xfe][0-9]){2}|[\x81-\xfe][\x40-\xfe]|[\x80-\xff]"
# Python's codec of the same name lacks characters that browsers know.
_WIDE = {
    UTF8: "utf-8",
    "UTF-16LE": "utf-16-le",
    "UTF-16BE": "utf-16-be",
    "Shift_JIS": "cp932",
    "EUC-JP": "euc_jp",
    "ISO-2022-JP": "iso2022_jp",
    "EUC-KR": "cp949",
    "Big5": "big5hkscs",
    "GBK": "gb18030",
    "gb18030": "gb18030",
}


def named(label: str) -> str | None:
    """The standard's own spelling of the encoding that a label stands for."""
    found = webencodings.lookup(label) if label.isascii() else None
    if found is None or found.name == "replacement":
        return None
    name: str = found.name
    spelled = next((each for each in _WIDE if each.lower() == name), name)
    return spelled.upper() if name.startswith(("iso", "koi", "ibm")) else spelled


def for_sending(encoding: str) -> str:
    return UTF8 if encoding.startswith("UTF-16") else encoding


def read_page(body: bytes, content_type: str) -> tuple[str, str]:
    """A page's text, and the encoding that a browser takes it to be in."""
    for mark, marked in _MARKS.items():
        if body.startswith(mark):
            return _decode(body[len(mark) :], marked), marked
    encoding = _in_content_type(content_type) or _declared(body) or _guessed(body)
    return _decode(body, encoding), encoding


def encode(text: str, encoding: str) -> bytes:
    """A character that the encoding lacks is written as `&#NNN;`."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    if text.isascii() or encoding in (UTF8, "gb18030", "ISO-2022-JP"):
        return text.encode(_WIDE.get(encoding, "ascii"), "xmlcharrefreplace")
    table = _table(encoding)
    return b"".join(table.get(each) or b"&#%d;" % ord(each) for each in text)


def _in_content_type(content_type: str) -> str | None:
    return named(match[1]) if (match := _CHARSET.search(content_type)) else None


def _declared(body: bytes) -> str | None:
    """Chromium heeds a meta tag near the start, or anywhere in the head."""
    start, head = (LexborHTMLParser(body[:most].decode("latin-1")) for most in (1024, 100_000))
    for meta in (*start.css("meta"), *head.css("head meta")):
        given = {key: value or "" for key, value in meta.attributes.items()}
        encoding = named(given.get("charset", ""))
        if not encoding and given.get("http-equiv", "").lower() == "content-type":
            encoding = _in_content_type(given.get("content", ""))
        if encoding:
            return "windows-1252" if encoding == "x-user-defined" else for_sending(encoding)
    prolog = re.match(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w-]+)""", body)
    return for_sending(encoding) if prolog and (encoding := named(prolog[1].decode())) else None


def _guessed(body: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if not body.decode().isascii():
            return UTF8
    return "windows-1252"


def _decode(body: bytes, encoding: str) -> str:
    if encoding in ("EUC-JP", "Big5", "GBK"):  # What is read must be written back as the same bytes.
        known = {code: each for each, code in reversed(_table(encoding).items())}
        codes = re.findall(rb"\x8f[\xa1-\xfe]{2}|" * (encoding == "EUC-JP") + _CODES, body)
        return "".join(known.get(code) or code.decode(_WIDE[encoding], "replace") for code in codes)
    if encoding in _WIDE:
        return body.decode(_WIDE[encoding], "replace")
    return body.decode("latin-1").translate(_single_bytes(encoding))


@cache
def _single_bytes(encoding: str) -> list[str]:
    """The character of each byte. Where Windows leaves a gap among the controls, the standard has none."""
    decode = webencodings.lookup(encoding).codec_info.decode
    return [
        decode(bytes([byte]), "ignore")[0] or (chr(byte) if byte < 0xA0 else "\ufffd") for byte in range(256)
    ]


@cache
def _table(encoding: str) -> dict[str, bytes]:
    if encoding not in _WIDE:
        return {each: bytes([byte]) for byte, each in enumerate(_single_bytes(encoding)) if each != "\ufffd"}
    table = {chr(byte): bytes([byte]) for byte in range(128)}
    if encoding in ("Shift_JIS", "EUC-JP"):
        return table | _japanese(encoding)
    for lead in range(0xA1 if encoding == "Big5" else 0x81, 0xFF):
        # The standard's Big5 is Windows' own, but for the rows that Hong Kong added.
        is_windows = encoding == "Big5" and lead < 0xF9 and lead not in (0xC6, 0xC7, 0xC8)
        for code in (bytes([lead, trail]) for trail in range(0x40, 0xFF)):
            with suppress(UnicodeDecodeError):
                table.setdefault(code.decode("cp950" if is_windows else _WIDE[encoding]), code)
    return table | ({"€": b"\x80"} if encoding == "GBK" else {})


def _japanese(encoding: str) -> dict[str, bytes]:
    """Both encodings number the characters of Windows' code page 932, each in its own way."""
    shifted = encoding == "Shift_JIS"
    table = {"¥": b"\\", "‾": b"~"}
    table |= {chr(0xFF61 + n): (b"" if shifted else b"\x8e") + bytes([0xA1 + n]) for n in range(63)}
    for pointer in [*range(8272), *range(10716, 11104)] if shifted else range(8836):
        lead, trail = divmod(pointer, 188)
        code = bytes([lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)])
        with suppress(UnicodeDecodeError):
            sent = code if shifted else bytes(0xA1 + each for each in divmod(pointer, 94))
            table.setdefault(code.decode("cp932"), sent)
    return table | {"−": table["－"]}
