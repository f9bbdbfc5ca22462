"""How the commands' CPU time and memory grow from a usual size of input to ten times that size.

    python benchmarks/growth.py [--times N] [WORD]...

Each row runs the real command in a new home, and is net of the same command on the smallest input. WORDs
choose rows, and `--times` multiplies both sizes. Exits with 1 if a cost grows more than twentyfold.
"""

import argparse
import json
import os
import resource
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.scripted import ScriptedModel

MOST_GROWTH = 20
NOISE = (0.08, 4.0)
"""In seconds and MB. A smaller cost is counted as this much."""
STEP = "  - {id: s%d, tool: fs_read, args: {path: .}}\n"


def saved(name: str, text: str) -> str:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def each(pattern: str, count: int) -> str:
    return "".join(pattern.replace("%d", str(number)) for number in range(count))


def call(tool: str, **arguments: object) -> list[str]:
    return ["tools", "call", tool, json.dumps(arguments), "--yes"]


def notes(text: str, name: str = "a.md") -> list[str]:
    return ["memory", "import", saved(name, text)]


def recipe(steps: str, verb: str = "add") -> list[str]:
    return ["recipes", verb, saved("a.yaml", f"name: a\nsteps:\n{steps}")]


def page(body: str) -> list[str]:
    return ["web", "inspect", saved("a.html", f"<html>{body}</html>"), "--json"]


def api(paths: str, more: str = "") -> list[str]:
    head = "openapi: 3.0.3\nservers: [{url: 'https://example.org'}]\npaths:\n"
    return ["web", "inspect", saved("a.yaml", head + paths + more), "--json"]


def servers(count: int, blanks: int = 0) -> list[str]:
    text = '{"mcpServers": {' + each('"s%d": {"command": "s%d"},', count) + "\n" * blanks + "}}"
    return ["mcp", "import", saved("a.json", text), "--no-start", "--trust", "ask"]


def skill(text: str, count: int = 1) -> list[str]:
    for number in range(count):
        saved(f"skills/s{number}/SKILL.md", text)
    return call("skill_s0")


def timeline(name: str, count: int, tool: Callable[[int], str]) -> str:
    rows = ({"t": at, "type": "agent_tool_call", "tool": tool(at), "step": at + 1} for at in range(count))
    return saved(name, "\n".join(map(json.dumps, rows)))


def project(count: int, argv: list[str]) -> list[str]:
    for number in range(count):
        saved(f"p/d{number % 20}/m{number}.py", f"def f{number}():\n    return f0() + f{number + 1}()\n")
    return argv


def edit(text: str, old: str, new: str = "changed") -> list[str]:
    return call("fs_edit", path=saved("a.txt", text), old=old, new=new, replace_all=True)


def config(text: str) -> list[str]:
    saved(f"{os.environ['MEMAGEN_HOME']}/config.toml", text)
    return ["tools", "list"]


def fetch(html: str) -> list[str]:
    saved("a.html", html)
    server = HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config(f'net.allow_private = ["127.0.0.1:{server.server_port}"]')
    return call("net_fetch", url=f"http://127.0.0.1:{server.server_port}/a.html")


def chat(prompt: str, *replies: object) -> list[str]:
    model = ScriptedModel().__enter__()
    model.says(*replies, "Done.")
    return ["run", prompt, "--model", "m", "--base-url", model.url, "--context-window", "9000000"]


