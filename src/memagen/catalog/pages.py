"""Cuts a long result visibly, and says how to read the rest."""

PAGE_CHARS = 24_000
READER = "result_read"


def page(text: str, ref: str, offset: int = 0, chars: int = PAGE_CHARS) -> str:
    end = offset + chars
    if end >= len(text):
        return text[offset:]
    return (
        f"{text[offset:end]}\n[Cut at character {end} of {len(text)}. "
        f'To read on, call {READER} with {{"ref": "{ref}", "offset": {end}}}.]'
    )
