"""Reads Android layouts, menus and preference screens, with their string resources."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from memagen.core.decoding import whole_characters
from memagen.tools.apps.elements import Element, Kind, Scan
from memagen.tools.apps.scanning.project import Project

_ANDROID = "http://schemas.android.com/apk/res"
# The first pattern that fits a view's class gives its kind and type.
_CLASSES: tuple[tuple[str, Kind, str], ...] = (
    (r"(CheckBox|Checkbox|Switch|Toggle(?!Group)|CheckedTextView)\w*$", "input", "checkbox"),
    (r"RadioButton$", "input", "radio"),
    (r"(Spinner|ListPreference|DropDown\w*)$", "input", "select"),
    (r"EditText\w*$|AutoCompleteTextView$|Search(View|Bar)$", "input", "text"),
    (r"(SeekBar|Slider|RatingBar|Picker)\w*$", "input", "range"),
    (r"(Button\d?|Chip|TabItem|Preference|Fab|^item)$", "button", ""),
    (r"TextView$", "text", ""),
    (r"ImageView$", "image", ""),
)
_ARRANGING = re.compile(
    r"(Layout|LayoutCompat|ScrollView|Guideline|Barrier|Space|Group|Flow|TableRow|Category|Screen|ViewStub)$"
    r"|^(layout|merge|include|data|variable|import|menu|group|requestFocus|tag|intent|extra)$"
)
_SYSTEM_TEXTS = {"ok": "OK", "yes": "OK", "no": "Cancel"}


@dataclass
class _Node:
    tag: str
    attributes: dict[str, str]
    line: int
    parent: "_Node | None" = None
    parts: "list[_Node | str]" = field(default_factory=list)

    def walk(self) -> Iterator["_Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += [each for each in reversed(node.parts) if isinstance(each, _Node)]

    @property
    def text(self) -> str:
        return "".join(each if isinstance(each, str) else each.text for each in self.parts)

    @property
    def id(self) -> str:
        return self.attributes.get("id", "").rpartition("/")[2]


def scan(project: Project) -> Scan:
    files = [each for each in project.ending(".xml") if _is_a_screen(each, project)]
    if not files:
        return Scan("android", [])
    resources = _Resources(project, files)
    found: dict[tuple[str, ...], Element] = {}
    # Plain `layout` sorts before its variants, such as `layout-land`, which repeat its views.
    for file in sorted(files, key=lambda each: (each.parent.name, each)):
        for element in _views(file, project, resources, follow=project.path.is_file()):
            name = element.id or element.label
            found.setdefault((Path(element.file).name, str(file.parent.parent), element.kind, name), element)
    return Scan("android", list(found.values()), package=_package(project))


def _is_a_screen(file: Path, project: Project) -> bool:
    folder = file.parent.name.partition("-")[0]
    if folder in {"values", "drawable", "mipmap", "anim", "animator", "color", "navigation", "font"}:
        return False
    text = project.text(file)
    if folder in {"layout", "menu"}:
        return _ANDROID in text or "android:" in text
    return _ANDROID in text and bool(re.search(r"android:layout_width|<menu\b|PreferenceScreen", text))


def _parse(file: Path, project: Project) -> _Node:
    """As much as comes before the first error. Attributes lose their prefixes, but for `tools:`."""
    top = current = _Node("", {}, 0)
    parser = expat.ParserCreate()

    def start(tag: str, given: dict[str, str]) -> None:
        nonlocal current
        named = {key if key.startswith("tools:") else key.rpartition(":")[2]: v for key, v in given.items()}
        current.parts.append(node := _Node(tag, named, parser.CurrentLineNumber, current))
        current = node

    def end(_: str) -> None:
        nonlocal current
        current = current.parent or top

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: current.parts.append(text)
    text = re.sub(r"\A(\s*)<\?xml[^>]*>", r"\1", project.text(file))
    try:
        parser.Parse(re.sub(r"&(?!#?\w+;)", "&amp;", text), True)
    except expat.ExpatError as error:
        project.note(file, f"was read only as far as line {error.lineno}: {expat.ErrorString(error.code)}")
    return top


class _Resources:
    """The default language's strings and arrays, and the styles, of the modules that hold these screens."""

    def __init__(self, project: Project, screens: list[Path]) -> None:
        self._nodes: dict[tuple[Path | None, str], _Node] = {}
        beside = (
            file for each in {one.parent.parent for one in screens} for file in each.glob("values*/*.xml")
        )
        files = {*beside, *(each for each in project.ending(".xml") if each.parent.name.startswith("values"))}
        files.update(each for each in project.folder.glob("strings.xml"))
        for file in sorted(files, key=lambda each: (each.parent.name, each)):
            if re.fullmatch(r"values(-en.*)?", file.parent.name) or file.parent == project.folder:
                for node in _parse(file, project).walk():
                    if node.parent and node.parent.tag == "resources":
                        kind = node.attributes.get("type", node.tag).removeprefix("string-")
                        for place in (file.parent.parent, None):
                            self._nodes.setdefault((place, f"@{kind}/{node.attributes.get('name')}"), node)

    def text(self, written: str, file: Path) -> str:
        if written.startswith(("@{", "@={")):  # Data binding, which may name a string.
            written = next(iter(re.findall(r"@string/[\w.]+", written)), "")
        for _ in range(8):
            if not written.startswith(("@", "?")):
                break
            name = written.rpartition("/")[2]
            if node := self._find(written, file):
                written = node.text.strip()
            elif written.startswith("@android:string/"):
                return _SYSTEM_TEXTS.get(name, name.capitalize())
            else:
                return name if "string/" in written else ""
        written = re.sub(r"\\u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), written)
        written = whole_characters(written)
        written = re.sub(r"\\(.)", lambda found: " " if found[1] in "nt" else found[1], _unquoted(written))
        return " ".join(written.split())

    def array(self, written: str, file: Path) -> list[str]:
        node = self._find(written, file)
        return (
            [self.text(each.text.strip(), file) for each in node.walk() if each.tag == "item"] if node else []
        )

    def styled(self, node: _Node, file: Path) -> dict[str, str]:
        style = self._find(node.attributes.get("style", ""), file)
        items = [each for each in style.walk() if each.tag == "item"] if style else []
        given = {each.attributes.get("name", "").rpartition(":")[2]: each.text.strip() for each in items}
        return given | node.attributes

    def _find(self, reference: str, file: Path) -> _Node | None:
        return self._nodes.get((file.parent.parent, reference)) or self._nodes.get((None, reference))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _views(
    file: Path, project: Project, resources: _Resources, follow: bool, depth: int = 0
) -> Iterator[Element]:
    """With `follow`, the layouts that it includes are read too."""
    nodes = list(_parse(file, project).walk())[1:]
    labels = {
        each.attributes["labelFor"].rpartition("/")[2]: each
        for each in nodes
        if "labelFor" in each.attributes
    }

    def told(node: _Node, *keys: str) -> str:
        given = resources.styled(node, file)
        return next(filter(None, (resources.text(given.get(key, ""), file) for key in keys)), "")

    for node in nodes:
        given = resources.styled(node, file)
        if follow and depth < 8 and (name := given.get("layout", "").partition("@layout/")[2]):
            places = (file.parent / f"{name}.xml", file.parent.parent / "layout" / f"{name}.xml")
            for included in [each for each in places if each.is_file() and each != file][:1]:
                yield from _views(included, project, resources, follow, depth + 1)
        view = re.split("[.$]", given.get("class", "view") if node.tag == "view" else node.tag)[-1]
        kind, sort = _kind(view, given)
        label = told(
            node, "text", "title", "contentDescription", "hint", "textOn", "queryHint", "tooltipText"
        )
        if sort in {"text", "select", "range"}:
            wrapper = node.parent if node.parent and node.parent.tag.endswith("InputLayout") else node
            label = (
                told(node, "hint", "queryHint")
                or told(wrapper, "hint")
                or told(labels.get(node.id, wrapper), "text" if node.id in labels else "prompt")
                or told(node, "contentDescription", "title")
            )
        elif kind == "button" and not label:
            label = next(filter(None, (told(each, "text", "contentDescription") for each in node.walk())), "")
        id = node.id or given.get("key", "").rpartition("/")[2]
        if (kind == "view" and _ARRANGING.search(view)) or not (label or id or kind in {"button", "input"}):
            continue
        yield Element(
            kind,
            label or id or view,
            project.name(file),
            node.line,
            id=id,
            type="password" if "password" in given.get("inputType", "").lower() else sort,
            help=told(node, "summary"),
            choices=resources.array(given.get("entries", ""), file),
            marks={"view": view} | ({"resource": node.id} if node.id else {}),
        )


def _kind(view: str, given: dict[str, str]) -> tuple[Kind, str]:
    kind, sort = next(((kind, sort) for name, kind, sort in _CLASSES if re.search(name, view)), ("view", ""))
    if kind != "input" and "inputType" in given and kind != "text":
        return "input", "text"
    if kind != "input" and ("onClick" in given or given.get("clickable") == "true"):
        return "button", ""
    return kind, sort


def _package(project: Project) -> str:
    above = [each for folder in list(project.upwards())[:6] for each in folder.glob("*") if each.is_file()]
    files = [
        each for each in (*project.files, *above) if each.name.startswith(("build.gradle", "AndroidManifest"))
    ]
    for pattern in (r"applicationId\s*=?\s*", r"<manifest[^>]*\spackage=", r"namespace\s*=?\s*"):
        for file in files:
            if found := re.search(pattern + r"""["']([\w.]+)["']""", project.text(file)):
                return found[1]
    return ""