GET = "  /a%d: {get: {operationId: list}}\n"
BODY = "  /a: {post: {requestBody: {content: {application/json: {schema: {$ref: '#/s/s0'}}}}}}\n"
ROWS: dict[str, tuple[int, Callable[[int], list[str]]]] = {
    "config: providers": (100, lambda n: config(each('[providers.p%d]\nbase_url = "http://p%d.test"\n', n))),
    "notes: paragraphs": (200, lambda n: notes(each("Ada wrote note %d about tea.\n\n", n))),
    "notes: one paragraph": (3000, lambda n: notes(each("word%d ", n))),
    "notes: one word": (5000, lambda n: notes("a" * n)),
    "notes: a line of spaces": (3000, lambda n: notes(f"a\n\n{' ' * n}\n\nb")),
    "notes: a padded heading": (3000, lambda n: notes(f"# a{' ' * n}b\n\nc")),
    "notes: turns": (200, lambda n: notes(each('{"speaker": "Ada", "text": "Tea %d."}\n', n), "a.jsonl")),
    "notes: one fact's values": (
        100,
        lambda n: notes(
            each('{"subject": "Ada", "relation": "is", "value": "v%d", "at": 17%d}\n', n), "a.jsonl"
        ),
    ),
    "recipe: steps": (100, lambda n: recipe(each(STEP, n))),
    "recipe: steps run": (30, lambda n: recipe(each(STEP, n), "run")),
    "recipe: a loop": (
        30,
        lambda n: recipe(f"- {{tool: fs_read, args: {{path: .}}, for_each: {[*range(n)]}}}", "run"),
    ),
    "mcp: servers": (20, servers),
    "mcp: blank lines": (5000, lambda n: servers(1, n)),
    "skills: many": (100, lambda n: skill("---\ndescription: Tea\n---\nBrew.", n)),
    "skills: blank lines": (5000, lambda n: skill("---\ndescription: Tea" + "\n" * n + "---\nBrew.")),
    "skills: spaces": (5000, lambda n: skill("---\ndescription: Tea" + " " * n + "pot\n---\nBrew.")),
    "forms: fields": (300, lambda n: page(f"<form>{each('<label>A %d<input name=a%d></label>', n)}</form>")),
    "forms: unlabelled fields": (300, lambda n: page(f"<form>{each('<input name=é%dé>', n)}</form>")),
    "forms: options": (1000, lambda n: page(f"<form><select name=a>{each('<option>%d', n)}</select></form>")),
    "forms: radios": (300, lambda n: page(f"<form>{each('<input type=radio name=a value=%d>A', n)}</form>")),
    "forms: buttons": (
        300,
        lambda n: page(f"<form>{each('<button name=a value=%d>Add</button>', n)}</form>"),
    ),
    "forms: many": (
        200,
        lambda n: page(each("<form action=/a%d><input name=a><button>Add</button></form>", n)),
    ),
    "api: operations": (300, lambda n: api(each("  /a%d: {get: {operationId: a%d}}\n", n))),
    "api: namesakes": (300, lambda n: api(each(GET, n))),
    "api: properties": (500, lambda n: api(BODY, "s:\n s0:\n  properties:\n" + each("   a%d: {}\n", n))),
    "api: schemas": (
        200,
        lambda n: api(
            BODY,
            "s:\n s0:\n  properties:\n"
            + each("   a%d: {$ref: '#/t/t%d'}\n", n)
            + "t:\n"
            + each(" t%d: {properties: {a: {$ref: '#/s/s0'}}}\n", n),
        ),
    ),
    "fetch: paragraphs": (2000, lambda n: fetch(each("<p>Word <a href=/%d>%d</a></p>", n))),
    "fetch: a table": (1000, lambda n: fetch(f"<table>{each('<tr><td>%d<td>a<td>b', n)}</table>")),
    "fetch: options": (1000, lambda n: fetch(f"<select>{each('<option>%d', n)}</select>")),
    "fetch: unclosed tags": (500, lambda n: fetch(each("<div>Word %d", n))),
    "run: a long prompt": (3000, lambda n: chat(each("Ada likes tea %d.\n", n))),
    "run: a long reply": (1000, lambda n: chat("Talk.", each("Word %d is here.\n", n))),
    "timeline: anonymize": (1000, lambda n: ["timeline", "anonymize", timeline("a", n, str), "b"]),
    "timeline: the same calls": (
        500,
        lambda n: ["timeline", "diff", *(timeline(name, n, lambda _: "a") for name in "ab")],
    ),
    "timeline: other calls": (
        500,
        lambda n: [
            *("timeline", "diff", timeline("a", n, lambda at: str(at % 3))),
            timeline("b", n, lambda at: str(at % 3 if at % 50 else 3)),
        ],
    ),
    "files: read": (50_000, lambda n: call("fs_read", path=saved("a.txt", each("line %d\n", n)), offset=n)),
    "files: write": (
        10_000,
        lambda n: call("fs_write", path=saved("a", each("a %d\n", n)), content=each("b %d\n", n)),
    ),
    "files: rewrite alike lines": (
        290,
        lambda n: call(
            "fs_write", path=saved("a", each("a %d\n\n", n // 2)), content=each("b %d\n\n", n // 2)
        ),
    ),
    "files: edit everywhere": (5000, lambda n: edit(each("line %d\n", n), "line")),
    "files: edit that misses": (5000, lambda n: edit(each("line %d\n", n), "line 1\nline 3")),
    "files: glob": (300, lambda n: project(n, call("fs_glob", pattern="**/*.py"))),
    "files: delete": (200, lambda n: project(n, call("fs_delete", path="p"))),
    "code: search": (300, lambda n: project(n, call("code_search", query="return"))),
    "code: callers": (200, lambda n: project(n, call("code_callers", name="f0"))),
    "code: unused": (200, lambda n: project(n, call("code_unused"))),
    "shell: files watched": (300, lambda n: project(n, call("shell_execute", command="touch a"))),
    "shell: output": (100_000, lambda n: call("shell_execute", command=f"seq {n}")),
    "shell: commands in a line": (100, lambda n: call("shell_execute", command=each("echo %d; ", n))),
    "shell: a here-document": (
        500,
        lambda n: call("shell_execute", command=f"cat >a <<E\n{each('a %d ', n)}\nE"),
    ),
}


def in_child(work: Callable[[], object]) -> str:
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, json.dumps(work()).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        said = pipe.read()
    os.waitpid(child, 0)
    return said


def run(build: Callable[[int], list[str]], size: int) -> tuple[float, float, int]:
    """CPU seconds, peak MB and the exit status."""
    from memagen.cli import main as memagen

    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace:
        os.environ.update(MEMAGEN_HOME=home, HOME=workspace + "-user", HF_HUB_OFFLINE="1")
        os.chdir(workspace)
        sys.argv[1:] = build(size)
        before, status = resource.getrusage(resource.RUSAGE_SELF), 0
        try:
            memagen()
        except SystemExit as exit:
            status = int(exit.code or 0)
        after = resource.getrusage(resource.RUSAGE_SELF)
        os.chdir("/")
    return after.ru_utime - before.ru_utime, after.ru_maxrss / 1024, status


def measure(build: Callable[[int], list[str]], sizes: tuple[int, ...]) -> list[tuple[float, float, int]]:
    for descriptor in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    run(build, 2)  # The imports.
    return [run(build, size) for size in sizes]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--times", type=int, default=1)
    options, missed = parser.parse_args(), 0
    print(f"{'':28}{'size':>8}{'seconds':>16}{'growth':>8}{'MB':>14}{'growth':>8}  status", flush=True)
    for name, (usual, build) in ROWS.items():
        if options.words and not any(word in name for word in options.words):
            continue
        size = usual * options.times
        least, small, large = json.loads(in_child(lambda: measure(build, (2, size, size * 10))))  # noqa: B023
        row = f"{name:28}{size:8}"
        for at, digits in enumerate((2, 0)):
            first, second = (max(cost[at] - least[at], 0) for cost in (small, large))
            growth = second / max(first, NOISE[at])
            missed += growth > MOST_GROWTH
            row += f"{first:{7 + digits}.{digits}f}{second:7.{digits}f}{growth:8.1f}"
        print(f"{row}  {small[2]} {large[2]}", flush=True)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
