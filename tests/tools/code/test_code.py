import os

import pytest

from memagen.runtime import Runtime
from memagen.tools.code import searching
from tests.support.calling import Calling, plant

SHOP = {
    "shop/prices.py": """\
RATE = 0.2


def tax(amount):
    return round(amount * RATE)


def forgotten(n):
    return forgotten(n - 1)
""",
    "shop/cart.py": """\
from shop.prices import tax as levy


class Cart:
    @property
    def total(self):
        return levy(self.net())  # not tax()

    def net(self):
        return 1

    def tax(self):
        return self.net()


class Fish:
    def net(self):
        return self.net
""",
    "main.py": """\
from shop import cart, prices


@app.route("/")
def index():
    return prices.tax(cart.Cart().total)
""",
}


@pytest.fixture(params=[pytest.param("ripgrep", marks=pytest.mark.needs("rg")), "without"])
def search(request, workspace):
    runtime = Runtime(environ=os.environ | ({} if request.param == "ripgrep" else {"PATH": ""}))
    calling = Calling(runtime, workspace)

    async def search(query, expect="ok", **arguments):
        return (await calling("code_search", expect, query=query, **arguments)).output.splitlines()

    yield search
    runtime.close()


async def test_search_passes_over_what_is_ignored_secret_binary_or_outside(search, workspace, tmp_path):
    hidden = ["build/a.py", ".env", "keys/server.pem", ".git/config", "src/x.log"]
    plant(workspace, dict.fromkeys([*hidden, "src/a.py"], "one\r\nneedle\r\n"))
    plant(workspace, {".gitignore": "build/\n*.log\n", "a.bin": b"needle\0\1\2"})
    plant(tmp_path, {"outside.txt": "needle"})
    (workspace / "link.txt").symlink_to(tmp_path / "outside.txt")
    os.mkfifo(workspace / "pipe")
    assert await search("needle") == await search("needle$", path="src") == ["src/a.py:2: needle"]
    assert await search("needle", glob="*.md") == ["No matches."]


async def test_a_query_is_text_or_a_pattern(search, workspace):
    lines = ["items[0] = f(", "a || b", "--force", "Def Total"]
    plant(workspace, {"a.txt": "\n".join(lines)})
    queries = {"items[0]": 1, "f(": 1, "a || b": 2, "--force": 3, r"def \w+": 4, "(?<=Def )T": 4}
    for query, number in queries.items():
        assert await search(query) == [f"a.txt:{number}: {lines[number - 1]}"]
    assert await search("DEF") == ["No matches."]


async def test_search_reads_other_encodings(search, workspace):
    plant(workspace, {f"{name}.txt": "un café".encode(name) for name in ("cp1252", "utf-16")})
    assert await search("café") == await search("un") == ["cp1252.txt:1: un café", "utf-16.txt:1: un café"]


async def test_many_matches_come_in_pages(search, workspace):
    plant(workspace, {"a.txt": "hit\n" * 250})
    assert "offset=200" in (await search("hit"))[-1]
    assert await search("hit", offset=200) == [f"a.txt:{n}: hit" for n in range(201, 251)]


async def test_a_runaway_pattern_is_stopped(search, workspace, monkeypatch):
    monkeypatch.setattr(searching, "_SECONDS", 0.5)
    plant(workspace, {"a.txt": "a" * 60 + "!"})
    assert "too long" in (await search("(?=a)(a+)+$", "error"))[0]


async def test_a_ripgrep_in_the_workspace_is_not_run(workspace):
    plant(workspace, {"bin/rg": f"#!/bin/sh\n: > {workspace}/ran\n"})
    (workspace / "bin/rg").chmod(0o755)
    runtime = Runtime(environ=os.environ | {"PATH": str(workspace / "bin")})
    assert "bin/rg:1" in (await Calling(runtime, workspace)("code_search", query="bin/sh")).output
    assert not (workspace / "ran").exists()
    runtime.close()


@pytest.mark.parametrize(
    ("name", "source", "outline"),
    [
        ("a.py", "class A:\n  @cache\n  def f(self):\n    x = 1\n", ["1-4: class A:", "  2-4: def f(self):"]),
        ("broken.py", "def f(:\n  pass\n", ["1-2: def f(:"]),
        (
            "a.tsx",
            "export class A {\n  f() {\n    const x = 1\n  }\n}\nconst G = () => <p/>\n",
            ["1-5: export class A {", "  2-4: f() {", "6-6: const G = () => <p/>"],
        ),
        ("a.go", "type T struct {\n}\nfunc F() {\n\tg(1)\n}\n", ["1-2: type T struct {", "3-5: func F() {"]),
        ("a.rs", "impl T {\n  pub fn f() {\n  }\n}\n", ["1-4: impl T {", "  2-3: pub fn f() {"]),
        ("a.c", "int main(void)\n{\n  if (x) {\n    return f(1);\n  }\n}\n", ["1-6: int main(void)"]),
        ("a.md", "# A\n```\n# no\n```\n## B\n", ["1-5: # A", "5-5: ## B"]),
    ],
)
async def test_an_outline_gives_each_definitions_lines(call, workspace, name, source, outline):
    plant(workspace, {name: source})
    assert (await call("code_outline", path=name)).output.splitlines() == outline


async def test_a_definition_comes_with_its_source(call, workspace):
    plant(workspace, SHOP)
    found = (await call("code_definition", symbol="Cart.net")).output
    assert found == "shop/cart.py:9-10: Cart.net\n    def net(self):\n        return 1\n"
    assert "RATE = 0.2" in (await call("code_definition", symbol="shop.prices.RATE")).output


async def test_callers_follow_imports_and_tell_namesakes_apart(call, workspace):
    plant(workspace, SHOP)

    async def callers(symbol):
        lines = (await call("code_callers", symbol=symbol)).output.splitlines()
        return [line.split(": ")[1] for line in lines]

    assert await callers("prices.tax") == ["in index", "in Cart.total"]
    assert await callers("Cart.net") == ["in Cart.total", "in Cart.tax"]
    assert await callers("round") == ["in tax"]
    assert "No call" in (await call("code_callers", symbol="Fish.net")).output


async def test_callees_say_where_they_are_defined(call, workspace):
    plant(workspace, SHOP)
    assert (await call("code_callees", symbol="Cart.total")).output.splitlines() == [
        "shop/cart.py:7: shop.prices.tax, defined at shop/prices.py:4",
        "shop/cart.py:7: self.net, defined at shop/cart.py:9",
    ]
    assert 'Did you mean "total"' in (await call("code_callees", "error", symbol="totl")).output


async def test_unused_definitions_are_those_that_nothing_names(call, workspace):
    plant(workspace, SHOP | {"broken.py": "def ("})
    assert (await call("code_unused")).output.splitlines() == [
        "shop/cart.py:16: Fish",
        "shop/prices.py:8: forgotten",
        "[Left out, for syntax errors: broken.py]",
    ]
