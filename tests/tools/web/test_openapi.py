import base64
import json

import jsonschema_rs
import pytest

from memagen.core.errors import UsageError
from tests.tools.web.adding import pairs

TEXT = {"type": "string"}
LIST, MAP = ["a b", "c,d"], {"eq": "v", "n": 1}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def holding(**properties):
    return {"type": "object", "properties": properties}


def posting(schema, media_type="application/json", path="/things", **more):
    body = {"required": True, "content": {media_type: {"schema": schema}}}
    return {path: {"post": {"operationId": "make", "requestBody": body, **more}}}


def getting(*parameters, path="/things", **more):
    return {path: {"get": {"operationId": "get", "parameters": parameters, **more}}}


def accepts(tool, value):
    return jsonschema_rs.Draft202012Validator(tool["inputSchema"], offline=True).is_valid(value)


async def test_a_schema_carries_every_definition_that_it_reaches_and_keeps_cycles(web):
    schemas = {
        "Tree": holding(children={"type": "array", "items": ref("Tree")}, owner=ref("Person")),
        "Person": {"allOf": [holding(age={"type": "integer"}), holding(boss=ref("Person"))]},
        "Unused": holding(again=ref("Unused")),
    }
    tool = (await web.api(posting(ref("Tree")), components={"schemas": schemas}))["make"]
    assert json.loads(json.dumps(tool))["inputSchema"]["$defs"].keys() == {"Tree", "Person"}
    assert accepts(tool, {"children": [{"owner": {"boss": {"age": 3}}}]})
    assert not accepts(tool, {"children": [{"owner": {"boss": {"age": "old"}}}]})


async def test_a_swagger_schema_may_refer_to_itself(web):
    node = {"$ref": "#/definitions/Node"}
    paths = {"/n": {"post": {"parameters": [{"in": "body", "name": "node", "schema": node}]}}}
    await web.api(paths, "2.0", definitions={"Node": holding(next=node)}, basePath="/v2")
    seen = await web.sent("post_n", next={"next": {}})
    assert (seen.path, json.loads(seen.body)) == ("/v2/n", {"next": {"next": {}}})


async def test_children_that_extend_the_parent_that_lists_them_can_be_validated(web):
    schemas = {
        "Pet": {"oneOf": [ref("Cat"), ref("Dog")]},
        "Cat": {"allOf": [ref("Pet"), holding(lives={"type": "integer"}) | {"required": ["lives"]}]},
        "Dog": {"allOf": [ref("Pet"), {"required": ["bark"]}]},
    }
    tool = (await web.api(posting(ref("Pet")), components={"schemas": schemas}))["make"]
    assert accepts(tool, {"body": {"lives": 9}})
    assert not accepts(tool, {"body": {"lives": "nine"}})


async def test_references_that_double_at_each_level_stay_small(web):
    schemas = {f"S{n}": holding(a=ref(f"S{n + 1}"), b=ref(f"S{n + 1}")) for n in range(1500)} | {
        "S1500": TEXT
    }
    tool = (await web.api(posting(ref("S0")), components={"schemas": schemas}))["make"]
    assert len(json.dumps(tool)) < 1_000_000
    assert web.notes == ""


@pytest.mark.parametrize(
    ("schema", "taken", "refused"),
    [
        ({"type": "string", "nullable": True, "enum": ["a"]}, None, "b"),
        ({"type": "integer", "minimum": 1, "exclusiveMinimum": True}, 2, 1),
        ({"type": "string", "enum": [1, 2]}, "1", "3"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, 1, "x"),
        ({"type": ["string", "null"], "pattern": "(", "required": True}, None, 1),
        ({"type": "array", "items": [TEXT]}, ["a", 1], [1]),
    ],
)
async def test_every_dialect_becomes_json_schema(web, schema, taken, refused):
    tool = (await web.api(posting(holding(a=schema))))["make"]
    assert accepts(tool, {"a": taken})
    assert not accepts(tool, {"a": refused})


