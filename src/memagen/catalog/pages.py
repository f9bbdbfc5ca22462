"""Cuts a long result visibly, and says how to read the rest."""

from memagen.core.events import CallFinished

PAGE_CHARS = 24_000
READER = "result_read"


def page(text: str, ref: str, offset: int) -> str:
    end = offset + PAGE_CHARS
    return text[offset:end] + (_note(ref, end, len(text)) if end < len(text) else "")


def shown(result: CallFinished, chars: int = PAGE_CHARS) -> str:
    """What a model reads of a result. The log keeps all of it."""
    text = result.output
    if result.tool == READER and (place := result.details):
        if chars >= min(PAGE_CHARS, len(text)):
            return text
        return text[:chars] + _note(place["page_of"], place["offset"] + chars, place["length"])
    if len(text) <= chars:
        return text
    # A command's verdict and a tool's own paging advice come last, so the end is shown too.
    tail = chars // 8
    return f"{text[: chars - tail]}{_note(result.ref, chars - tail, len(text))}\n{text[len(text) - tail :]}"


def _note(ref: str, offset: int, length: int) -> str:
    return (
        f"\n[Cut at character {offset} of {length}. "
        f'To read on, call {READER} with {{"ref": "{ref}", "offset": {offset}}}.]'
    )
