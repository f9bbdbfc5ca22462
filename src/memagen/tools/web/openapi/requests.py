"""Makes the request for one call of an operation."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus

from memagen.catalog.tool import ToolError
from memagen.core.messages import JsonObject
from memagen.tools.web.blueprint import Blueprint
from memagen.tools.web.openapi.styles import as_pairs, as_segment, as_text, is_json
from memagen.tools.web.wire import URLENCODED, Part, ReadFile, Request, multipart

escape = partial(quote, safe="")
escape_cookie = partial(quote, safe="!#$%&'()*+/:<=>?@[]^`{|}")
# `allowReserved` spares all but those that would end the value or change its meaning.
_escape_little = partial(quote, safe=":/?@!$'()*,;=[]")


def operation_request(tool: Blueprint, arguments: JsonObject, read: ReadFile) -> Request:
    url, query, cookies = tool.url, [], []
    headers = {"Accept": tool.plan["accept"]}
    members: JsonObject = {}
    whole: list[tuple[JsonObject, Any]] = []
    slots = tool.plan["slots"]
    for key in [*(key for key in slots if key in arguments), *(key for key in arguments if key not in slots)]:
        slot, value = slots.get(key, {"name": key, "in": "body"}), arguments[key]
        name = slot["name"]
        match slot["in"]:
            case "body":
                members[name] = value
            case "whole":
                whole.append((slot, value))
            case "path":
                url = url.replace(f"{{{name}}}", _segment(slot, value))
            case _ if value is None:
                pass
            case "query":
                pairs = as_pairs(name, value, slot, _escape_little if slot.get("allowReserved") else escape)
                query += [f"{escape(each)}={text}" for each, text in pairs]
            case "header":
                headers[name] = as_segment(name, value, slot, str)
            case "cookie":
                cookies += [
                    f"{escape(each)}={text}" for each, text in as_pairs(name, value, slot, escape_cookie)
                ]
    if re.search(r"/\.\.?(/|$)", url.partition("?")[0]):
        raise ToolError('A path value of "." or ".." would lead to another route. Give another value.')
    if cookies:
        headers["Cookie"] = "; ".join(cookies)
    request, body = Request(tool.method, with_query(url, query), headers), tool.plan["body"]
    if not (members or whole or body.get("required")):
        return request
    slot, value = whole[0] if whole else ({}, members)
    content_type, content = (
        (body["type"], read(as_text(value)).content) if slot.get("file") else _body(body, value, read)
    )
    return replace(request, headers=headers | {"Content-Type": content_type}, body=content)


def with_query(url: str, pairs: list[str]) -> str:
    return url + ("&" if "?" in url else "?") + "&".join(pairs) if pairs else url


def _segment(slot: JsonObject, value: Any) -> str:
    if text := as_segment(slot["name"], value, slot, quote if slot.get("slashes") else escape):
        return text
    raise ToolError(f'"{slot["name"]}" is part of the path, so it cannot be empty.')


def _body(body: JsonObject, value: Any, read: ReadFile) -> tuple[str, bytes]:
    media_type = body["type"]
    if is_json(media_type):
        return media_type, json.dumps(value, ensure_ascii=False).encode()
    if "members" not in body or (media_type == URLENCODED and isinstance(value, str)):
        return media_type, as_text(value).encode()
    if not isinstance(value, dict):
        raise ToolError(f"The body is sent as {media_type}, so it must be an object of fields.")
    members = [
        (name, each, body["members"].get(name, {})) for name, each in value.items() if each is not None
    ]
    if media_type != URLENCODED:
        return multipart(
            [part for member in members for part in _parts(*member, read)], media_type=media_type
        )
    pairs = (pair for name, each, way in members for pair in as_pairs(name, each, way, quote_plus))
    return media_type, "&".join(f"{quote_plus(name)}={text}" for name, text in pairs).encode()


def _parts(name: str, value: Any, way: JsonObject, read: ReadFile) -> Iterator[tuple[str, Part]]:
    declared = "" if "*" in way.get("type", "") else way.get("type", "")
    if not way.get("file") and way.keys() & {"style", "explode"}:
        yield from ((key, Part(text.encode())) for key, text in as_pairs(name, value, way, str))
        return
    for each in value if isinstance(value, list) and (way.get("file") or not is_json(declared)) else [value]:
        if way.get("file"):
            file = read(as_text(each))
            yield name, replace(file, media_type=declared or file.media_type)
        else:
            usual = "application/json" if isinstance(each, dict | list) else ""
            yield name, Part(as_text(each).encode(), declared or usual)
