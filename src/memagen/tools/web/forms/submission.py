"""Makes the request that a browser sends for a form: the standard's submission algorithm."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote_plus

from memagen.tools.web.forms.encodings import encode
from memagen.tools.web.forms.filling import filled
from memagen.tools.web.forms.model import TEXTS, TOGGLES, Control, Form
from memagen.tools.web.wire import MULTIPART, URLENCODED, Part, ReadFile, Request, multipart

_NO_FILE = Part(b"", "application/octet-stream", "")


def submission(form: Form, values: Mapping[str, Any], button: Control | None, read: ReadFile) -> Request:
    target, as_bytes = form.target_of(button), partial(encode, encoding=form.encoding)
    entries = [
        (_crlf(name), value)
        for control in filled(form, values, validates=target.validates)
        if control is button or not control.target
        for name, value in _entries(control, form.encoding, read)
    ]
    if target.method == "POST" and target.enctype == MULTIPART:
        parts = [
            (name, value if isinstance(value, Part) else Part(as_bytes(_crlf(value))))
            for name, value in entries
        ]
        content_type, body = multipart(parts, as_bytes)
        return Request("POST", target.url, {"Content-Type": content_type}, body)
    pairs = [
        (name, _crlf(value if isinstance(value, str) else value.filename or "")) for name, value in entries
    ]
    if target.method == "POST" and target.enctype == "text/plain":
        body = as_bytes("".join(f"{name}={value}\r\n" for name, value in pairs))
        return Request("POST", target.url, {"Content-Type": "text/plain"}, body)
    query = "&".join(
        "=".join(quote_plus(as_bytes(each), safe="*").replace("~", "%7E") for each in pair) for pair in pairs
    )
    if target.method == "POST":
        return Request("POST", target.url, {"Content-Type": URLENCODED}, query.encode())
    return Request("GET", f"{target.url.partition('?')[0]}?{query}")


def _entries(control: Control, encoding: str, read: ReadFile) -> Iterator[tuple[str, str | Part]]:
    kind, name, value, given = control.type, control.name, control.value, control.attributes
    way = []
    if given.get("dirname") and name and kind in (*TEXTS, "textarea", "hidden", "submit"):
        way.append((given["dirname"], _direction(value) if given["dir"] == "auto" else given["dir"]))
    if kind == "image":
        yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
    elif kind == "select":
        yield from ((name, each.value) for each in control.options if each.selected)
    elif kind == "file":
        yield from ((name, read(path) if path else _NO_FILE) for path in value.split("\0"))
    elif kind == "hidden" and name.lower() == "_charset_":
        yield name, encoding
    elif kind == "textarea" and given.get("wrap", "").lower() in ("hard", "physical"):
        yield name, _wrapped(value, given.get("cols", ""))
    elif name and (control.checked or kind not in TOGGLES):
        # Chromium sends a button's direction before the button.
        yield from [*way, (name, value)] if kind == "submit" else [(name, value), *way]


def _crlf(text: str) -> str:
    return re.sub(r"\r\n?|\n", "\r\n", text)


def _direction(text: str) -> str:
    strong = (each for each in map(unicodedata.bidirectional, text) if each in ("L", "R", "AL"))
    return "ltr" if next(strong, "L") == "L" else "rtl"


def _wrapped(text: str, columns: str) -> str:
    """A browser breaks lines where it drew them. This counts characters, as its fixed-width font does."""
    width = int(columns) if re.fullmatch("[1-9][0-9]{0,5}", columns) else 20
    lines = []
    for line in _crlf(text).split("\r\n"):
        rows = [""]
        for word in re.findall(r"[^ ]+ *| +", line):
            if rows[-1] and len(rows[-1] + word.rstrip(" ")) > width:
                rows.append("")
            while len(word.rstrip(" ")) > width:
                rows[-1:], word = [word[:width], ""], word[width:]
            rows[-1] += word
        lines += rows
    return "\n".join(lines)
