"""Finds a scanned control on the live page, and reads what it is called there."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

from memagen.catalog.tool import ToolError
from memagen.tools.apps.elements import HOLE, Element

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Locator, Page

_PATIENCE_SECONDS = 3
_FIELDS = (
    "input, textarea, select, [contenteditable], [role=checkbox], [role=switch], [role=radio],"
    " [role=combobox], [role=textbox]"
)
_LABEL = """(element, withButtons) => {
    const said = each => [
        each.ariaLabel, each.title, each.placeholder, each.alt,
        ...[...each.labels ?? [], ...each.ariaLabelledByElements ?? []].map(label => label.textContent),
        ...[...each.querySelectorAll("[alt], [aria-label]")].slice(0, 5).map(one => one.alt || one.ariaLabel),
        each.matches("input[type=submit], input[type=button]") ? each.value : "",
        each.matches("select, textarea, [contenteditable], body") ? "" : each.innerText,
    ];
    const all = [element, element.closest("a, button, label, [role=button], [role=menuitem]")];
    if (withButtons) {
        all.push(...(element.form ?? document).querySelectorAll("button, input[type=submit], [role=button]"));
    }
    const texts = all.filter(Boolean).flatMap(said).filter(Boolean);
    return [...new Set(texts.map(text => text.replace(/\\s+/g, " ").trim()))].join(", ").slice(0, 2000);
}"""
_WITHIN = """(elements, text) => elements.flatMap((element, place) => {
    let row = element;
    const holdsAnother = node => elements.some(other => other !== element && node.contains(other));
    while (row.parentElement && !holdsAnother(row.parentElement)) row = row.parentElement;
    return row.innerText.toLowerCase().includes(text.toLowerCase()) ? [place] : [];
})"""


async def label_of(handle: ElementHandle, with_buttons: bool = False) -> str:
    """With `with_buttons`, also those of the buttons that Enter may press."""
    return str(await handle.evaluate(_LABEL, with_buttons))


async def locate(page: Page, element: Element, within: str, nth: int | None) -> ElementHandle:
    """The one control that fits. It gives the page a moment to draw it, and never guesses."""
    clock = asyncio.get_running_loop().time
    end = clock() + _PATIENCE_SECONDS
    while not (found := await _matches(page, element, within)) and clock() < end:
        await asyncio.sleep(0.2)
    what = f'{element.kind} "{element.label}"' + (f' within "{within}"' if within else "")
    if not found:
        raise ToolError(
            f"The open page shows no {what}. It is declared in {element.file}, line {element.line}."
        )
    if (nth is None and len(found) > 1) or (nth or 1) > len(found):
        raise ToolError(
            f"The page has {len(found)} of the {what}. Say which with within (some text of its row) or nth."
        )
    return found[(nth or 1) - 1]


async def until_enabled(handle: ElementHandle, element: Element) -> None:
    """A form may take a moment to find that it is complete."""
    clock = asyncio.get_running_loop().time
    end = clock() + _PATIENCE_SECONDS
    while await handle.is_disabled():
        if clock() >= end:
            raise ToolError(f'The {element.kind} "{element.label}" is disabled, so nothing was done.')
        await asyncio.sleep(0.2)


async def _matches(page: Page, element: Element, within: str) -> list[ElementHandle]:
    """The first way that finds any gives the candidates, and later ways narrow them."""
    found: Locator | None = None
    for way in _ways(page, element):
        if element.kind == "input":  # A component may put its id on a wrapper.
            way = way.and_(page.locator(_FIELDS)).or_(way.locator(_FIELDS))
        narrowed = found.and_(way) if found else way.filter(visible=True)
        if count := await narrowed.count():
            found = narrowed
        if count == 1:
            break
    if not found:
        return []
    handles = await found.element_handles()
    return [handles[each] for each in await found.evaluate_all(_WITHIN, within)] if within else handles


def _ways(page: Page, element: Element) -> Iterator[Locator]:
    marks = element.marks
    yield from (
        _having(page, key, marks[key])
        for key in ("data-testid", "data-test", "data-cy", "id")
        if key in marks
    )
    if "text" in marks:
        text = _pattern(marks["text"].split("\n"))
        if element.kind == "input":
            yield page.get_by_label(text)
        else:
            roles = ("button", "link", "tab", "menuitem")
            yield reduce(lambda one, other: one.or_(other), (page.get_by_role(r, name=text) for r in roles))  # type: ignore[arg-type]
            if marks.get("tag") not in {"a", "button"}:
                yield page.get_by_text(text)
    yield from (_having(page, key, marks[key]) for key in ("name", "placeholder", "title") if key in marks)
    if element.target.strip(f"{HOLE}#"):
        yield _having(page, "href", element.target).or_(_having(page, "href", f"#{element.target}"))
    # A class or a tag alone would find some other control where this one is absent.
    is_labelled = marks.keys() - {"tag", "class"} - ({"text"} if element.kind == "input" else set())
    if "tag" in marks and not (is_labelled or element.target.strip(f"{HOLE}#")):
        classes = "".join(f"[class~={_quoted(each)}]" for each in marks.get("class", "").split())
        kind = f"[type={_quoted(element.type)}]" if marks["tag"] == "input" and element.type != "text" else ""
        if classes or element.kind == "input":
            plain = ":is([type=text], :not([type]))" * (marks["tag"] == "input" and not kind)
            yield page.locator(re.sub(r"[^\w-]", "", marks["tag"]) + classes + kind + plain)


def _having(page: Page, attribute: str, value: str) -> Locator:
    first, *rest = value.split(HOLE)
    if not rest:
        return page.locator(f"[{attribute}={_quoted(value)}]")
    tests = [("^", first), *(("*", each) for each in rest[:-1]), ("$", rest[-1])]
    return page.locator("".join(f"[{attribute}{how}={_quoted(part)}]" for how, part in tests if part))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _pattern(texts: list[str]) -> re.Pattern[str]:
    """Any of the texts, whole but for the marks that a form adds to a label."""
    each = (
        ".*".join(r"\s*".join(map(_escaped, part.split())) for part in text.split(HOLE)) for text in texts
    )
    return re.compile(rf"^\s*(?:{'|'.join(each)})[\s*:]*$", re.IGNORECASE)


def _escaped(word: str) -> str:
    """For JavaScript, and for the selector that carries the pattern."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda found: f"\\x{ord(found[0]):02x}", word)
