"""The props of each kind of widget. They are data alone, and whatever is not named here is dropped."""

import json
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    ValidationError,
    model_validator,
)

from memagen.catalog.tool import ToolError
from memagen.core.messages import JsonObject
from memagen.tools.widgets.coercers import take

_LONGEST = 200_000
_FIELD_TYPES = {"integer": "number", "boolean": "checkbox", "textarea": "lines"}


def _as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


Text: TypeAlias = Annotated[str, BeforeValidator(_as_text)]


def _named(*spellings: str, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*spellings), **options)


class Props(BaseModel):
    title: Text = ""


class Markdown(Props):
    text: Text = _named("text", "content", "markdown", "body", "value")


class Metric(Props):
    value: Text = _named("value", "text", "number")
    label: Text = ""
    unit: Text = ""
    change: Text = _named("change", "delta", default="")


class Table(Props):
    columns: list[Text] = Field(max_length=50)
    rows: list[list[Text]]

    @model_validator(mode="before")
    @classmethod
    def _from_records(cls, given: JsonObject) -> JsonObject:
        rest = dict(given)
        columns, rows = take(rest, "columns", "headers") or [], take(rest, "rows", "data")
        if not isinstance(columns, list) or not isinstance(rows, list):
            return given
        columns = columns or list({key: None for row in rows if isinstance(row, dict) for key in row})
        keys, titles = (
            [take(dict(each), *names) if isinstance(each, dict) else each for each in columns]
            for names in (("key", "field", "name", "label"), ("label", "title", "name", "key", "field"))
        )

        def cells(row: object) -> list[object]:
            if not isinstance(row, dict):
                return row if isinstance(row, list) else [row]
            folded = {key.casefold(): value for key, value in row.items()}
            wanted = [str(key).casefold() for key in keys]
            if folded.keys().isdisjoint(wanted):
                return list(row.values())
            return [row.get(str(key), folded.get(fold)) for key, fold in zip(keys, wanted, strict=True)]

        grid = [titles, *map(cells, rows)]
        width = max(map(len, grid))
        titles, *rows = (line + [""] * (width - len(line)) for line in grid)
        return rest | {"columns": titles, "rows": rows}


class Series(BaseModel):
    name: Text = _named("name", "label", default="")
    values: list[FiniteFloat | None] = _named("values", "data", min_length=1, max_length=1000)


class Chart(Props):
    type: Literal["bar", "line"] = _named("type", "chart_type", default="bar")
    labels: list[Text] = _named("labels", "x", "categories", default=[])
    series: list[Series] = _named("series", "datasets", min_length=1, max_length=6)

    @model_validator(mode="before")
    @classmethod
    def _from_points(cls, given: JsonObject) -> JsonObject:
        rest = dict(given)
        if isinstance(rest.get("data"), dict) and "labels" in rest["data"]:
            rest |= rest.pop("data")
        match take(rest, "values", "data", "y"):
            case dict(points):
                pairs = list(points.items())
            case [dict() | list(), *_] as points:
                pairs = list(map(_point, points))
            case None:
                return rest
            case values:
                return {"series": [{"values": values}]} | rest
        return {"labels": [x for x, _ in pairs], "series": [{"values": [y for _, y in pairs]}]} | rest

    @model_validator(mode="after")
    def _one_label_for_each_value(self) -> Self:
        self.labels = self.labels or [str(at + 1) for at in range(len(self.series[0].values))]
        if any(len(each.values) != len(self.labels) for each in self.series):
            raise ValueError(f"each series needs {len(self.labels)} values, one for each label")
        return self


def _point(point: object) -> tuple[Any, Any]:
    values = list(point.values()) if isinstance(point, dict) else point
    if not isinstance(values, list) or len(values) != 2:
        raise ValueError("each point of data is a label and a value")
    first, second = values
    is_reversed = isinstance(point, dict) and next(iter(point)) in ("value", "y")
    return (second, first) if is_reversed else (first, second)


class Button(Props):
    """Without a `tool`, a press only drafts a message to the agent."""

    label: Text = _named("label", "text", default="Run")
    tool: str = ""
    arguments: JsonObject = _named("arguments", "args", default={})

    @model_validator(mode="before")
    @classmethod
    def _from_action(cls, given: JsonObject) -> JsonObject:
        rest = dict(given)
        match take(rest, "action", "call"):
            case dict(call):
                return {"tool": call.get("name", "")} | call | rest
            case str(tool):
                return {"tool": tool} | rest
        return given


class FormField(BaseModel):
    name: str = _named("name", "key", "id", "label", min_length=1)
    label: Text = ""
    type: Literal["text", "number", "checkbox", "date", "lines"] = "text"
    options: list[Text] = _named("options", "choices", "enum", default=[])
    required: bool = False

    @model_validator(mode="before")
    @classmethod
    def _plain(cls, given: object) -> object:
        """There is no password field: a model must not get the person to type a secret into a call."""
        if not isinstance(given, dict):
            return {"name": given}
        written = _FIELD_TYPES.get(str(given.get("type")), given.get("type"))
        return given | {"type": written if written in ("number", "checkbox", "date", "lines") else "text"}


class Form(Button):
    label: Text = _named("label", "submit_label", "submit", default="Submit")
    fields: list[FormField] = Field(min_length=1, max_length=30)


_KINDS: dict[str, type[Props]] = {
    kind.__name__.lower(): kind for kind in (Markdown, Table, Chart, Metric, Form, Button)
}


def checked(kind: str, props: JsonObject) -> JsonObject:
    """The props in the one shape that is stored and drawn."""
    if len(json.dumps(props)) > _LONGEST:
        raise ToolError(f"The widget is larger than {_LONGEST:,} characters. Show less, or write a file.")
    try:
        return _KINDS[kind].model_validate(props).model_dump()
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, ("props", *fault["loc"])))
        known = ", ".join(_KINDS[kind].model_fields)
        raise ToolError(f"{place}: {fault['msg']}. The props of a {kind} are: {known}.") from error
