"""Reads the forms of a page as a browser's parser would build them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile
from urllib.parse import quote

from ada_url import join_url
from selectolax.lexbor import LexborNode

from memagen.tools.fetch.markup import parse_html
from memagen.tools.web.blueprint import brief
from memagen.tools.web.forms import encodings
from memagen.tools.web.forms.labels import Labels, ancestors, first_legend, words
from memagen.tools.web.forms.model import BUTTONS, MOMENTS, TEXTS, TOGGLES, Control, Form, Option, Target
from memagen.tools.web.forms.values import SPACE, sanitised
from memagen.tools.web.wire import MULTIPART, URLENCODED

_ELEMENTS = "form, input, button, select, textarea"
_TYPED = (*TEXTS, *MOMENTS, "number", "textarea")
_INPUTS = {
    *TEXTS,
    *MOMENTS,
    *TOGGLES,
    *BUTTONS,
    "number",
    "range",
    "color",
    "hidden",
    "file",
    "reset",
    "button",
}
_TAG = re.compile(r"<(?:(/form)|form|input|button|select|textarea)(?=[ \t\n\f\r/>])", re.IGNORECASE)
MARK = "data-memagen-control"
"""Numbers the controls of a page in the browser."""
_PLACE = "data-memagen-place"
_CAPTCHA = (
    "[class*=captcha i]:not(.grecaptcha-badge), .cf-turnstile, [name*=captcha i], img[src*=captcha i], "
    "iframe[src*=captcha i], [data-sitekey], altcha-widget"
)
_MOUNTS = "#root:empty, #app:empty, app-root:empty, form:empty"
_KEPT = {
    *("required", "multiple", "min", "max", "step", "minlength", "maxlength", "pattern", "title"),
    *("accept", "autocomplete", "dirname", "wrap", "cols", MARK),
}


class Page:
    def __init__(self, text: str, url: str, encoding: str = encodings.UTF8) -> None:
        self.text = text
        self.url = url
        self.encoding = encodings.for_sending(encoding)
        self.tree = parse_html(text, scripting=True)
        self.title = words(self.tree.css_first("title"))
        self._labels = Labels(self.tree)
        self._base = url
        if base := self.tree.css_first("base[href]"):
            self._base = self.resolve(base.attributes["href"] or "") or url

    @property
    def has_captcha(self) -> bool:
        return self.tree.css_first(_CAPTCHA) is not None

    @property
    def is_built_by_script(self) -> bool:
        """It has no field of its own, and has a script that makes one or hardly anything else."""
        scripts = self.tree.css("script:not([type*=json i])")
        if not scripts or self.tree.css_first("input:not([type=hidden i]), select, textarea"):
            return False
        makes_one = any(re.search(r"""[<"'`](form|input)\b""", each.text()) for each in scripts)
        return makes_one or len(words(self.tree.body)) < 150 or self.tree.css_first(_MOUNTS) is not None

    def resolve(self, reference: str) -> str:
        """The absolute URL, or nothing if it is none. A query is written in the page's own encoding."""
        path, mark, query = reference.partition("#")[0].partition("?")
        query = re.sub(r"[^\0-\x7f]+", lambda run: quote(encodings.encode(run[0], self.encoding)), query)
        try:
            return join_url(self._base, path + mark + query)
        except ValueError:
            return ""

    def forms(self) -> list[Form]:
        """In document order. A search box that has no form comes last, as a form of its own."""
        nodes = self.tree.css(_ELEMENTS)
        owned: dict[int | None, list[LexborNode]] = {}
        for node, by_parser in zip(nodes, self._parser_owners(nodes), strict=True):
            if node.tag != "form" and _is_html(node):
                owner = self._owner(node, by_parser)
                owned.setdefault(owner.mem_id if owner else None, []).append(node)
        forms = [
            self._form(node, owned.get(node.mem_id, []))
            for node in nodes
            if node.tag == "form" and _is_html(node)
        ]
        return [*forms, *islice(self._loose_searches(owned.get(None, [])), 1)]

    def _parser_owners(self, nodes: list[LexborNode]) -> list[LexborNode | None]:
        """The form that was open when the parser met each node, which in tag soup is not its ancestor.

        The tree does not keep that. So a copy is parsed in which each tag tells its place in the source.
        """

        def marked(tag: re.Match[str]) -> str:
            place = f"{_PLACE}={tag.start()} "
            return f"<link {place}/>{tag[0]}" if tag[1] else f"{tag[0]} {place}"

        owners: list[LexborNode | None] = [None] * len(nodes)
        copy = parse_html(_TAG.sub(marked, self.text), scripting=True)
        twins = copy.css(_ELEMENTS)
        if len(twins) == len(nodes):
            places = [(int(twin.attrs.get(_PLACE) or 0), index) for index, twin in enumerate(twins)]
            places += [(int(end.attrs.get(_PLACE) or 0), -1) for end in copy.css(f"link[{_PLACE}]")]
            form = None
            for _, index in sorted(places):
                if index < 0 or nodes[index].tag == "form":
                    form = None if index < 0 else nodes[index]
                else:
                    owners[index] = form
        return owners

    def _owner(self, node: LexborNode, by_parser: LexborNode | None) -> LexborNode | None:
        if "form" in node.attrs:
            return self._labels.by_id.get(node.attrs["form"]) or node
        return by_parser or next((each for each in ancestors(node) if each.tag == "form"), None)

    def _form(self, node: LexborNode, members: list[LexborNode]) -> Form:
        given = _attributes(node)
        radios = (each for each in members if _type(each) == "radio" and "checked" in each.attrs)
        ticked = {radio.attrs.get("name"): radio.mem_id for radio in radios}
        controls = []
        for member in members:
            if control := self._control(member, given):
                lost = control.type == "radio" and ticked.get(control.name) != member.mem_id
                controls.append(replace(control, checked=False) if lost else control)
        accepted = map(encodings.named, re.split(r"[\s,]+", given.get("accept-charset", "")))
        form = Form(
            title=self._labels.of_form(node),
            target=self._target(given, {}),
            encoding=encodings.for_sending(next(filter(None, accepted), self.encoding)),
            controls=tuple(controls),
            has_captcha=node.css_first(_CAPTCHA) is not None,
            deletes=_stands_for_delete(given.get("action", ""), controls),
        )
        fields = [each for each in controls if each.editable]
        searches = len(fields) == 1 and _is_search_box(fields[0], given.get("role") == "search")
        targets = [each.target for each in form.buttons if each.target] or [form.target]
        return replace(form, is_search=searches and all(each.method == "GET" for each in targets))

    def _loose_searches(self, members: list[LexborNode]) -> Iterator[Form]:
        for node in members:
            control = self._control(node, {}, unnamed="q") if node.tag == "input" else None
            if control and control.editable:
                written = replace(control, name=node.attrs.get("name") or "")
                if _is_search_box(written, "search" in control.label.lower()):
                    yield Form("", self._target({}, {}), self.encoding, (control,), is_search=True)

    def _target(self, form: dict[str, str], button: dict[str, str]) -> Target:
        action, method, enctype = (
            button.get(f"form{key}", form.get(key, "")) for key in ("action", "method", "enctype")
        )
        return Target(
            method=method.upper() if method.lower() in ("post", "dialog") else "GET",
            url=self.resolve(action) if action.strip(SPACE) else self.url.partition("#")[0],
            enctype=enctype.lower() if enctype.lower() in (MULTIPART, "text/plain") else URLENCODED,
            validates="novalidate" not in form and "formnovalidate" not in button,
        )

    def _control(self, node: LexborNode, form: dict[str, str], unnamed: str = "") -> Control | None:
        """None for one that is never sent."""
        given, kind, around = _attributes(node), _type(node), list(ancestors(node))
        name = given.get("name") or unnamed
        if kind in ("reset", "button") or not (name or kind in BUTTONS) or _is_disabled(node, around):
            return None
        kept = {key: value for key, value in given.items() if key in _KEPT}
        if "dirname" in kept:
            directions = (_attributes(each).get("dir", "").lower() for each in (node, *around))
            usual = "ltr" if kind == "tel" and "dir" not in given else None
            kept["dir"] = usual or next(
                (each for each in directions if each in ("ltr", "rtl", "auto")), "ltr"
            )
        if kind in BUTTONS:
            value = given.get("value", "Submit" if node.tag == "input" and kind == "submit" else "")
            label, target = self._labels.of_button(node), self._target(form, given)
            if node.tag == "button":
                kept.pop("dirname", None)
            return Control(kind, name, value, label, editable=False, attributes=kept, target=target)
        if kind in ("number", "range") and "value" in given:
            kept["value"] = given["value"]
        value = node.text() if kind == "textarea" else given.get("value", "on" if kind in TOGGLES else "")
        value = sanitised(kind, value, kept)
        if kind == "hidden" or (kind in _TYPED and ("readonly" in given or _is_concealed(node, around))):
            return Control(kind, name, value, editable=False, attributes=kept)
        group = next((each for each in around if each.tag == "fieldset"), None)
        return Control(
            type=kind,
            name=name,
            value="" if kind in ("file", "select") else value,
            label=self._labels.of_control(node, follows=kind in TOGGLES),
            group=self._labels.of_group(group) if group else "",
            checked=kind in TOGGLES and "checked" in given,
            options=_options(node, given) if kind == "select" else (),
            attributes=kept,
        )


