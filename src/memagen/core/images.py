"""Recognises the image formats that models can see."""

import base64
import re
from pathlib import Path

from memagen.core.errors import UsageError
from memagen.core.messages import Image

LARGEST_IMAGE = 5 * 1024 * 1024
"""In bytes. It is the lowest limit among the providers."""

_SIGNATURES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
}


def as_image(data: bytes) -> Image | None:
    for signature, media_type in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return Image(media_type, base64.b64encode(data).decode())
    return None


def read_image(path: Path) -> Image:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_IMAGE + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > LARGEST_IMAGE:
        raise UsageError(f"{path} is larger than {LARGEST_IMAGE >> 20} MB. Scale it down first.")
    if image := as_image(data):
        return image
    raise UsageError(f"{path} is not a PNG, JPEG, GIF or WebP image. Convert it first.")
