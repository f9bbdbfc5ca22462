"""Rules, and the grants that store them."""

import shlex

import pytest

from memagen.core.errors import RefusedError, UsageError
from memagen.safety.calls import Need
from memagen.safety.grants import HOUR, Rate
from memagen.safety.patterns import names_host, url_matches
from memagen.safety.rules import Rule, parse_rule
from tests.support.toggles import loosen


@pytest.mark.parametrize(
    ("rule", "covered"),
    [
        *[
            (f"fs_write:{each}", True)
            for each in ("src/*", "src", "src/", "./src/a.py", "*.py", "src/**/*.py")
        ],
        *[(each, True) for each in ("*", "fs_*", "fs.write", "fs_write:{ws}/src/*", "fs_write:*/a.py")],
        *[(each, False) for each in ("fs_edit", "fs", "fs_write:sr", "fs_write:*.txt", "fs_write:a.py")],
    ],
)
async def test_a_file_rule_matches_relative_and_absolute_paths(desk, rule, covered):
    desk.allow(rule.format(ws=desk.workspace))
    assert await desk.writes("src/a.py") == covered


async def test_a_file_rule_is_matched_after_dots_and_links(desk):
    (desk.workspace / "notes").mkdir()
    (desk.workspace / "notes" / "up").symlink_to(desk.workspace)
    desk.allow("fs_write:notes/*")
    assert not await desk.writes("notes/../a.py")
    assert not await desk.writes("notes/up/a.py")


@pytest.mark.parametrize(
    ("pattern", "url", "matches"),
    [
        ("https://example.org/*", "https://EXAMPLE.org.:443/a?b=1", True),
        ("https://example.org", "https://example.org/a", True),
        ("example.org", "http://example.org:8080/", True),
        ("https://*.example.org/*", "https://a.b.example.org/", True),
        ("http://127.0.0.1:*", "http://127.0.0.1:8123/a", True),
        ("http://127.0.0.1:8123*", "http://127.0.0.1:8123/a", True),
        ("http://[::1]:81/*", "http://[::1]:81/", True),
        ("https://bücher.example/*", "https://xn--bcher-kva.example/", True),
        ("http*", "https://example.org/", True),
        ("https://strasse.example/*", "https://straße.example/", False),
        ("https://example.org/*", "http://example.org/", False),
        ("https://example.org/*", "https://example.org:8443/", False),
        ("https://example.org*", "https://example.org.other.test/", False),
        ("https://example.org*", "https://example.org@other.test/", False),
        ("https://*.example.org/*", "https://other.test/.example.org/", False),
        ("https://example.org/docs/*", "https://example.org/docs/%2e%2e/admin", False),
        ("https://example.org/*", "https://example.org:port/", False),
    ],
)
def test_a_url_is_matched_by_part(pattern, url, matches):
    assert url_matches(pattern, url) == matches


def test_only_a_pattern_that_holds_to_a_host_names_one():
    assert all(map(names_host, ["https://a.org/*", "*.a.org", "http://[::1]:81", "*@a.org", "localhost"]))
    assert not any(map(names_host, ["*", "https://*", "http*", "*/docs/*", "*.org", "*@*", "me@*"]))


@pytest.mark.parametrize("text", ["", ":x", "fs_write:", "rm -rf *", "https://example.org", "src/*"])
def test_a_rule_that_cannot_be_read_is_a_usage_error(text):
    with pytest.raises(UsageError, match="TOOL:PATTERN"):
        parse_rule(text)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("fs_write", {"path": "it's [1].txt", "content": ""}),
        ("shell_execute", {"command": "touch a && A=1 make test | tee 'b c'"}),
        ("shell_execute", {"command": "touch $(echo a)[1]"}),
        ("reach", {"url": "https://example.org:8443/a?b"}),
    ],
)
async def test_the_rule_that_a_denial_names_covers_the_call(desk, tool, arguments):
    message = (await desk.call(tool, **arguments)).output
    flags = shlex.split(message.partition("that takes ")[2].partition(", or `memagen")[0])
    desk.allow(*flags[1::2])
    assert await desk.runs(tool, **arguments)


@pytest.mark.parametrize("rule", ["clock", "time:clock", "time__*", "time:*"])
async def test_a_servers_tool_is_named_in_any_of_its_spellings(desk, rule):
    desk.add("clock", server="time")
    desk.add("other", server="timer")
    desk.allow(rule)
    assert [await desk.runs("clock"), await desk.runs("other")] == [True, False]


async def test_a_grant_can_be_bound_to_all_of_one_server(desk):
    desk.add("clock", server="time")
    desk.add("other", server="timer")
    desk.runtime.grants.add(Rule(identity="mcp/time/*"))
    assert [await desk.runs("clock"), await desk.runs("other")] == [True, False]


async def test_a_grant_ends_with_its_uses_and_with_its_time(desk):
    desk.runtime.grants.add(parse_rule("fs_write:a*"), uses=2)
    desk.runtime.grants.add(parse_rule("fs_write:b*"), lasts=60)
    assert [await desk.writes("a") for _ in range(3)] == [True, True, False]
    assert await desk.writes("b")
    desk.now += 60
    assert not await desk.writes("b")