def _attributes(node: LexborNode) -> dict[str, str]:
    return {key: value or "" for key, value in node.attributes.items()}


def _type(node: LexborNode) -> str:
    written = (node.attrs.get("type") or "").lower()
    if node.tag == "input":
        return written if written in _INPUTS else "text"
    if node.tag != "button":
        return node.tag or ""
    commands = written != "submit" and ("commandfor" in node.attrs or "command" in node.attrs)
    opens_a_select = node.parent is not None and node.parent.tag == "select"
    return "button" if commands or opens_a_select or written in ("reset", "button") else "submit"


def _is_html(node: LexborNode) -> bool:
    """In SVG or MathML, an element called `input` is no control."""
    borders = ("svg", "math", "foreignObject", "foreignobject", "desc", "mtext", "mi", "mo", "mn", "ms")
    return next((each.tag for each in ancestors(node) if each.tag in borders), "") not in ("svg", "math")


def _is_disabled(node: LexborNode, around: list[LexborNode]) -> bool:
    for child, parent in zip((node, *around), around, strict=False):
        if parent.tag == "fieldset" and "disabled" in parent.attrs:
            legend = first_legend(parent)
            if legend is None or legend.mem_id != child.mem_id:
                return True
    return "disabled" in node.attrs


def _is_concealed(node: LexborNode, around: list[LexborNode]) -> bool:
    """A box that no person can see is a trap for robots, or the page's own state."""
    return any(
        "hidden" in each.attrs or re.search(r"display\s*:\s*none", each.attrs.get("style") or "")
        for each in takewhile(lambda each: each.tag != "form", (node, *around[:2]))
    )


