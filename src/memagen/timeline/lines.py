"""The lines of a timeline. Their type and field names are a stored format."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from pydantic import Field, FiniteFloat

from memagen.core.messages import JsonObject

HEADER = '{"v":"1.0","type":"format"}\n'

# Bounded, so that a range or a variance of coordinates is finite too.
_Coordinate: TypeAlias = Annotated[FiniteFloat, Field(gt=-1e13, lt=1e13)]
Point: TypeAlias = tuple[_Coordinate, _Coordinate, _Coordinate]


@dataclass(frozen=True, kw_only=True)
class _Timed:
    t: Annotated[FiniteFloat, Field(ge=0, lt=1e13)] = 0.0
    """Seconds since the start."""


@dataclass(frozen=True)
class ScenarioStart(_Timed):
    type: Literal["scenario_start"] = field(default="scenario_start", kw_only=True)
    session: str = ""
    title: str = ""
    note: str = ""
    anonymized: bool = False


@dataclass(frozen=True)
class ScenarioEnd(_Timed):
    type: Literal["scenario_end"] = field(default="scenario_end", kw_only=True)
    ending: str = ""


@dataclass(frozen=True)
class NodeAdded(_Timed):
    """An `earlier` node was not made by this session, which only touched it."""

    type: Literal["node_added"] = field(default="node_added", kw_only=True)
    id: str
    kind: str = ""
    layer: str = ""
    label: str = ""
    earlier: bool = False


@dataclass(frozen=True)
class NodeUpdated(_Timed):
    type: Literal["node_updated"] = field(default="node_updated", kw_only=True)
    id: str
    label: str = ""
    revoked: bool = False


@dataclass(frozen=True)
class NodeRevoked(_Timed):
    type: Literal["node_revoked"] = field(default="node_revoked", kw_only=True)
    id: str


@dataclass(frozen=True)
class EdgeChanged(_Timed):
    type: Literal["edge_added", "edge_revoked"]
    source: str
    target: str
    kind: str = ""


@dataclass(frozen=True)
class EmbeddingComputed(_Timed):
    type: Literal["embedding_computed"] = field(default="embedding_computed", kw_only=True)
    id: str
    dim: int
    pca: Point


@dataclass(frozen=True)
class VectorLink(_Timed):
    type: Literal["vector_link"] = field(default="vector_link", kw_only=True)
    source: str
    target: str
    similarity: FiniteFloat = 0.0


@dataclass(frozen=True)
class Thought(_Timed):
    type: Literal["agent_thought"] = field(default="agent_thought", kw_only=True)
    role: str = ""
    text: str = ""


@dataclass(frozen=True)
class ToolCall(_Timed):
    """`step` counts the model's replies. The calls of one step may finish in any order."""

    type: Literal["agent_tool_call"] = field(default="agent_tool_call", kw_only=True)
    tool: str
    arguments: JsonObject = field(default_factory=dict)
    status: str = ""
    step: int = 0


@dataclass(frozen=True)
class NodeState:
    id: str
    kind: str = ""
    layer: str = ""
    label: str = ""
    earlier: bool = False
    revoked: bool = False
    pca: Point | None = None


@dataclass(frozen=True)
class EdgeState:
    source: str
    target: str
    kind: str = ""
    revoked: bool = False


@dataclass(frozen=True)
class Checkpoint(_Timed):
    """The whole graph, as the lines before it have left it."""

    type: Literal["checkpoint"] = field(default="checkpoint", kw_only=True)
    nodes: tuple[NodeState, ...]
    edges: tuple[EdgeState, ...]


@dataclass(frozen=True)
class Heartbeat(_Timed):
    type: Literal["heartbeat"] = field(default="heartbeat", kw_only=True)


Line: TypeAlias = (
    ScenarioStart | ScenarioEnd | NodeAdded | NodeUpdated | NodeRevoked | EdgeChanged
    | EmbeddingComputed | VectorLink | Thought | ToolCall | Checkpoint | Heartbeat
)  # fmt: skip


def written(line: Line) -> str:
    return json.dumps({"t": line.t} | _filled(line), default=_filled, separators=(",", ":")) + "\n"


def _filled(value: object) -> JsonObject:
    """Without the fields that say nothing."""
    held = vars(value).items()
    return {name: each for name, each in held if each is not False and each not in ("", None, {})}
