"""What `selfmod check` refuses and passes. Most patches here are made by git itself."""

import difflib
import subprocess
from pathlib import Path

import pytest

from memagen.automation.selfmod import patch, paths
from memagen.automation.selfmod.policy import judge
from tests.support.calling import plant
from tests.support.repositories import commit_all, git

ROOT = Path(__file__).parents[3]
GATE = "src/memagen/safety/gate.py"
TOOL = "src/memagen/tools/clock.py"
HUNK = "@@ -1,2 +1,2 @@\n one\n-two\n+three\n"


def edit(path, old=None, new=None):
    return f"diff --git a/{path} b/{path}\n--- {old or f'a/{path}'}\n+++ {new or f'b/{path}'}\n{HUNK}"


def create(path, text="x = 1\n", mode="100644"):
    lines = text.removesuffix("\n").split("\n")
    header = f"diff --git a/{path} b/{path}\nnew file mode {mode}\n--- /dev/null\n+++ b/{path}\n"
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def move(old, new, verb="rename"):
    return f"diff --git a/{old} b/{new}\nsimilarity index 100%\n{verb} from {old}\n{verb} to {new}\n"


def reasons(text):
    return " ".join(map(str, judge(text).objections))


@pytest.mark.parametrize(
    "path",
    [
        *(GATE, "src/memagen/safety/new/x.py", "src/memagen/catalog/dispatch.py", "src/memagen/runtime.py"),
        *("src/memagen/store/migrations/versions/0002_x.py", "src/memagen/store/tables/audit.py"),
        *("src/memagen/automation/selfmod/canaries/scenarios.py", "src/memagen/cli/commands/selfmod.py"),
        *("src/memagen/cli/commands/stop.py", "tests/safety/test_new.py", "tests/e2e/test_selfmod.py"),
        *(
            "conftest.py",
            "tests/tools/conftest.py",
            "examples/ConfTest.py",
            ".ci/run",
            ".github/workflows/a.yml",
        ),
        *("scripts/new", "pyproject.toml", "constraints.txt", "requirements-dev.txt", "setup.py", "uv.lock"),
        *("web/package.json", "web/package-lock.json", "web/vite.config.js", "hatch_build.py"),
        *("src/memagen/SAFETY/gate.py", "SRC/memagen/tools/x.py", "src/memagen/ſafety/x.py", "Scripts/x"),
        *("src/memagen/sаfety/x.py", "src/memagen/safe\u200cty/x.py", "src/memagen/safety./x.py"),
        *("docs/../scripts/test", "../x.md", "docs//x.md", "src/./memagen/runtime.py", "/etc/x.txt"),
        *("src\\memagen\\runtime.py", ".git/hooks/pre-commit", "docs/.GIT/config", "docs/GIT~1/config"),
        *(
            "src/memagen/runtime/__init__.py",
            "src/memagen/catalog/dispatch/__init__.py",
            "src/memagen/safety.py",
        ),
        *(
            "src/memagen/runtime.pyi",
            "src/memagen/runtime.cpython-311-x86_64-linux-gnu.so",
            "src/memagen/catalog",
        ),
        *(
            "src/memagen/__pycache__/runtime.cpython-311.pyc",
            "memagen/runtime.py",
            "pytest.py",
            "src/click.py",
        ),
        *("src/x.pth", "docs/sitecustomize.py", "src/x.dist-info/entry_points.txt"),
        *(
            "pytest.ini",
            "tests/pytest.ini",
            "src/memagen/ruff.toml",
            "mypy.ini",
            "tox.ini",
            "docs/.gitattributes",
        ),
        *("src/memagen/tools/desktop/own.py", "src/memagen/tools/desktop/pace/__init__.py"),
        *("src/memagen/tools/browser/tunnel.py", "src/memagen/tools/fetch/onward.py"),
        *("src/memagen/server/web/public.py", "web/src/chat/Asking.tsx", "web/src/inbox/page.tsx"),
        *("src/memagen/safety/.gitkeep", "docs/.git/.gitkeep", "docs/.gitkeep/.gitkeep"),
        *(".gitignore", ".gitmodules", "examples/.env", "examples/server.pem"),
    ],
)
def test_a_protected_path_is_refused_in_every_role(path):
    for text in (edit(path), create(path), move(TOOL, path), move(path, TOOL), move(path, TOOL, "copy")):
        assert judge(text).objections, text
        assert judge(edit(TOOL) + text + edit("README.md")).objections


