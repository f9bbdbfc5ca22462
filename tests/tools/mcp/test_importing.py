"""Each product's file means here what it meant there."""

import json

import pytest

from memagen.core.errors import UsageError
from memagen.tools.mcp.definition import Definition
from memagen.tools.mcp.importing import read_servers
from memagen.tools.mcp.sealing import seal

FILES = {
    "claude_desktop_config.json": (
        '{"mcpServers": {"s": {"command": "notes", "args": ["${LITERAL}", 8], "env": {"MODE": "ro"}}}}',
        {"command": ("notes", "${LITERAL}", "8"), "env": {"MODE": "ro"}},
    ),
    ".mcp.json": (
        """{"mcpServers": {"s": {"type": "streamable-http", "url": "${WIKI:-https://wiki.example}/$mcp",
        "headers": {"Authorization": "Bearer ${T}"}, "timeout": 90000,
        "oauth": {"clientId": "me", "callbackPort": 8080, "scopes": "a b"}}}}""",
        {
            "transport": "http",
            "url": "{{env:WIKI:-https://wiki.example}}/$mcp",
            "headers": {"Authorization": "Bearer {{env:T}}"},
            "timeout": 90,
            "oauth": {"client_id": "me", "port": "8080", "scope": "a b"},
        },
    ),
    ".cursor/mcp.json": (
        """{"mcpServers": {"s": {"url": "https://wiki.example/${env:P}${/}x",
        "auth": {"CLIENT_ID": "me", "scopes": ["a", "b"]}}}}""",
        {"url": "https://wiki.example/{{env:P}}/x", "oauth": {"client_id": "me", "scope": "a b"}},
    ),
    ".vscode/mcp.json": (
        """// Servers, "quoted
        {"inputs": [{"type": "promptString", "id": "key", "password": true}], /* a, } */
         "servers": {"s": {"command": "notes", "args": ["http://a/*b*/,]", "${userHome}",],
         "env": {"KEY": "${input:key}", "N": 1.10, "GONE": null}}}, // allowed
        }""",
        {
            "command": ("notes", "http://a/*b*/,]", "/home/zoë"),
            "env": {"KEY": "{{secret:mcp/s/key}}", "N": "1.10"},
        },
    ),
    "config.toml": (
        """[mcp_servers.s]  # The wiki
        url = "https://wiki.example/$A"
        bearer_token_env_var = "T"
        http_headers = {A = "${B}"}
        env_http_headers = {C = "D"}
        startup_timeout_sec = 5
        tool_timeout_sec = 7.5
        enabled_tools = ["a", "b"]
        disabled_tools = ["b"]""",
        {
            "url": "https://wiki.example/$A",
            "headers": {"A": "${B}", "C": "{{env:D}}", "Authorization": "Bearer {{env:T}}"},
            "start_timeout": 5,
            "timeout": 7.5,
            "only": ("a", "b"),
            "without": ("b",),
        },
    ),
    ".gemini/settings.json": (
        """{"mcp": {"allowed": ["s"]}, "mcpServers": {"s": {"command": "notes", "args": ["$A", "%ABC%"],
        "env": {"B": "$B", "C": "%CCC%", "D": "${D:-d}"}, "cwd": "sub", "timeout": 20000}}}""",
        {
            "command": ("notes", "{{env:A}}", "%ABC%"),
            "env": {"B": "{{env:B:-}}", "C": "{{env:CCC:-}}", "D": "{{env:D:-d}}"},
            "cwd": "sub",
            "timeout": 20,
        },
    ),
    "config.yaml": (
        "extensions:\n  s: {type: stdio, enabled: true, cmd: notes, args: [$A, 0123], envs: {A: off},\n"
        "      env_keys: [K], timeout: 120, available_tools: []}",
        {
            "command": ("notes", "$A", "0123"),
            "env": {"K": "{{env:K}}", "A": "off"},
            "timeout": 120,
            "only": ("*",),
        },
    ),
    "goose": (
        "extensions:\n  s: {type: streamable_http, uri: 'https://$A/${K}/$B', envs: {A: a}, env_keys: [K]}",
        {"transport": "http", "url": "https://a/{{env:K}}/$B"},
    ),
    "opencode.jsonc": (
        """```json\n{"mcp": {"s": {"type": "local", "command": ["notes", "$A"], "timeout": 9000,
        "environment": {"KEY": "{env:K}"},},},}\n```""",
        {"command": ("notes", "$A"), "env": {"KEY": "{{env:K:-}}"}, "start_timeout": 9, "timeout": 60},
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
        return read_servers(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", FILES)
def test_each_products_file_is_read(read, name, encoding, monkeypatch):
    monkeypatch.setenv("HOME", "/home/zoë")
    content, expected = FILES[name]
    (definition,) = read(name, content.replace("\n", "\r\n"), encoding).definitions
    assert {key: getattr(definition, key) for key in expected} == expected


def test_files_that_an_entry_names_are_read(read, tmp_path):
    (tmp_path / ".env").write_text("# Keys\nexport A=1 # one\nB='two # 2'\nC=three\nE=\n")
    (tmp_path / "key").write_text("from a file\n")
    entry = {"command": "x", "envFile": "${workspaceFolder}/.env", "env": {"C": "3"}}
    (cursor,) = read(".cursor/mcp.json", {"mcpServers": {"s": entry}}).definitions
    assert (cursor.env, cursor.added_in) == ({"A": "1", "B": "two # 2", "C": "3", "E": ""}, str(tmp_path))
    entry = {"type": "remote", "url": "https://a.example", "headers": {"K": "{file:key}"}, "oauth": False}
    assert read("opencode.json", {"mcp": {"s": entry}}).definitions[0].headers == {"K": "from a file"}


def test_this_projects_entry_wins_and_other_projects_are_named(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    projects = {str(tmp_path): {"mcpServers": {"s": {"command": "own"}}}}
    projects["/elsewhere"] = {"mcpServers": {"t": {"command": "x"}}}
    found = read(".claude.json", {"projects": projects, "mcpServers": {"s": {"command": "general"}}})
    assert [each.command for each in found.definitions] == [("own",)]
    assert "/elsewhere" in dict(found.skipped)["t"]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"command": "x", "enabled": False}, "disabled"),
        ({"command": "x", "disabled": True}, "disabled"),
        ({"type": "builtin"}, "builtin"),
        ({"type": "ws", "url": "wss://a.example"}, '"ws"'),
        ({"url": "unix:///a.sock"}, "http or https"),
        ({"command": "x", "url": "https://a.example"}, "both"),
        ({"command": "x", "args": "-y"}, "args is not a list"),
        ({"command": "x", "env": {"A": {}}}, "not text"),
        ({"command": "${command:pick}"}, "command:pick"),
        ({"command": "x", "envFile": "absent"}, "absent"),
        ({}, "no command"),
        ("text", "not an object"),
    ],
)
def test_an_entry_that_cannot_be_used_is_skipped_with_the_reason(read, entry, reason):
    found = read("mcp.json", {"mcpServers": {"bad": entry, "My Café": {"command": "npx -y 'a b'"}}})
    assert reason in dict(found.skipped)["bad"]
    assert [(each.name, each.command) for each in found.definitions] == [("My-Cafe", ("npx", "-y", "a b"))]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '/* one\ntwo */ {\n"mcpServers" {}}', "line 3"),
        ("a.toml", "[mcp_servers", "not valid TOML"),
        ("a.yaml", "a: b\nc: d: e", "line 2"),
        ("a.json", "[]", "no settings"),
        ("a.json", "", "no MCP servers"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(read, name, content, message):
    with pytest.raises(UsageError, match=message):
        read(name, content)


SECRET, TOKEN = "s3cret-value", "ghp_" + "a1" * 18


@pytest.mark.parametrize(
    ("settings", "secret"),
    [
        ({"env": {"NOTES_KEY": SECRET}}, SECRET),
        ({"command": ("docker", "-e", "A_TOKEN", "image"), "env": {"A_TOKEN": SECRET}}, SECRET),
        ({"command": ("x", SECRET), "env": {"A_TOKEN": SECRET}}, SECRET),
        ({"command": ("x", "postgresql://postgres:postgres@db/app")}, "postgres:postgres"),
        ({"env": {"PGPASSWORD": SECRET}}, SECRET),
        ({"env": {"AWS_SECRET_ACCESS_KEY": SECRET}}, SECRET),
        ({"env": {"ANYTHING": TOKEN}}, TOKEN),
        ({"env": {"HEADERS": json.dumps({"Authorization": f"Bearer {SECRET}", "V": "1"})}}, SECRET),
        ({"env": {"DB": f"Server=a;Password={SECRET};Port=1"}}, SECRET),
        ({"command": ("x", f"postgresql://me:{SECRET}@db/app")}, SECRET),
        ({"command": ("x", "--api-key", SECRET, "--quiet")}, SECRET),
        ({"command": ("x", f"--token={SECRET}")}, SECRET),
        ({"command": ("docker", "-e", f"API_TOKEN={SECRET}", "-e", "OTHER_TOKEN", "an/image")}, SECRET),
        ({"command": ("x", "--header", f"X-Api-Key: {SECRET}")}, SECRET),
        ({"url": f"https://a.example/mcp?apiKey={SECRET}&v=2000"}, SECRET),
        ({"headers": {"Authorization": f"Bearer {SECRET}"}}, SECRET),
    ],
)
def test_a_literal_secret_moves_into_the_vault_and_comes_back(runtime, settings, secret):
    definition = Definition("s", **settings)
    sealed, entries = seal(definition)
    assert list(entries.values()) == [secret]
    assert secret not in str(sealed)
    runtime.vault.set(*entries.popitem())
    assert sealed.filled({}, runtime.vault) == definition


def test_ordinary_values_stay_out_of_the_vault():
    env = {"MODE": "read-only", "MAX_TOKENS": "4096", "AUTH_URL": "https://a.example", "USE_AUTH": "true"}
    env |= {"GOOGLE_APPLICATION_CREDENTIALS": "/a/key.json", "KEY": "{{env:K}}", "AUTHOR": "Ada Lovelace"}
    definition = Definition("s", command=("auth-server", "start", "--token-file", "tokens.txt"), env=env)
    assert seal(definition) == (definition, {})


@pytest.mark.parametrize(("environ", "value"), [({}, "${V}/a"), ({"V": ""}, "/a"), ({"V": "v"}, "v/a")])
def test_claude_code_passes_an_unset_variable_on_as_it_was_written(tmp_path, runtime, environ, value):
    (file := tmp_path / ".mcp.json").write_text(
        '{"mcpServers": {"s": {"command": "s", "env": {"A": "${V}/a"}}}}'
    )
    [definition] = read_servers(file).definitions
    assert definition.filled(environ, runtime.vault).env == {"A": value}


def test_the_gateway_is_not_imported_into_itself(tmp_path):
    entry = {"command": "/opt/bin/memagen", "args": ["mcp", "serve"]}
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"memagen": entry}}))
    assert read_servers(file).skipped == [("memagen", "It is Memagen's own gateway.")]