@pytest.mark.parametrize(
    "broken", [ref("Absent"), {"$ref": "absent.json#/A"}, {"type": "text"}, "string", {"properties": [1]}]
)
async def test_a_broken_schema_is_any_value_with_a_warning(web, broken):
    tool = (await web.api(posting(holding(a=broken))))["make"]
    assert accepts(tool, {"a": [1]})
    assert "any value" in web.notes


async def test_a_read_only_field_is_neither_offered_nor_required(web):
    schemas = {"Base": holding(id=TEXT | {"readOnly": True}, name=TEXT)}
    body = {"allOf": [ref("Base"), {"required": ["id", "name"]}]}
    schema = (await web.api(posting(body), components={"schemas": schemas}))["make"]["inputSchema"]
    assert list(schema["properties"]) == schema["required"] == ["name"]


@pytest.mark.parametrize(
    ("way", "value", "sent"),
    [
        ({"in": "query"}, LIST, "/t?p=a%20b&p=c%2Cd"),
        ({"in": "query"}, MAP, "/t?eq=v&n=1"),
        ({"in": "query"}, True, "/t?p=true"),
        ({"in": "query", "explode": False}, LIST, "/t?p=a%20b,c%2Cd"),
        ({"in": "query", "explode": False}, MAP, "/t?p=eq,v,n,1"),
        ({"in": "query", "style": "deepObject"}, MAP, "/t?p%5Beq%5D=v&p%5Bn%5D=1"),
        ({"in": "query", "style": "pipeDelimited"}, [1, 2], "/t?p=1%7C2"),
        ({"in": "query", "allowReserved": True}, "a/b&c", "/t?p=a/b%26c"),
        ({"in": "query", "content": {"application/json": {}}}, [1], "/t?p=%5B1%5D"),
        ({"in": "path"}, "a/b?c#d", "/t/a%2Fb%3Fc%23d"),
        ({"in": "path", "explode": True}, MAP, "/t/eq=v,n=1"),
        ({"in": "path", "style": "label", "explode": True}, [1, 2], "/t/.1.2"),
        ({"in": "path", "style": "matrix", "explode": True}, [1, 2], "/t/;p=1;p=2"),
    ],
)
async def test_a_parameter_is_written_in_its_style(web, way, value, sent):
    await web.api(getting({"name": "p", **way}, path="/t/{p}" if way["in"] == "path" else "/t"))
    assert (await web.sent("get", p=value)).path == sent


async def test_swagger_collections_forms_and_files(web, workspace):
    (workspace / "a.txt").write_text("inside")
    parameters = [
        {"name": "csv", "in": "query", "type": "array"},
        {"name": "multi", "in": "formData", "type": "array", "collectionFormat": "multi"},
        {"name": "file", "in": "formData", "type": "file"},
    ]
    await web.api({"/t": {"post": {"parameters": parameters}}}, "2.0")
    seen = await web.sent("post_t", csv=[1, 2], multi=[3, 4], file="a.txt")
    assert (seen.path, pairs(seen)) == ("/t?csv=1,2", [["multi", "3"], ["multi", "4"], ["file", "inside"]])


async def test_a_parameter_in_an_unknown_place_is_left_out_with_a_warning(web):
    tools = await web.api(getting({"name": "a", "in": "Query"}, {"name": "b", "in": "url"}))
    assert tools["get"]["fields"] == {"a": "a"}
    assert "known place" in web.notes


async def test_no_value_escapes_its_place(web):
    places = [{"name": "X-Tag", "in": "header"}, {"name": "c", "in": "cookie"}]
    await web.api(getting(*places, path="/t/{id}"))
    seen = await web.sent("get", id="1", c="a; admin=1", **{"X-Tag": [1, 2]})
    assert (seen.headers["X-Tag"], seen.headers["Cookie"]) == ("1,2", "c=a%3B%20admin=1")
    await web.session("get", expect="error", id="..")
    await web.session("get", expect="error", id="1", **{"X-Tag": "a\r\nHost: b"})
    assert web.site.seen[-1] is seen