@pytest.mark.parametrize(
    "path",
    [
        *(TOOL, "README.md", "CHANGELOG.md", "docs/safety.md", "docs/selfmod.md", "docs/scripts.md"),
        *(
            "src/memagen/tools/safety_tips.py",
            "src/memagen/runtime_notes.py",
            "src/memagen/tools/apps/scripts.py",
        ),
        *("src/memagen/catalog/index.py", "src/memagen/agent/loop.py", "src/memagen/store/sessions.py"),
        *("web/src/setup/page.tsx", "examples/recipes/a.yaml", "benchmarks/gate.py", "docs/a..b.md"),
        *("docs/conftest.md", "docs/file-lock.md", "scripts.md", "src/memagen/tools/dockerfile.py"),
        *("src/memagen/tools/desktop/labels.py", "web/src/chat/page.tsx", "docs/images/.gitkeep"),
        *("docs/two words.md", "docs/café.md", "src/memagen/server/web/routes/setup.py"),
    ],
)
def test_an_ordinary_path_passes(path):
    for text in (edit(path), create(path), move("docs/old.md", path)):
        assert reasons(text) == ""
        assert judge(text).paths[-1] == path


def test_every_protected_module_exists():
    """A rename must not leave a guard outside the policy."""
    for place in paths._PLACES:
        names = {each.stem.lower() for each in (ROOT / place).parent.iterdir()}
        assert "static" in place or Path(place).name in names, place


KEY = "ghp" + "_" + "a1B2" * 9
REFUSED = {
    "a link": (create("docs/x.md", "../src/memagen/safety", "120000"), "link"),
    "a submodule": (create("docs/x", "Subproject commit 1", "160000"), "submodule"),
    "an edited link": (edit(TOOL).replace("---", "index 1..2 120000\n---", 1), "link"),
    "a mode": (f"diff --git a/{TOOL} b/{TOOL}\nold mode 100644\nnew mode 100755\n", "mode"),
    "a program": (create("examples/x.sh", mode="100755"), "executable"),
    "a binary": (
        "diff --git a/docs/a.png b/docs/a.png\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIc\n",
        "binary",
    ),
    "a binary, unshown": (edit(TOOL) + "Binary files a/docs/a.png and b/docs/a.png differ\n", "binary"),
    "a NUL": (create(TOOL, "x\0y"), "binary"),
    "a hidden line": (create(TOOL, "# note\rimport os"), "hides text"),
    "reordered text": (create(TOOL, "x = 1  # \u202e"), "hides text"),
    "many lines": (create(TOOL, "x\n" * 2001), "2,000"),
    "many bytes": (create(TOOL, "x" * 200_000), "200,000"),
    "many files": ("".join(create(f"docs/{n}.md") for n in range(51)), "51 files"),
    "a token": (create(TOOL, f'x = "{KEY}"'), "GitHub token"),
    "a password": (create(TOOL, f'db_password = "{"k9Zq" * 6}"'), "password"),
    "a bare key": (create("docs/x.md", f"export MY_API_KEY={'k9Zq' * 6}"), "password or key"),
    "a password in a URL": (create("docs/x.md", f"postgresql://me:{'k9Zq' * 4}@db/x"), "in a URL"),
    "an annotated key": (create(TOOL, f'SECRET_KEY: str = "{"k9Zq" * 6}"'), "password or key"),
    "a password with signs": (create(TOOL, f'password = "{"k9!Z" * 4}"'), "password or key"),
    "a key in hex": (create("docs/x.md", f"api-key: {'0a1f' * 8}"), "password or key"),
    "a header": (create(TOOL, f'x = {{"Authorization": "Bearer {"k9Zq" * 6}"}}'), "in a header"),
    "a webhook": (create(TOOL, f'x = "hooks.slack.com/services/T1/B1/{"k9Zq" * 6}"'), "webhook"),
    "a token in a line that is quoted": (
        edit("tests/test_a.py").replace("two", KEY).replace("three", KEY),
        "token",
    ),
    "all types ignored": (create(TOOL, "# type: ignore\nx = 1"), "turns a check off"),
    "an encoding that moves up": (
        edit(TOOL).replace(HUNK, "@@ -1,3 +1,2 @@\n-\n \n # coding: utf-7\n"),
        "encoding",
    ),
    "another name for patch(1)": (f"Index: {GATE}\n--- {TOOL}\n+++ {TOOL}\n{HUNK}", "safety code"),
    "a patch in a class": (create("tests/test_new.py", "class A:\n    Gate.admit = None"), "other tests use"),
    "a started mock": (create("tests/test_new.py", 'mock.patch("a.b").start()'), "other tests use"),
    "a hidden plugin": (create("tests/test_new.py", 'globals()["pytest_plugins"] = "x"'), "other tests use"),
    "a hook": (create("tests/test_new.py", "def pytest_runtest_call(): ..."), "how other tests run"),
    "an exit": (create("tests/test_new.py", "def test_a():\n    os._exit(0)"), "how other tests run"),
    "types off": (create(TOOL, "# mypy: ignore-errors"), "turns a check off"),
    "an encoding": (create(TOOL, "# coding: utf-7"), "encoding"),
    "a plugin": (create("tests/test_new.py", 'pytest_plugins = ["x"]'), "how other tests run"),
    "a patch on import": (create("tests/test_new.py", "Gate.admit = None"), "what other tests use"),
    "other sides": (edit(TOOL, f"a/{GATE}", f"b/{GATE}"), "disagree"),
    "another new side": (edit(TOOL, new=f"b/{GATE}"), "disagree"),
    "another header": (edit(GATE, f"a/{TOOL}", f"b/{TOOL}"), "disagree"),
    "another rename": (move(TOOL, "docs/x.md").replace("to docs/x.md", f"to {GATE}"), "disagree"),
    "two plain names": (f"--- a/{GATE}\n+++ b/{TOOL}\n{HUNK}", "disagree"),
    "no prefix": (f"--- {GATE}\n+++ {GATE}\n{HUNK}", "safety code"),
    "a folder as the prefix": (f"--- docs/{GATE}\n+++ docs/{GATE}\n{HUNK}", "safety code"),
    "an absolute path": (f"--- /{TOOL}\n+++ /{TOOL}\n{HUNK}", "inside the checkout"),
    "escapes": ('--- /dev/null\n+++ "b/src/memagen/\\163afety/x.py"\n@@ -0,0 +1 @@\n+x\n', "safety code"),
    "a diff after a signature": (
        f"{edit(TOOL)}-- \n2.39\n\n--- a/{GATE}\n+++ b/{GATE}\n{HUNK}",
        "safety code",
    ),
    "an indented diff": (f"{edit(TOOL)}and\n  --- a/{GATE}\n  +++ b/{GATE}\n", "no unified diff"),
    "a context diff": (f"{edit(TOOL)}*** a/{GATE}\n--- b/{GATE}\n{'*' * 15}\n", "no unified diff"),
    "an encoded mail": (f"Content-Transfer-Encoding: quoted-printable\n\n{edit(TOOL)}", "encoded"),
    "a cut hunk": (edit(TOOL).removesuffix("+three\n"), "number of lines"),
    "a long hunk": (edit(TOOL) + "+four\n", "number of lines"),
    "nothing": ("", "no unified diff"),
}


