"""Undoes what a page, a chat or an editor adds to settings. Lines stay, so an error's line stays true."""

import re

_FENCE = r"```\w*[^\S\n]*(?:\n|\Z)"
_BEFORE_A_VALUE = r"""(?m)^[ \xa0-]*+(?:[\w"'./{}$-]++[ \xa0]*+[:=][ \xa0]+)?"""
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = _STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|[\xa0\ufeff\u200b\x1a]"
_TRAILING_COMMA = _STRING + r"|,(?=\s*[}\]])"


def as_pasted(text: str) -> str:
    """Without a code fence around it, and with plain spaces in its indents and after its keys."""
    text = text.rstrip("\x1a\0")
    if re.match(_FENCE, text.lstrip()):
        lines = text.split("\n")
        fences = [number for number, line in enumerate(lines) if re.match(_FENCE, line)]
        for number in fences[:1] + fences[-1:]:
            lines[number] = ""
        text = "\n".join(lines)
    return re.sub(_BEFORE_A_VALUE, lambda found: found[0].replace("\xa0", " "), text)


def plain_json(text: str) -> str:
    """With blanks in place of comments, trailing commas and the spaces that JSON lacks."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = re.sub(pattern, lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return text