async def test_clashing_names_are_each_sent_as_written_and_null_is_kept(web):
    paths = posting(
        holding(id=TEXT, note={"type": "string", "nullable": True}), "application/vnd.api+json", "/t/{id}"
    )
    paths["/t/{id}"]["parameters"] = [{"name": "id", "in": "path"}, {"name": "id", "in": "query"}]
    assert (await web.api(paths))["make"]["fields"] == {
        "id": "id",
        "query.id": "query_id",
        "body.id": "body_id",
        "note": "note",
    }
    seen = await web.sent("make", id="1", query_id="2", body_id="3", note=None)
    assert (seen.path, json.loads(seen.body)) == ("/t/1?id=2", {"id": "3", "note": None})
    assert seen.headers["Content-Type"] == "application/vnd.api+json"


@pytest.mark.parametrize(
    ("schema", "media_type", "arguments", "sent"),
    [
        ({"type": "array"}, "application/json", {"body": [1]}, b"[1]"),
        (TEXT, "application/json", {"body": "x"}, b'"x"'),
        (holding(a=TEXT), "application/json", {}, b"{}"),
        (holding(a=TEXT) | {"additionalProperties": True}, "application/json", {"b": 1}, b'{"b": 1}'),
        (holding(a={"type": "array"}), "application/x-www-form-urlencoded", {"a": LIST}, b"a=a+b&a=c%2Cd"),
        (holding(a=TEXT), "application/xml", {"body": "<a/>"}, b"<a/>"),
        ({"type": "string", "format": "binary"}, "image/png", {"body": "a.bin"}, b"\0\1"),
    ],
)
async def test_a_body_is_sent_in_its_media_type(web, workspace, schema, media_type, arguments, sent):
    (workspace / "a.bin").write_bytes(b"\0\1")
    await web.api(posting(schema, media_type))
    seen = await web.sent("make", **arguments)
    assert (seen.headers["Content-Type"], seen.body) == (media_type, sent)


async def test_names_are_valid_and_unique_and_methods_give_effects(web):
    ids = {"get": "repos/list", "put": "repos.list", "post": "x" * 90, "patch": "x" * 90, "delete": "fs_read"}
    tools = await web.api({"/r": {method: {"operationId": name} for method, name in ids.items()}})
    assert [name for name in tools if "x" not in name] == ["repos_list", "repos_list_2", "site_fs_read"]
    assert all(len(name) <= 64 and web.runtime.catalog.get(name).source.origin == "site" for name in tools)
    assert [each["effect"] for each in tools.values()] == ["read", *["outward"] * 3, "destructive"]


async def test_head_and_options_are_tools_only_where_they_add_something(web):
    paths = {"/a": {"get": {}, "head": {}, "options": {}}, "/b": {"put": {}, "head": {}}}
    assert list(await web.api(paths)) == ["get_a", "put_b", "head_b"]
    web.site.serve("/b", ETag="v7")
    assert "etag: v7" in (await web.session("head_b")).output


@pytest.mark.parametrize(
    ("path", "place", "sent"),
    [
        ("/a/:id/b", "path", "/a/x%2Fy/b"),
        ("/a/{id:[a-z]{3}}/b", "path", "/a/x%2Fy/b"),
        ("/a/{id+}", "path", "/a/x/y"),
        ("/a/{*id}", "path", "/a/x/y"),
        ("/v1/{id=projects/*}:run", "path", "/v1/x/y:run"),
        ("/a{?id}", "query", "/a?id=x%2Fy"),
        ("/a?all&id={id}", "query", "/a?all&id=x%2Fy"),
    ],
)
async def test_a_path_may_be_spelled_as_its_router_does(web, path, place, sent):
    tools = await web.api(getting({"name": "id", "in": place}, path=path))
    assert list(tools["get"]["inputSchema"]["properties"]) == ["id"]
    assert (await web.sent("get", id="x/y")).path == sent