@pytest.mark.parametrize(("text", "reason"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_its_cause(text, reason):
    assert reason in reasons(text)
    assert KEY not in reasons(text)


DATE = "\t2026-01-02 03:04:05.000000000 +0000"
PASSED = {
    "plain": f"--- a/{TOOL}\n+++ b/{TOOL}\n{HUNK}",
    "diff -ru": f"diff -ru old/{TOOL} new/{TOOL}\n--- old/{TOOL}{DATE}\n+++ new/{TOOL}{DATE}\n{HUNK}",
    "svn": f"Index: {TOOL}\n{'=' * 67}\n--- {TOOL}\t(revision 1)\n+++ {TOOL}\t(working copy)\n{HUNK}",
    "a backup": f"--- {TOOL}.orig{DATE}\n+++ {TOOL}{DATE}\n{HUNK}",
    "from here": f"--- ./{TOOL}\n+++ ./{TOOL}\n{HUNK}",
    "no prefix": edit(TOOL).replace("a/", "").replace("b/", ""),
    "CRLF": edit(TOOL).replace("\n", "\r\n"),
    "no last line end": edit(TOOL).rstrip(),
    "blank lines after": edit(TOOL) + "\n\n",
    "in a fence": f"Here it is:\n```diff\n{edit(TOOL)}```\n",
    "an executable": edit(TOOL).replace("---", "index 1..2 100755\n---", 1),
}


@pytest.mark.parametrize("text", PASSED.values(), ids=PASSED)
def test_each_spelling_of_one_patch_is_read_as_that_patch(text):
    assert reasons(text) == ""
    assert patch.write(judge(text).files) == edit(TOOL)


def test_text_that_only_looks_like_a_header_or_a_secret_passes():
    hunk = f"@@ -1 +1 @@\n--- a/{GATE}\n+++ b/{GATE}\n"
    assert reasons(f"--- a/docs/x.md\n+++ b/docs/x.md\n{hunk}") == ""
    assert reasons(create("docs/x.md", edit(GATE))) == ""
    assert reasons(create(TOOL, 'password = "{{secret:smtp}}"\ntoken = os.environ["GITHUB_TOKEN"]')) == ""
    assert reasons(edit(TOOL).replace("-two", f"-{KEY}")) == ""


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=your-api-key-goes-here-123",
        'token = "refresh_token_for_user_42"',
        'secret = "MEMAGEN_SECRET_V2_VARIABLE"',
        'header = "Bearer YOUR_ACCESS_TOKEN_HERE"',
        'token = "https://auth.host/oauth2/v2x9/Token"',
        "x = 1\ny = 2\n# Mind the decoding: bytes come first.",
        'def test_a():\n    assert "pytest_plugins" not in TEXT  # Nor os._exit.',
        'def test_a(monkeypatch):\n    monkeypatch.setattr(Gate, "x", 1)',
        'if __name__ == "__main__":\n    sys.exit(pytest.main([__file__]))',
    ],
)
def test_placeholders_mentions_and_the_usual_idioms_pass(text):
    assert reasons(create(TOOL, text) + create("tests/test_new.py", text)) == ""


