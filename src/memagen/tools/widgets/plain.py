"""A widget as plain text, for a terminal."""

import json
from collections.abc import Callable, Sequence

from memagen.core.messages import JsonObject
from memagen.tools.widgets.board import Widget

_MOST_ROWS = 40
_BAR = 30


def plain(widget: Widget) -> str:
    body = _FORMS[widget.kind](widget.props)
    memory = widget.memory if widget.memory not in body else ""
    return "\n".join(filter(None, (widget.props["title"] or widget.name, body, memory)))


def _grid(rows: Sequence[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split())[:60] for cell in row] for row in rows[:_MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join(lines + [f"… and {len(rows) - _MOST_ROWS} more"] * (len(rows) > _MOST_ROWS))


def _chart(props: JsonObject) -> str:
    points = [
        (f"{label} {series['name']}", value)
        for at, label in enumerate(props["labels"])
        for series in props["series"]
        if (value := series["values"][at]) is not None
    ]
    largest = max((abs(value) for _, value in points), default=0) or 1
    return _grid(
        [(name, f"{value:,.10g}", "█" * round(abs(value) / largest * _BAR)) for name, value in points]
    )


def _metric(props: JsonObject) -> str:
    label, change = props["label"] and f"{props['label']}:", props["change"] and f"({props['change']})"
    return " ".join(filter(None, (label, props["value"], props["unit"], change)))


def _button(props: JsonObject) -> str:
    call = f" calls {props['tool']} {json.dumps(props['arguments'], ensure_ascii=False)}" * bool(
        props["tool"]
    )
    return f"[ {props['label']} ]{call}\nPress it in the web UI: memagen serve"


def _form(props: JsonObject) -> str:
    lines = [
        f"{field['label'] or field['name']}: {' / '.join(field['options']) or '________'}"
        for field in props["fields"]
    ]
    return "\n".join([*lines, _button(props)])


_FORMS: dict[str, Callable[[JsonObject], str]] = {
    "markdown": lambda props: props["text"],
    "table": lambda props: _grid([props["columns"], *props["rows"]]),
    "chart": _chart,
    "metric": _metric,
    "form": _form,
    "button": _button,
}