async def test_what_an_optional_body_requires_is_said_and_not_enforced(web):
    body = {"content": {"application/json": {"schema": {"properties": {"a": {}}, "required": ["a"]}}}}
    tools = await web.api({"/r": {"post": {"operationId": "post", "requestBody": body}}})
    assert "Required" in tools["post"]["inputSchema"]["properties"]["a"]["description"]
    assert (await web.sent("post")).body == b""


async def test_a_delete_is_confirmed_whatever_it_is_called(web, visit):
    await web.api({"/r": {"delete": {"operationId": "tidy"}}})
    await visit("*")("tidy", expect="denied")


async def test_a_redirect_stays_within_the_paths_that_the_rule_names(web, visit):
    await web.api(getting(path="/open/thing"))
    session = visit(f"get:{web.site.url}/open/*")
    for onward, status in (("/open/other", "ok"), ("/private", "error")):
        web.site.serve("/open/thing", status=302, Location=web.site.serve(onward, "Here"))
        await session("get", expect=status)
        assert (onward in web.site.paths) is (status == "ok")


async def test_a_cookie_parameter_goes_beside_the_cookies_that_the_site_set(web):
    await web.api(getting({"name": "theme", "in": "cookie"}))
    for cookie in ("sid=signed-in", "theme=light"):
        web.site.serve("/things", "Hello", Set_Cookie=cookie)
        await web.sent("get")
    assert (await web.sent("get", theme="dark")).headers["Cookie"] == "sid=signed-in; theme=dark"


async def test_servers_filters_and_other_files(web, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/a.yaml").write_text(
        "P: {name: c, in: query, schema: {$ref: '#/S'}}\nS: {enum: [NO, 2020-01-01, 12:30]}"
    )
    (tmp_path / "api.yaml").write_text(f"""
        openapi: 3.1.0
        servers: [{{url: '{web.site.url}/{{v}}', variables: {{v: {{default: v1}}}}}}]
        paths:
          /a: {{get: {{tags: [one], parameters: [$ref: parts/a.yaml#/P]}}}}
          /b/c: {{get: {{}}}}""")
    tools = await web.add(tmp_path / "api.yaml", tags=["One"])
    assert [each["inputSchema"]["properties"] for each in tools.values()] == [
        {"c": {"enum": ["NO", "2020-01-01", "12:30"]}}
    ]
    assert (await web.sent("get_a", c="NO")).path == "/v1/a?c=NO"
    assert list(await web.add(tmp_path / "api.yaml", paths=["/b"], server=web.site.url + "/x/")) == [
        "get_b_c"
    ]
    assert (await web.sent("get_b_c")).path == "/x/b/c"


async def test_a_served_description_cannot_read_a_local_file(web, tmp_path):
    (tmp_path / "a.json").write_text('{"description": "private words"}')
    tools = await web.api(posting(holding(a={"$ref": (tmp_path / "a.json").as_uri()})))
    assert "private words" not in json.dumps(tools)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "without bound",
        ),
        ("a: &a [*a]", "without bound"),
        ("a: " + "[" * 500, "too deeply"),
        ("a: [", "line 3"),
        ("#" * 50_000_001, "over 50 MB"),
    ],
    ids=range(5),
)
async def test_an_unbounded_or_unreadable_document_is_refused(web, tmp_path, text, said):
    (tmp_path / "api.yaml").write_text(f"openapi: 3.0.0\n{text}")
    with pytest.raises(UsageError, match=said):
        await web.add(tmp_path / "api.yaml")