def _stands_for_delete(action: str, controls: list[Control]) -> bool:
    pairs = [
        *re.split("[?&#]", action),
        *(f"{each.name}={each.value}" for each in controls if not each.editable),
    ]
    return "_method=delete" in map(str.lower, pairs)


def _is_search_box(control: Control, said_so: bool) -> bool:
    usual = control.name.lower() in ("q", "s", "query", "search", "keywords")
    return control.type == "search" or (control.type == "text" and (said_so or usual))


def _options(select: LexborNode, given: dict[str, str]) -> tuple[Option, ...]:
    options = []
    for node in select.css("option"):
        own = _attributes(node)
        for script in node.css("script"):
            script.decompose()
        text = re.sub(f"[{SPACE}]+", " ", node.text()).strip(" ")
        inside = takewhile(lambda each: each.tag != "select", ancestors(node))
        disabled = "disabled" in own or any(
            each.tag == "optgroup" and "disabled" in each.attrs for each in inside
        )
        label = brief(own.get("label") or text, 80)
        options.append(Option(own.get("value", text), label, "selected" in own, disabled))
    if "multiple" not in given:
        size = re.match(rf"[{SPACE}]*\+?0*([0-9]{{1,9}})", given.get("size", ""))
        chosen = [each for each in options if each.selected][-1:]
        if not (size and int(size[1]) > 1):
            chosen = chosen or [each for each in options if not each.disabled][:1]
        options = [
            each
            if each.selected == (is_chosen := any(each is one for one in chosen))
            else replace(each, selected=is_chosen)
            for each in options
        ]
    return tuple(each for each in options if not each.disabled)
