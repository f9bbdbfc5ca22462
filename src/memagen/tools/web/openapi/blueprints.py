"""Describes each operation of an API as a tool."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urljoin, urlsplit

from memagen.core.messages import JsonObject
from memagen.safety.calls import Effect
from memagen.tools.web.blueprint import NO_SERVER, Blueprint, brief, plain_name, unused
from memagen.tools.web.openapi.document import Document, part
from memagen.tools.web.openapi.inputs import PLACES, Inputs, swagger_body
from memagen.tools.web.openapi.loading import UnboundedError
from memagen.tools.web.openapi.routes import VARIABLE, read_route
from memagen.tools.web.openapi.schemas import DESCRIPTION_CHARS, Schemas
from memagen.tools.web.openapi.styles import is_json

_EFFECTS: dict[str, Effect] = {
    **dict.fromkeys(("get", "head", "options", "trace", "query"), "read"),
    **dict.fromkeys(("post", "put", "patch"), "outward"),
    "delete": "destructive",
}
# These tell a model nothing that the others on their path do not.
_IDLE_BESIDE = {
    "head": ("get",),
    **dict.fromkeys(("options", "trace"), ("get", "post", "put", "patch", "delete")),
}
_PLACES = {place.lower(): place for place in (*PLACES, "body", "formData")}
_SET_BY_THE_CLIENT = {"accept", "content-type", "content-length", "host", "authorization"}


@dataclass(frozen=True)
class Converted:
    tools: list[Blueprint]
    definitions: JsonObject
    """Shared by the tools, each of which names its own under `defs` in its plan."""


def convert(
    document: Document, server: str = "", tags: Sequence[str] = (), paths: Sequence[str] = ()
) -> Converted:
    """`server` replaces the description's own. `paths` are prefixes or globs."""
    schemas = Schemas(document)
    tools: dict[str, Blueprint] = {}
    wanted = {tag.casefold() for tag in tags}
    try:
        for operation in _operations(document):
            path, own_tags = (
                operation.path,
                {str(tag).casefold() for tag in part(operation.own, "tags", list)},
            )
            in_paths = any(
                fnmatchcase(path, each) or f"{path}/".startswith(f"{each.rstrip('/')}/") for each in paths
            )
            if (not wanted or wanted & own_tags) and (not paths or in_paths):
                name = unused(operation.name, tools)
                tools[name] = operation.blueprint(name, schemas, server)
        schemas.cut_endless_cycles()
    except RecursionError:
        raise UnboundedError("The description", "is nested too deeply") from None
    used = {name for tool in tools.values() for name in tool.plan["defs"]}
    return Converted(list(tools.values()), {name: schemas.definitions[name] for name in sorted(used)})


