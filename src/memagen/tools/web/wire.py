"""A request that is ready to send, and the multipart body that forms and operations share."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None


@dataclass(frozen=True)
class Part:
    content: bytes
    media_type: str = ""
    filename: str | None = None


ReadFile: TypeAlias = Callable[[str], Part]
"""Gives the file at a path that the model wrote."""


def multipart(
    parts: Iterable[tuple[str, Part]],
    encode: Callable[[str], bytes] = str.encode,
    media_type: str = MULTIPART,
) -> tuple[str, bytes]:
    """The content type and the body."""

    def quoted(text: str) -> bytes:
        return b'"%s"' % encode(text).replace(b"\n", b"%0A").replace(b"\r", b"%0D").replace(b'"', b"%22")

    boundary = f"----Memagen{secrets.token_hex(16)}"
    lines = []
    for name, part in parts:
        filename = b"" if part.filename is None else b"; filename=" + quoted(part.filename)
        lines += [
            f"--{boundary}".encode(),
            b"Content-Disposition: form-data; name=" + quoted(name) + filename,
        ]
        if part.media_type:
            lines.append(f"Content-Type: {' '.join(part.media_type.split())}".encode())
        lines += [b"", part.content]
    return f"{media_type}; boundary={boundary}", b"\r\n".join([*lines, f"--{boundary}--".encode(), b""])
