"""Reads a path as OpenAPI writes it, and as the routers do whose own spelling gets into descriptions."""

import re
from collections.abc import Sequence

from memagen.core.messages import JsonObject

VARIABLE = re.compile(r"\{([^{}]+)\}")
_QUERY = re.compile(r"\{[?&]([^{}]*)\}")
_DECORATED = re.compile(r"\{([+*]*)([\w.-]+)([+*?]|[:=](?:[^{}]|\{[^{}]*\})*)?\}")
_TAKES_SLASHES = re.compile(r"[+*]+|:path|:\.[+*]|=.*(?:/|\*\*).*")


def read_route(path: str, declared: Sequence[JsonObject]) -> tuple[str, list[JsonObject]]:
    """The path with a plain `{name}` for each variable, and the parameters, the path's first."""
    in_path = {each["name"]: each for each in declared if each["in"] == "path"}
    others = [each for each in declared if each["in"] != "path"]
    in_query = {each["name"] for each in others if each["in"] == "query"}
    listed = [name.strip(" *") for names in _QUERY.findall(path) for name in names.split(",")]
    others += [_undeclared(name, "query") for name in dict.fromkeys(listed) if name and name not in in_query]

    def plain(variable: re.Match[str]) -> str:
        before, name, after = variable.groups("")
        parameter = in_path.get(variable[0][1:-1]) or in_path.get(name) or _undeclared(name, "path")
        slashes = {"x-slashes": True} if _TAKES_SLASHES.fullmatch(before + after) else {}
        in_path[name] = parameter | {"name": name} | slashes
        return f"{{{name}}}"

    route = _DECORATED.sub(plain, _QUERY.sub("", path.partition("#")[0]))
    route = re.sub(r"(?<=/):(\w+)", lambda each: f"{{{each[1]}}}" if each[1] in in_path else each[0], route)
    route, _, query = route.partition("?")
    repeats = {f"{name}={{{name}}}" for name in in_query}
    if fixed := "&".join(pair for pair in query.split("&") if pair not in repeats):
        route += f"?{fixed}"
    names = dict.fromkeys(VARIABLE.findall(route))
    return route, [in_path.get(name) or _undeclared(name, "path") for name in names] + others


def _undeclared(name: str, place: str) -> JsonObject:
    return {"name": name, "in": place, "type": "string"}