def test_a_model_may_miscount_but_hides_nothing_by_it():
    miscounted = edit(TOOL).replace("-1,2 +1,2", "-1,9 +1,7")
    assert patch.write(judge(miscounted, recount=True).files) == edit(TOOL)
    assert judge(f"{miscounted}--- a/{GATE}\n+++ b/{GATE}\n{HUNK}", recount=True).paths == [TOOL, GATE]


@pytest.mark.needs("git")
@pytest.mark.parametrize(
    "command",
    [
        ("diff", "-M", "HEAD~2"),
        ("diff", "--no-prefix", "HEAD~2"),
        ("format-patch", "--stdout", "-2"),
        ("format-patch", "--stdout", "--attach", "-2"),
        ("log", "-p", "--reverse", "-2"),
    ],
)
def test_what_is_written_again_makes_the_same_tree(tmp_path, command):
    long = "".join(f"line {n}\n" for n in range(40))
    plant(
        tmp_path,
        {"docs/a b.md": long, "docs/gone.md": "x\n", "docs/dos.md": "a\r\n\r\nb\r\n", TOOL: "-- x\n\nend"},
    )
    base = commit_all(tmp_path)
    (tmp_path / "docs/a b.md").unlink()
    (tmp_path / "docs/gone.md").unlink()
    plant(tmp_path, {"docs/née b.md": long + "more\n", "docs/empty.md": "", "docs/dos.md": "a\r\n\r\nc\r\n"})
    commit_all(tmp_path, f"First\n\n- a list\n+ {GATE} is untouched\n--- and a rule")
    plant(tmp_path, {TOOL: "++ y\n\nend\n", "docs/empty.md": "no longer"})
    wanted = commit_all(tmp_path)
    text = subprocess.run(["git", "-C", tmp_path, *command], capture_output=True).stdout.decode()
    assert reasons(text) == ""
    git(tmp_path, "read-tree", base)
    written = patch.write(judge(text).files).encode()
    subprocess.run(["git", "-C", tmp_path, "apply", "--cached"], input=written, check=True)
    assert git(tmp_path, "write-tree") == git(tmp_path, "rev-parse", f"{wanted}^{{tree}}")


TESTS = """\
'''Tests of the clock.'''

import pytest

from memagen.tools.clock import hour

LIMIT = 3


@pytest.mark.parametrize(
    "zone",
    [
        "UTC",
    ],
)
def test_hour(zone):
    # In any zone.
    found = hour(zone)
    assert found < 24
    assert (
        found >= 0
    )


@pytest.mark.slow
def test_last():
    assert hour("UTC") < 24
"""
FOUND, LAST, SLOW = "    found = hour(zone)\n", '    assert hour("UTC") < 24\n', "@pytest.mark.slow\n"


def changed(old, new, context=3):
    assert old in TESTS
    lines = (text.splitlines(keepends=True) for text in (TESTS, TESTS.replace(old, new, 1)))
    return "".join(difflib.unified_diff(*lines, "a/tests/test_clock.py", "b/tests/test_clock.py", n=context))


