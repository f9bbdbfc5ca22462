"""Reads the bytes of a page as text, by the rules that browsers follow."""

import codecs
import re

from memagen.core.decoding import Decoded, decode_start

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# The web's labels mostly stand for a superset of the charset that they name.
_MEANT = {
    "cp1252": "ascii iso8859-1 x-cp1252 x-user-defined",
    "cp1254": "iso8859-9",
    "cp874": "tis-620 iso8859-11 windows-874 dos-874",
    "cp932": "shift_jis x-sjis windows-31j",
    "cp949": "euc_kr windows-949",
    "euc_jp": "x-euc-jp",
    "gb18030": "gb2312 gbk x-gbk gb_2312-80",
    "big5hkscs": "big5 cn-big5 x-x-big5",
    "iso8859-8": "iso-8859-8-i logical visual",
    "mac-cyrillic": "x-mac-cyrillic",
    "utf-16-le": "utf-16 unicode ucs-2",
    "utf-8": "unicode-1-1-utf-8",
}
_OF_THE_WEB = r"utf-8|utf-16-[lb]e|cp(866|874|932|949|125\d)|iso8859-\d+|iso2022_jp|euc_jp|koi8-[ru]|mac-.*"
_LABEL = r"""charset\s*=\s*["']?\s*([\w:.-]+)"""
_DECLARATION = rf"""<meta\s[^>]*?{_LABEL}|^\s*<\?xml[^>]*?encoding\s*=\s*["']([\w:.-]+)"""
_DECLARED_WITHIN = 8192


def decode_page(body: bytes, content_type: str = "") -> Decoded:
    """The byte order mark decides, else the header, else the markup, else a guess. It never fails."""
    for mark, name in _MARKS.items():
        if body.startswith(mark):
            return Decoded(body[len(mark) :].decode(name, "replace"), name, mark)
    stated = re.search(_LABEL, content_type, re.IGNORECASE)
    encoding = stated and web_encoding(stated[1])
    if not encoding and re.search(r"html|xml|^$", content_type, re.IGNORECASE):
        encoding = _declared(body)
    if not encoding:
        guess = decode_start(body)
        encoding = guess.encoding if guess and not body.isascii() else "utf-8"
    return Decoded(body.decode(encoding, "replace"), encoding)


def web_encoding(label: str) -> str | None:
    """The codec that a browser uses for a charset's label, or None if it would not know the label."""
    name = label.strip().lower()
    try:
        name = codecs.lookup(name).name
    except (LookupError, ValueError):
        known = False
    else:
        known = name in _MEANT or bool(re.fullmatch(_OF_THE_WEB, name))
    meant = next((codec for codec, labels in _MEANT.items() if name in labels.split()), None)
    return meant or (name if known else None)


def _declared(body: bytes) -> str | None:
    start = re.sub(r"<!--.*?-->", "", body[:_DECLARED_WITHIN].decode("latin-1"), flags=re.DOTALL)
    for found in re.finditer(_DECLARATION, start, re.IGNORECASE):
        if encoding := web_encoding(found[1] or found[2]):
            # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
            return "utf-8" if encoding.startswith("utf-16") else encoding
    return None