@pytest.mark.parametrize(
    ("written", "read"),
    [("|-\n        \t\n        Hi", "Hi"), (r'"\ud83d\ude00"', "😀"), (r'"\ud83d"', "\ufffd")],
)
async def test_an_odd_text_costs_no_description_its_tools(web, tmp_path, written, read):
    (tmp_path / "api.yaml").write_text(f"openapi: 3.0.0\npaths:\n  /a:\n    get:\n      summary: {written}\n")
    assert (await web.add(tmp_path / "api.yaml"))["get_a"]["description"] == f"{read} (GET /a)"


@pytest.mark.parametrize("syntax", ["{%s}", "%s"], ids=["json", "yaml"])
@pytest.mark.parametrize(
    ("name", "sent"), [("a\ud83d", "a%EF%BF%BD"), ("a😀", "a%F0%9F%98%80")], ids=range(2)
)
async def test_a_name_written_in_escapes_is_sent_as_a_browser_would_send_it(web, syntax, name, sent):
    paths = json.dumps(getting({"name": name, "in": "query", "schema": TEXT}))
    text = syntax % f'"openapi": "3.0.3"{"," if "{" in syntax else ""}\n"paths": {paths}'
    tool = (await web.add(web.site.serve("/api", text, "text/plain")))["get"]
    request = await web.sent("get", **dict.fromkeys(tool["inputSchema"]["properties"], "1"))
    assert request.path == f"/things?{sent}=1"


async def test_a_server_that_drops_the_descriptions_path_is_pointed_out(web, tmp_path):
    description = {"swagger": "2.0", "basePath": "/v2", "paths": getting()}
    (tmp_path / "api.json").write_text(json.dumps(description))
    await web.add(tmp_path / "api.json", server=web.site.url)
    assert f"--server {web.site.url}/v2" in web.notes
    assert (await web.sent("get")).path == "/things"


SECRET = "ada:a-long-private-value"


@pytest.mark.parametrize(
    ("scheme", "header", "sent"),
    [
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, "X-Key", SECRET),
        ({"type": "apiKey", "in": "cookie", "name": "k"}, "Cookie", f"k={SECRET}"),
        ({"type": "apiKey", "in": "query", "name": "k"}, "", "/things?k=ada%3Aa-long-private-value"),
        ({"type": "http", "scheme": "Bearer"}, "Authorization", f"Bearer {SECRET}"),
        (
            {"type": "http", "scheme": "basic"},
            "Authorization",
            f"Basic {base64.b64encode(SECRET.encode()).decode()}",
        ),
        (
            {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
            "Authorization",
            "Bearer made-token",
        ),
    ],
)
async def test_a_credential_comes_from_the_vault_and_is_never_shown(web, scheme, header, sent):
    web.site.serve("/token", '{"access_token": "made-token"}', "application/json")
    web.site.serve("/things", "Who are you?", "text/plain", 401)
    declared = [{"name": scheme["name"], "in": scheme["in"]}] if "in" in scheme else []
    tools = await web.api(
        getting(*declared), security=[{"auth": []}], components={"securitySchemes": {"auth": scheme}}
    )
    assert tools["get"]["fields"] == {}
    web.runtime.vault.set("site.auth", SECRET, ["example.org"])
    assert (await web.sent("get")).headers.get(header) is None
    assert f"memagen vault set site.auth --host {web.site.host}" in web.result.output
    web.runtime.vault.set("site.auth", SECRET, [web.site.host])
    web.site.serve("/things", f"You sent {sent}", "text/plain")
    seen = await web.sent("get")
    assert (seen.headers[header] if header else seen.path) == sent
    assert sent not in web.result.output


async def test_an_error_gives_its_status_and_a_bounded_part_of_its_body(web):
    web.site.serve("/things", "No. " * 50_000, "text/plain", 503)
    await web.api(getting())
    result = await web.session("get", expect="error")
    assert result.output.startswith("HTTP 503") and "No." in result.output and len(result.output) < 2100
    assert result.outside
