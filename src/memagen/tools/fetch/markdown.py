"""Turns HTML into Markdown that a model can read, with its links, tables and code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborNode

from memagen.tools.fetch.markup import parse_html

_UNSEEN = (
    "script, style, template, svg, canvas, datalist, [hidden]:not([hidden=until-found]), "
    '[style*="display:none" i], [style*="display: none" i]'
)
_BLOCK = re.compile(
    "p|div|section|article|main|header|footer|nav|aside|address|figure|figcaption|form|fieldset|legend"
    "|details|summary|dialog|center|dl|dt|dd|li|caption|tr|td|th|noscript"
)
_EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~"}
_DEEPEST = 120
_WIDEST_SPAN = 50
# Stand-ins for the white space of code and indents, which the parser never leaves in text.
_KEPT = str.maketrans(" \t\n", "\ud800\ud801\ud802")
_RESTORED = {kept: plain for plain, kept in _KEPT.items()}


def to_markdown(html: str, url: str = "") -> str:
    """`url` is the page's own, against which links are made absolute."""
    tree = parse_html(html)
    base, heading = tree.css_first("base[href]"), tree.css_first("head > title")
    title = _line(heading.text()) if heading else ""
    for node in reversed(tree.css(_UNSEEN)):
        if node.tag not in {"html", "body"}:  # A page may hide itself until its scripts have run.
            node.decompose()
    writer = _Writer(_absolute(url, base.attributes["href"]) or url if base else url)
    text = _tidy(writer.inside(tree.body, 0) if tree.body else "").translate(_RESTORED)
    return f"# {title}\n\n{text}".strip() if title and f"# {title}\n" not in f"{text}\n" else text


@dataclass(frozen=True)
class _Writer:
    base: str

    def inside(self, node: LexborNode, depth: int) -> str:
        if depth > _DEEPEST:
            return _line(node.text(separator=" "))
        return "".join(self._write(child, depth + 1) for child in node.iter(include_text=True))

    def _write(self, node: LexborNode, depth: int) -> str:
        match tag := node.tag or "":
            case "-text":
                return re.sub(r"\s+", " ", node.text_content or "")
            case "br":
                return "\n"
            case "hr":
                return "\n\n---\n\n"
            case "pre":
                return _code_block(node)
            case "code" | "kbd" | "samp":
                return _wrap(re.sub(r"\s+", " ", node.text()), "`")
            case "ul" | "ol" | "menu":
                return self._list(node, depth)
            case "table" if _holds_data(node):
                return self._table(node, depth)
            case "img" | "iframe":
                name = _line(node.attributes.get("alt") or node.attributes.get("title") or "")
                source = _absolute(self.base, node.attributes.get("src"))
                if tag == "iframe":
                    return f" [{name or 'frame'}]({source}) " if source else ""
                return f"![{name}]({source})" if name and source else name
        text = self.inside(node, depth)
        match tag:
            case "a":
                return self._link(node, text)
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if text.strip():
                return f"\n\n{'#' * int(tag[1])} {_line(text)}\n\n"
            case "blockquote":
                return "\n\n" + _prefixed(text, "> ", "> ") + "\n\n"
            case "button" | "option" | "label":
                return f" {text} "
            case "sup":
                return f"^{text}"
        if tag in _EMPHASIS:
            return _wrap(text, _EMPHASIS[tag])
        return f"\n\n{text}\n\n" if _BLOCK.fullmatch(tag) else text

    def _link(self, node: LexborNode, text: str) -> str:
        written = node.attributes.get("href") or "#"
        if written.startswith("#") or not (url := _absolute(self.base, written)):
            return text
        name = re.sub(r"!\[(.*?)\]\(\S*\)", r"\1", _line(text)).lstrip("# ")
        name = name or _line(node.attributes.get("aria-label") or node.attributes.get("title") or "")
        before, after = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        return f"{before}[{name}]({url}){after}"

    def _list(self, node: LexborNode, depth: int) -> str:
        start = node.attributes.get("start") or ""
        numbers = count(int(start) if re.fullmatch("[0-9]{1,9}", start) else 1)
        items = []
        for child in node.iter(include_text=True):
            if text := re.sub(r"\n+", "\n", _tidy(self._write(child, depth + 1))):
                mark = "  " if child.tag != "li" else f"{next(numbers)}. " if node.tag == "ol" else "- "
                items.append(_prefixed(text, mark, " " * len(mark)))
        return "\n\n" + "\n".join(items) + "\n\n"

    def _table(self, node: LexborNode, depth: int) -> str:
        rows = [row for row in self._rows(node, depth) if any(row)]
        if not rows:
            return ""
        width = max(map(len, rows))
        rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
        caption = node.css_first("caption")
        lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"\n\n{self.inside(caption, depth) if caption else ''}\n\n{lines}\n\n"

    def _rows(self, table: LexborNode, depth: int) -> Iterator[list[str]]:
        """A cell that spans rows is repeated in each, so that every value stays under its heading."""
        spanning: dict[int, tuple[str, int]] = {}
        for number, row in enumerate(table.css("tr")):
            cells = {column: text for column, (text, end) in spanning.items() if number < end}
            free = (column for column in count() if column not in cells)
            for cell in row.iter():
                if cell.tag in {"td", "th"}:
                    text = _line(self.inside(cell, depth + 1)).replace("|", "\\|")
                    for _ in range(min(_span(cell, "colspan"), _WIDEST_SPAN)):
                        cells[column := next(free)] = text
                        spanning[column] = text, number + _span(cell, "rowspan")
                        text = ""
            yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _holds_data(table: LexborNode) -> bool:
    """Other tables only lay a page out. A node is among its own matches."""
    return len(table.css("table, pre")) == 1 and table.css_first("tr > * + *") is not None


def _span(cell: LexborNode, name: str) -> int:
    written = re.match(r"\s*([1-9][0-9]{0,3})", cell.attributes.get(name) or "")
    return int(written[1]) if written else 1


def _code_block(node: LexborNode) -> str:
    for each in node.css("br"):
        each.replace_with("\n")
    code = node.text().strip("\n")
    marked = node.css_first("[class*=language-]")
    language = re.search(r"language-([\w+#-]+)", marked.attributes["class"] or "") if marked else None
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return "\n\n" + f"{fence}{language[1] if language else ''}\n{code}\n{fence}".translate(_KEPT) + "\n\n"


def _absolute(base: str, link: str | None) -> str:
    """Nothing for a link that cannot be followed, such as a script or inline data."""
    try:
        url = urljoin(base, link.strip()) if link else ""
    except ValueError:
        return ""
    if re.match("javascript:|data:|blob:|about:", url, re.IGNORECASE):
        return ""
    return re.sub(r'[\s<>"`\\]', lambda found: quote(found[0]), url)


def _wrap(text: str, mark: str) -> str:
    core = text.strip()
    return text.replace(core, f"{mark}{core}{mark}", 1) if core and "\n" not in core else text


def _prefixed(text: str, first: str, others: str) -> str:
    lines = _tidy(text).replace("\n".translate(_KEPT), "\n").replace("\n", f"\n{others}")
    return f"{first}{lines}".translate(_KEPT)


def _line(text: str) -> str:
    return " ".join(text.translate(_RESTORED).split())


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" ?\n ?", "\n", re.sub(" {2,}", " ", text))).strip()