@dataclass(frozen=True)
class _Operation:
    document: Document
    path: str
    method: str
    item: JsonObject
    own: JsonObject

    @property
    def name(self) -> str:
        route = VARIABLE.sub(r"by_\1", self.path)
        return plain_name(str(self.own.get("operationId") or "")) or plain_name(f"{self.method}/{route}")

    def blueprint(self, name: str, schemas: Schemas, server: str) -> Blueprint:
        document, own = self.document, self.own
        base = (server or self._server()).rstrip("/")
        if server and not urlsplit(base).path and (path := urlsplit(self._server()).path.rstrip("/")):
            document.warn(f"The description's server has the path {path}. To keep it: --server {base}{path}")
        route, parameters = read_route(self.path, self._parameters())
        security = self._security(base)
        if not security and any(_key(each) == ("header", "authorization") for each in parameters):
            security = [[{"scheme": "Authorization", "kind": "key", "in": "header", "name": "Authorization"}]]
        hidden = {_key(each) for schemes in security for each in schemes if each["kind"] == "key"}
        hidden |= {("header", each) for each in _SET_BY_THE_CLIENT}
        inputs = Inputs(document, schemas)
        for parameter in parameters:
            if parameter["in"] in PLACES and _key(parameter) not in hidden:
                inputs.add_parameter(parameter)
        if own.get("requestBody"):
            inputs.add_body(document.follow(own["requestBody"]) or {"content": {}})
        elif body := swagger_body(parameters, self._inherited("consumes")):
            inputs.add_body(body)
        schema = inputs.schema
        plan = {"slots": inputs.slots, "body": inputs.body, "accept": self._accept(), "security": security}
        return Blueprint(
            name=name,
            kind="operation",
            description=self._description(),
            effect=_EFFECTS[self.method],
            method=self.method.upper(),
            url=f"{base}/{route.removeprefix('/')}",
            schema=schema,
            fields=inputs.fields,
            plan=plan | {"defs": schemas.reached_by(schema)},
        )

    def _inherited(self, key: str) -> list[Any]:
        return part(self.own if key in self.own else self.document.root, key, list)

    def _description(self) -> str:
        texts = (part(self.own, key, str) or part(self.item, key, str) for key in ("summary", "description"))
        said = ". ".join(dict.fromkeys(text.strip().rstrip(".") for text in texts if text.strip()))
        warning = "Deprecated. " if self.own.get("deprecated") is True else ""
        return f"{warning}{brief(said, DESCRIPTION_CHARS)} ({self.method.upper()} {self.path})".strip()

    def _parameters(self) -> list[JsonObject]:
        """The operation's own override those of its path."""
        found = {}
        for written in part(self.item, "parameters", list) + part(self.own, "parameters", list):
            parameter = self.document.follow(written)
            place = _PLACES.get(part(parameter, "in", str).strip().lower())
            if place and (parameter.get("name") is not None or place == "body"):
                parameter = parameter | {"name": str(parameter.get("name", "body")), "in": place}
                found[_key(parameter)] = parameter
            else:
                self.document.warn(
                    f"{self.name} has a parameter with no name or known place, which is left out."
                )
        return list(found.values())

    def _server(self) -> str:
        root, address = self.document.root, self.document.address
        origin = address if address.startswith("http") else NO_SERVER
        if self.document.is_swagger:
            schemes, own_scheme = self._inherited("schemes"), urlsplit(address).scheme
            scheme = "http" if "https" not in schemes and "http" in (schemes or [own_scheme]) else "https"
            host = part(root, "host", str).rpartition("://")[2].rstrip("/")
            url = (f"{scheme}://{host}" if host else "") + "/" + part(root, "basePath", str).lstrip("/")
        else:
            servers = next(
                filter(None, (part(each, "servers", list) for each in (self.own, self.item, root))), []
            )
            urls = [_expanded(each) for each in servers] or ["/"]
            # Of several, the one that served the description is the one that the person means.
            url = next((each for each in urls if f"{each}/".startswith(urljoin(origin, "/"))), urls[0])
        with suppress(ValueError):
            if (url := urljoin(origin, url)).startswith(("http://", "https://")) and "{" not in url:
                return url
        return NO_SERVER

    def _accept(self) -> str:
        responses = [
            self.document.follow(each)
            for code, each in part(self.own, "responses", dict).items()
            if code[:1] == "2"
        ]
        offered = [str(each) for each in self._inherited("produces")]
        offered += [each for response in responses for each in part(response, "content", dict)]
        readable = next(
            (each for each in offered if is_json(each) and each.isprintable()), "application/json"
        )
        return f"{readable}, */*;q=0.8"

    def _security(self, base: str) -> list[list[JsonObject]]:
        """The ways to sign the request. Each is some schemes that are all needed."""
        root = self.document.root
        known = part(part(root, "components", dict), "securitySchemes", dict) or part(
            root, "securityDefinitions", dict
        )
        ways = [
            [
                _scheme(name, self.document.follow(known.get(name)), part(way, name, list), base)
                for name in way
            ]
            for way in self._inherited("security")
            if isinstance(way, dict)
        ]
        return [way for way in ways if way and all(way)]


def _operations(document: Document) -> Iterator[_Operation]:
    for path, written in document.follow(document.root.get("paths")).items():
        item = {} if path.startswith("x-") else document.follow(written)
        methods = {key.lower(): own for key, own in item.items() if key.lower() in _EFFECTS}
        for method, own in methods.items():
            if methods.keys() & _IDLE_BESIDE.get(method, ()):
                document.warn("HEAD beside a GET, and OPTIONS or TRACE beside another method, are left out.")
            else:
                yield _Operation(document, path, method, item, document.follow(own))


def _key(parameter: JsonObject) -> tuple[str, str]:
    place, name = parameter["in"], parameter["name"]
    return place, name.lower() if place == "header" else name


def _expanded(server: Any) -> str:
    def value(match: re.Match[str]) -> str:
        variable = part(part(server, "variables", dict), match[1], dict)
        return str(variable.get("default", next(iter(part(variable, "enum", list)), match[0])))

    return VARIABLE.sub(value, part(server, "url", str).strip()) or "/"


def _scheme(name: str, scheme: JsonObject, scopes: list[Any], base: str) -> JsonObject:
    """Empty for one that Memagen cannot use."""
    kind, word = part(scheme, "type", str).lower(), part(scheme, "scheme", str).lower()
    flow = (
        scheme
        if scheme.get("flow") == "application"
        else part(part(scheme, "flows", dict), "clientCredentials", dict)
    )
    if kind == "apikey" and scheme.get("in") in PLACES[1:] and part(scheme, "name", str):
        return {"scheme": name, "kind": "key", "in": scheme["in"], "name": scheme["name"]}
    if "basic" in (kind, word):
        return {"scheme": name, "kind": "basic"}
    if token_url := part(flow, "tokenUrl", str):
        with suppress(ValueError):
            url = urljoin(f"{base}/", token_url)
            return {"scheme": name, "kind": "client", "url": url, "scope": " ".join(map(str, scopes))}
    return (
        {"scheme": name, "kind": "bearer"} if word == "bearer" or kind in ("oauth2", "openidconnect") else {}
    )
