"""What is fuzzed. Each target gives samples to start from, and a check of what its parser promises."""

import asyncio
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memagen.core.errors import MemagenError

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
Target = tuple[list[str], Callable[[bytes], None]]


def _texts(folder: Path, pattern: str) -> list[str]:
    return [path.read_text("utf-8", "replace") for path in sorted(folder.glob(pattern))]


def _is_json(value: object) -> None:
    json.dumps(value, allow_nan=False)


def calls() -> Target:
    """Any chunking gives the same events, and a call names an offered tool."""
    from tests.parsing.replies import TOOLS, calls_of, generated, parse, recorded

    def check(data: bytes) -> None:
        text = data.decode(errors="replace")
        events = parse(text)
        assert repr(events) == repr(parse(text, 1 + len(text) % 7 + len(text) // 100))
        for name, arguments in calls_of(events):
            assert name in {tool["name"] for tool in TOOLS}
            _is_json(arguments)

    return [case.text for case in [*recorded(), *generated(1)]], check


def streams() -> Target:
    """Whatever an endpoint sends becomes well-typed events or a ModelError. The first line is its kind."""
    import httpx2
    from pydantic import TypeAdapter

    from memagen.core.config.models import BudgetSettings, ModelFacts
    from memagen.models.endpoints import Endpoint
    from memagen.models.exchange import ReplyEvent, Request
    from memagen.models.http import Http
    from memagen.models.member import Member
    from memagen.models.protocols import anthropic, chat_completions, gemini, ollama, responses
    from memagen.models.quirks import QuirkBook
    from memagen.models.spend import Spend
    from memagen.store.database import Store
    from tests.models.stage import HELLO, TOOLS, Vault, answered

    kinds = {
        "openai_compatible": chat_completions.ChatCompletions,
        "openai_responses": responses.Responses,
        "anthropic": anthropic.Anthropic,
        "gemini": gemini.Gemini,
        "ollama": ollama.Ollama,
    }
    folder, loop, typed = tempfile.TemporaryDirectory(), asyncio.new_event_loop(), TypeAdapter(ReplyEvent)
    store, bodies = Store.open(Path(folder.name, "fuzz.db")), [b""]
    book, spend = QuirkBook(store, time.time), Spend(BudgetSettings(), store, time.time)
    client = httpx2.AsyncClient(
        transport=httpx2.MockTransport(lambda _: httpx2.Response(200, content=bodies[0]))
    )

    class Canned(Http):
        kept = folder

        def _client(self, endpoint: Endpoint) -> httpx2.AsyncClient:
            return client

    async def ask(kind: str) -> None:
        endpoint = Endpoint("fuzz", kind, "m", "http://model.invalid")
        wire = kinds[kind](endpoint, Canned(time.time, print))
        member = Member(endpoint, wire, ModelFacts(), Vault(), book, spend)
        assert type((await member.profile()).context_window) is int
        events = [event async for event in member.stream(Request("", HELLO, TOOLS))]
        for event in events:
            typed.dump_python(event, warnings="error")
        _is_json([getattr(event, "cost", 0) for event in events])
        await anext(member.stream(Request("", answered(events), TOOLS)))

    def check(data: bytes) -> None:
        kind, _, bodies[0] = data.partition(b"\n")
        if (name := kind.decode(errors="replace")) in kinds:
            loop.run_until_complete(ask(name))

    return (HERE / "streams.txt").read_text().split("\n\n"), check


def forms() -> Target:
    """Any page gives tools with valid schemas, which can be listed and sent."""
    from jsonschema import Draft202012Validator

    from memagen.tools.web.forms.blueprints import form_blueprint
    from memagen.tools.web.forms.encodings import read_page
    from memagen.tools.web.forms.page import Page
    from memagen.tools.web.forms.submission import submission
    from memagen.tools.web.proposal import hosts
    from memagen.tools.web.wire import Part

    def check(data: bytes) -> None:
        text, encoding = read_page(data, "")
        for form in Page(text, "http://site.invalid/a/b?c", encoding).forms():
            button = next(iter(form.buttons), None)
            if not form.target_of(button).url.startswith(("http://", "https://")):
                continue
            tool = form_blueprint(form, "", {})
            hosts([tool])
            _is_json(vars(tool))
            Draft202012Validator.check_schema(tool.schema)
            for values in ({}, *(dict.fromkeys(form.fields, each) for each in (1, "é", "2024-01-02"))):
                with suppress(MemagenError):
                    submission(form, values, button, lambda _: Part(b"", "text/plain", "a"))

    return _texts(ROOT / "tests/tools/web/pages", "*.html") + _texts(HERE, "*.html"), check


def openapi() -> Target:
    """Any description gives tools whose arguments can be checked, and whose requests can be made."""
    from memagen.core.messages import ToolSpec
    from memagen.parsing.arguments import check as check_arguments
    from memagen.parsing.arguments import coerce
    from memagen.tools.web.openapi.blueprints import convert
    from memagen.tools.web.openapi.document import Document, is_description
    from memagen.tools.web.openapi.loading import load
    from memagen.tools.web.openapi.requests import operation_request
    from memagen.tools.web.proposal import Proposal
    from memagen.tools.web.records import Address, Reading
    from memagen.tools.web.wire import Part

    def check(data: bytes) -> None:
        if not is_description(root := load(data.decode(errors="replace"), "fuzz")):
            return
        converted = convert(Document(root, "http://api.invalid/openapi"))
        reading = Reading(Address("fuzz"), converted.tools, converted.definitions)
        proposal = Proposal("fuzz", reading, None, [], "")
        assert proposal.summary
        _is_json(proposal.listing)
        for tool in converted.tools:
            spec = ToolSpec(tool.name, "", reading.schema(tool))
            for value in ("1", [1], {"a": "é"}):
                arguments = coerce(dict.fromkeys(tool.schema["properties"], value), spec)[0]
                check_arguments(arguments, spec)
                with suppress(MemagenError):
                    operation_request(tool, arguments, lambda _: Part(b"", "text/plain", "a"))

    written = _texts(HERE, "*.yaml")
    return written + [json.dumps(load(text, "sample")) for text in written], check


def timelines() -> Target:
    """A timeline equals itself, can be checked, and reads back whole once anonymized."""
    from memagen.timeline import anonymizing, checking, comparing
    from memagen.timeline.reading import parse
    from memagen.timeline.writing import whole_file

    def check(data: bytes) -> None:
        lines = parse(data.decode(errors="replace"), "fuzz").lines
        assert not list(comparing.differences(lines, lines))
        _is_json([vars(each) for each in checking.check(lines, [lines] * 3)])
        for keep_text in (False, True):
            text = whole_file(anonymizing.anonymize(lines, keep_text=keep_text)[0])
            assert not parse(text, "fuzz").skipped

    rows = [row for text in _texts(ROOT / "examples/recordings", "*.ndjson") for row in text.split("\n")]
    rows = [row for row in rows if len(row) < 1500]
    points = [row for row in rows if "embedding_computed" in row][:6]
    return ["\n".join(points), *("\n".join(rows[at : at + 12]) for at in range(0, len(rows), 40))], check


def recipes() -> Target:
    """Any file is a recipe, or is refused with its line."""
    from memagen.automation.recipes.checking import read_recipe
    from memagen.runtime import Runtime

    folder = tempfile.TemporaryDirectory()
    runtime = Runtime(environ={"MEMAGEN_HOME": folder.name, "MEMAGEN_LITE_MODE": "1"})

    def check(data: bytes) -> None:
        (path := Path(folder.name, "recipe.yaml")).write_bytes(data)
        read_recipe(path, runtime.catalog)

    return _texts(ROOT / "examples/recipes", "*.yaml"), check


def patches() -> Target:
    """Any text gets a verdict. One that passes means the same in the plain form that git is given."""
    from memagen.automation.selfmod import patch
    from memagen.automation.selfmod.policy import judge

    def check(data: bytes) -> None:
        for recount in (False, True):
            verdict = judge(data.decode(errors="replace"), recount=recount)
            if not verdict.objections:
                plain = patch.write(verdict.files)
                again = judge(plain)
                assert (again.paths, again.objections) == (verdict.paths, verdict.objections)
                assert patch.write(again.files) == plain

    return (HERE / "patches.txt").read_text().split("\n\n"), check


def scripts() -> Target:
    """Any UI script is refused with its lines, or gives steps whose arguments can be made."""
    from collections import defaultdict

    from memagen.automation.ui_scripts.checking import steps_of
    from memagen.tools.apps.app import App, Program
    from memagen.tools.apps.scanning import scan
    from tests.support.apps import SAMPLES

    apps = [
        App("shop", "react", "", scan(SAMPLES / "shop").elements, url="http://site.invalid/"),
        App("notes", "click", "", scan(SAMPLES / "notes").elements, {"cli": Program(["notes"])}),
    ]

    def check(data: bytes) -> None:
        for app in apps:
            with suppress(MemagenError):
                for step in steps_of(data.decode(errors="replace"), app, {}):
                    _is_json(step.arguments(defaultdict(lambda: "1")))

    return (HERE / "scripts.txt").read_text("utf-8").split("\n\n"), check


TARGETS = {
    target.__name__: target
    for target in (calls, streams, forms, openapi, timelines, recipes, patches, scripts)
}