@pytest.mark.parametrize(
    ("limit", "state"),
    [
        ({"uses": 1}, "used up"),
        ({"lasts": 60}, "expired"),
        ({"rate": Rate(1, HOUR)}, "at its limit of 1 in 1h"),
    ],
)
async def test_a_denial_and_a_prompt_name_the_grant_that_ran_out(desk, limit, state):
    grant = desk.runtime.grants.add(parse_rule("fs_write:a*"), **limit)
    assert await desk.writes("a")
    desk.now += 60
    said = f"Grant {grant.id} (fs_write:a*) is {state}."
    assert said in (await desk.call("fs_write", path="a", content="")).output
    assert grant.id not in (await desk.call("fs_write", path="b", content="")).output
    person = desk.person("no")
    await desk.writes("a")
    assert person.asked[0].reasons == (said,)


async def test_a_counted_grant_is_spared_when_something_free_covers_the_call(desk):
    counted = desk.runtime.grants.add(Rule("fs_write"), uses=1)
    desk.runtime.grants.add(Rule("fs_*"))
    assert await desk.writes()
    assert desk.runtime.grants.get(counted.id).uses_left == 1


async def test_a_rate_is_a_sliding_window(desk):
    desk.runtime.grants.add(Rule("fs_write"), rate=Rate(2, HOUR))
    seen = []
    for wait in (0, 1800, 1799, 1, 0):
        desk.now += wait
        seen.append(await desk.writes())
    assert seen == [True, True, False, True, False]


async def test_typed_constraints_bound_a_grant(desk):
    desk.add("press", needs=lambda given: [Need("ui_input", given["app"], label=given["label"])])
    add = desk.runtime.grants.add
    add(Rule(kind="file_write", max_bytes=4))
    add(Rule(kind="http_request", methods=("POST",), max_bytes=4))
    add(Rule(kind="ui_input", targets=("editor",), labels=("Save*",)))
    assert [await desk.writes(content=text) for text in ("four", "five!")] == [True, False]
    requests = [{"method": "POST", "body": "four"}, {"method": "POST", "body": "five!"}, {"method": "PUT"}]
    assert [await desk.runs("reach", url="https://a.org/", **each) for each in requests] == [
        True,
        False,
        False,
    ]
    presses = [("Editor", "save as"), ("Editor", "Quit"), ("Bank", "Save")]
    assert [await desk.runs("press", app=a, label=b) for a, b in presses] == [True, False, False]


async def test_a_grant_without_the_network_covers_no_command_that_has_it(desk):
    loosen(desk.runtime, "net.allow_outbound")
    desk.runtime.grants.add(Rule(kind="shell", network=False))
    assert [await desk.shell("touch a", network=wanted) for wanted in (False, True)] == [True, False]


async def test_a_narrowed_grant_draws_on_its_parent_and_ends_with_it(desk):
    grants = desk.runtime.grants
    parent = grants.add(Rule("fs_*", targets=("src/*",), max_bytes=4), uses=5)
    child = grants.add(parse_rule("fs_write:src/*.py"), parent=parent.id, uses=2)
    grandchild = grants.add(parse_rule("fs_write:src/a.py"), parent=child.id)
    assert not await desk.writes("src/a.py", "over the parent's size")
    assert await desk.writes("src/a.py")
    assert [grants.get(each.id).uses_left for each in (parent, child)] == [4, 1]
    assert any(row.kind == "call" for row in desk.runtime.audit.walk(parent.id).uses)
    assert grants.revoke(parent.id) == [parent.id, child.id, grandchild.id]
    assert grants.revoke(parent.id) == []
    assert not await desk.writes("src/a.py")
    with pytest.raises(UsageError, match="revoked"):
        grants.add(parent.rule, parent=parent.id)


@pytest.mark.parametrize(
    ("rule", "limits", "part"),
    [
        ("*:src/*", {}, "tool"),
        ("fs_write", {}, "pattern"),
        ("fs_write:docs/*", {}, "pattern"),
        ("fs_write:src/a", {"uses": 4}, "uses"),
        ("fs_write:src/a", {"lasts": 61}, "expiry"),
    ],
)
async def test_narrowing_cannot_widen(desk, rule, limits, part):
    parent = desk.runtime.grants.add(parse_rule("fs_write:src/*"), uses=3, lasts=60)
    with pytest.raises(UsageError, match=f"in its {part}"):
        desk.runtime.grants.add(parse_rule(rule), parent=parent.id, **limits)


async def test_only_its_owner_revokes_a_grant(desk):
    grant = desk.runtime.grants.add(Rule("fs_write"))
    with pytest.raises(RefusedError):
        desk.runtime.grants.revoke(grant.id, actor="token:editor")
    assert await desk.writes()


async def test_grants_of_a_scope_hold_in_each_session_of_that_scope(desk):
    desk.runtime.grants.add(Rule("fs_write"), session="nightly@1")
    assert not await desk.writes()
    desk.be(scope="nightly@1")
    assert await desk.writes()
