import re

import pytest

from memagen import Agent, tool
from memagen.catalog import Precedence, Source, Tool
from memagen.catalog.namespace import Catalog
from memagen.core.config.tools import ToolSettings
from tests.support.scripted import call


def source(origin, precedence, *names):
    return Source(origin, precedence, [Tool(name, "", {"type": "object"}, None) for name in names])


def catalog(*sources, **settings):
    return Catalog([lambda: sources], ToolSettings(**settings), pytest.fail)


def test_the_winner_keeps_the_bare_name_and_the_prefixed_form_always_works():
    merged = catalog(
        source("site", Precedence.WEB, "search"),
        source("zeta", Precedence.MCP, "search"),
        source("alpha", Precedence.MCP, "search"),
    )
    assert [(each.name, each.lost_to) for each in merged.entries] == [
        ("search", ""),
        ("zeta__search", "alpha"),
        ("site__search", "alpha"),
    ]
    assert merged.get("alpha__search") is merged.get("alpha:search") is merged.get("search")


def test_any_names_become_distinct_ones_that_providers_accept():
    names = ["a.b", "a/b", "a_b", "é", "x" * 100, "x" * 101, "zeta__one"]
    merged = catalog(
        source("alpha", Precedence.MCP, *names), source("zeta", Precedence.MCP, "one", "x" * 100)
    )
    given = [each.name for each in merged.entries]
    assert len(set(given)) == 9
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in given)
    assert [merged.get(name) for name in given] == merged.entries
    assert merged.get("zeta__one").source.origin == "zeta"


def test_tiers_and_effects_come_from_the_configuration():
    tools = source("git", Precedence.MCP, "log", "reset", "show")
    merged = catalog(tools, always=["log"], archived=["git__res*"], effects={"show": "read"})
    assert [(each.name, each.tier, each.effect) for each in merged.entries] == [
        ("log", "always", "write"),
        ("show", "summoned", "read"),
    ]


def test_an_archived_tool_is_neither_shown_nor_callable(memagen, home):
    (home / "config.toml").write_text('[tools]\narchived = ["fs_glob"]')
    assert "fs_glob" not in memagen("tools", "list", "--json").stdout
    assert memagen.call("fs.glob", {"pattern": "*"}, "--allow", "*", "--yes", status=3)["status"] == "denied"


async def test_an_opted_in_read_is_cached_after_the_gate(model, home, workspace, runtime):
    (home / "config.toml").write_text("[tools.cache]\nrate = 60")
    runs = []

    @tool(effect="read")
    def rate(of: str) -> int:
        """Look a rate up."""
        runs.append(of)
        return len(runs)

    model.says(call("rate", of="a"), call("rate", of="b"), call("rate", of="a"), "Done.")
    result = await Agent(tools=[rate], allow=["rate"], workspace=workspace).run("Rates")
    assert [each.output for each in result.calls] == ["1", "2", "1"]
    assert len(runtime.audit.since(0, 100, ["call"])) == 3