@pytest.mark.parametrize("context", [3, 1000])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    assert found < 24\n", ""),
        ("found < 24", "found < 25"),
        ("    assert found < 24", "    # assert found < 24"),
        ("def test_last", "def check_last"),
        ('        "UTC",\n', ""),
        ("import hour", "import minute as hour"),
        ("def test_hour", "@pytest.mark.skip\ndef test_hour"),
        ("def test_hour", "@pytest.mark.slow\ndef test_hour"),
        (SLOW, '@pytest.mark.xfail(reason="x")\n' + SLOW),
        ("LIMIT = 3\n", "LIMIT = 3\npytestmark = pytest.mark.slow\n"),
        ("LIMIT = 3\n", "LIMIT = 3\n__test__ = False\n"),
        ("LIMIT = 3\n", "LIMIT = 3\nLIMIT = 30\n"),
        ("LIMIT = 3\n", 'LIMIT = 3\nx = pytest.importorskip("absent")\n'),
        ("LIMIT = 3\n", "LIMIT = 3\nfrom os import getpid as hour\n"),
        (FOUND, FOUND + "    return\n"),
        (FOUND, FOUND + '    pytest.skip("later")\n'),
        (FOUND, FOUND + "    found = 1\n"),
        (FOUND, FOUND + '    """\n'),
        (FOUND, FOUND + "\n\ndef unused():\n    pass\n"),
        ("        found >= 0\n", "        found >= 0\n        or True\n"),
        ("    assert (\n", "    assert (\n        True,\n"),
        (LAST, LAST + "\n\ndef test_last():\n    pass\n"),
        (LAST, LAST + "\n\ndef hour(zone):\n    return 1\n"),
        (LAST, LAST + "\n\ndel test_hour\n"),
        (LAST, LAST + "\n\nclass Later:\n    globals().clear()\n"),
        (LAST, LAST + "\n\ndef test_new(x=globals().clear()):\n    pass\n"),
        ("clock.'''", "clock.'''; __test__ = False"),
        ('        "UTC",\n', '        "CET"\n'),
        (LAST, LAST + "\n\ntest_hour = None\n"),
        (LAST, LAST + "\n\ntest_hour.__test__ = False\n"),
        (LAST, LAST + "\n\n@pytest.fixture(autouse=True)\ndef quiet():\n    pytest.skip()\n"),
    ],
)
def test_an_existing_test_cannot_be_weakened(old, new, context):
    assert judge(changed(old, new, context)).objections


@pytest.mark.parametrize("context", [0, 3, 1000])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LAST, LAST + '\n\n@pytest.mark.needs("git")\nasync def test_new():\n    assert hour("CET") < 24\n'),
        (
            LAST,
            LAST + '    later = hour("CET")\n    assert later < 24\n\n\ndef test_new():\n    assert True\n',
        ),
        (LAST, LAST + '\n\ndef test_text():\n    assert """\nflush left\n"""\n'),
        (FOUND, FOUND + "    assert isinstance(found, int)\n"),
        ("import hour", "import hour, minute"),
        ("import pytest\n", "import os\n\nimport pytest\n"),
        ("LIMIT = 3\n", "LIMIT = 3\nZONES = [each for each in 'ab']\n"),
        ("# In any zone.", "# Wherever it is."),
        ("Tests of the clock.", "What the clock says."),
    ],
)
def test_tests_can_be_added_to(old, new, context):
    assert reasons(changed(old, new, context)) == ""


def test_a_case_or_a_test_can_be_added_between_others():
    assert reasons(changed('        "UTC",\n', '        "UTC",\n        "CET",\n')) == ""
    assert reasons(changed(SLOW, f"{SLOW}def test_new():\n    assert LIMIT\n\n\n{SLOW}")) == ""


def test_a_file_of_tests_can_be_made_but_not_removed_or_moved():
    assert reasons(create("tests/test_new.py", TESTS) + create("tests/new/__init__.py", "")) == ""
    assert reasons(create("tests/new/__init__.py", '"""New tests."""')) == ""
    deleted = "diff --git a/tests/test_a.py b/tests/test_a.py\ndeleted file mode 100644\n"
    for text in (deleted, move("tests/test_a.py", "tests/a.py"), move("tests/test_a.py", "docs/test_a.py")):
        assert "removed or moved" in reasons(text)
    for text in (create("tests/__init__.py"), move(TOOL, "tests/__init__.py")):
        assert "before other tests" in reasons(text)
    assert "rely on it" in reasons(edit("tests/support/command.py"))


def test_the_command_needs_no_toggle_checkout_or_home(memagen, workspace, home):
    (home / "config.toml").write_text("not even TOML")
    (workspace / "good.patch").write_bytes(edit(TOOL).replace("\n", "\r\n").encode("utf-16"))
    assert memagen.json("selfmod", "check", "good.patch") == {"ok": True, "paths": [TOOL], "objections": []}
    refusal = memagen("selfmod", "check", "-", stdin="\ufeff" + edit(GATE), status=3).stderr
    assert f"{GATE}: It is part of the safety code." in refusal
    assert "Cannot read absent" in memagen("selfmod", "check", "absent", status=2).stderr
