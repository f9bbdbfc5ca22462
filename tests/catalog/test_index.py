import threading

import numpy as np
import pytest

from memagen.catalog.index import ToolIndex
from memagen.core.errors import UsageError
from memagen.search.embedding import EmbeddingError


def described(name, description, server="", **properties):
    schema = {"type": "object", "properties": properties}
    return {"name": name, "description": description, "inputSchema": schema, "server": server}


TOOLS = [
    described("get_current_time", "Get the current time in a timezone.", "time"),
    described("convert_time", "Convert a time between timezones.", "time"),
    described("create_pull_request", "Create a pull request in a repository.", "github"),
    described("list_pull_requests", "List the pull requests of a repository.", "github"),
    described("delete_branch", "Delete a branch.", "github"),
    described("read_notes", "Read the notes of a notebook."),
    described("read_file", "Read a file."),
    described("run_tests", "Run the tests, and help to fix the failing ones."),
    described("add", "Add two numbers, such as 2+3."),
    described("weather", "The forecast for a city.", unit={"enum": ["celsius", "fahrenheit"]}),
    described("ask", "Weather or not: weather questions, weather talk and weather jokes."),
    described("get_tickets", "查询火车票信息"),
]


class Topics:
    """A model that knows three topics. `shared` is what all of its vectors have in common."""

    name = "topics"
    TOPICS = (("forecast", "umbrella"), ("timezone", "clock"), ("branch", "prune"))

    def __init__(self, shared=0.0):
        self.shared = shared
        self.loaded = threading.Event()
        self.loaded.set()
        self.broken = False

    def ready(self, *, wait):
        return self.loaded.wait(None if wait else 0)

    def embed(self, texts):
        if self.broken:
            raise EmbeddingError("gone")
        rows = np.array([self._row(text) for text in texts], np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _row(self, text):
        noise = np.random.default_rng(list(text.encode())).normal(size=400) / 20
        return [*(3 * any(word in text for word in topic) for topic in self.TOPICS), self.shared, *noise]


@pytest.fixture
def index():
    return ToolIndex(TOOLS, embedder=None)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("creating pull requests", "create_pull_request"),
        ("fahrenheit", "weather"),
        ("github deletion", "delete_branch"),
        ("我要买火车票", "get_tickets"),
    ],
)
def test_keywords_match_the_name_server_description_and_parameters(index, query, first):
    assert index.search(query)[0] == first


@pytest.mark.parametrize("query", ["weather", " `Weather` "])
def test_an_exact_name_comes_first(index, query):
    assert index.search(query, boosts={"ask": 1}) == ["weather", "ask"]


def test_a_name_that_is_only_stop_words_is_found():
    assert ToolIndex([described("do_it", "")], embedder=None).search("do.it") == ["do_it"]


@pytest.mark.parametrize("embedder", [None, Topics(), Topics(shared=2)])
@pytest.mark.parametrize("query", ["", "  ", "xylophone", "?!"])
def test_a_query_that_matches_nothing_returns_nothing(embedder, query):
    assert ToolIndex(TOOLS, embedder=embedder).search(query) == []


def test_the_limit_holds(index):
    assert [len(index.search("github", limit)) for limit in (-1, 0, 2, 99)] == [0, 0, 2, 3]


@pytest.mark.parametrize("embedder", [None, Topics()])
def test_a_boost_breaks_only_a_near_tie(embedder):
    twins = [described(name, "Show the forecast.") for name in ("one", "two")]
    index = ToolIndex([*twins, described("three", "Show a film.")], embedder=embedder)
    first, second, third = index.search("show forecast")
    assert index.search("show forecast", boosts={second: 1, third: 1, "gone": 1}) == [second, first, "three"]
    assert index.search("film", boosts={"one": 1})[0] == "three"


@pytest.mark.parametrize("shared", [0, 2])
def test_meaning_finds_what_keywords_miss(shared):
    assert ToolIndex(TOOLS, embedder=Topics(shared)).search("take an umbrella?")[0] == "weather"


def test_without_waiting_keywords_answer_until_the_vectors_are_ready():
    embedder = Topics()
    embedder.loaded.clear()
    index = ToolIndex(TOOLS, embedder=embedder, wait=False)
    assert (index.search("umbrella"), index.search("celsius")) == ([], ["weather"])
    embedder.loaded.set()
    assert index.prepare(None)
    assert index.search("umbrella")[0] == "weather"


@pytest.mark.parametrize("from_the_start", [True, False])
def test_keywords_answer_when_the_embedder_fails(from_the_start):
    embedder = Topics()
    embedder.broken = from_the_start
    index = ToolIndex(TOOLS, embedder=embedder)
    index.prepare(None)
    embedder.broken = True
    assert index.search("celsius") == ["weather"]


def test_odd_tools_are_searchable():
    odd = [
        {"name": "bare_one"},
        {"name": "bare_one", "description": "A second tool of that name."},
        {
            "name": "bare_two",
            "description": None,
            "inputSchema": {"properties": {"a": True, "b": {"enum": 1}}},
        },
        {"name": "_", "inputSchema": {"properties": []}},
    ]
    for embedder in (None, Topics()):
        found = ToolIndex(odd, embedder=embedder).search("bare")
        assert (found.count("bare_one"), found.count("bare_two")) == (1, 1)
    assert ToolIndex([], embedder=Topics()).search("bare") == []


def test_a_tool_without_a_name_is_refused():
    with pytest.raises(UsageError, match="Tool 2 has no name"):
        ToolIndex([{"name": "a"}, {"description": "b"}], embedder=None)


@pytest.mark.parametrize(
    ("message", "offered"),
    [
        ("What time is it in Tokyo?", ["get_current_time"]),
        ("what time is it in new york", ["get_current_time"]),
        ("Please open a pull request for my repository", ["create_pull_request", "list_pull_requests"]),
        ("Show the pull requests on GitHub", ["list_pull_requests"]),
        ("Could you call convert_time?", ["convert_time"]),
        ("What's the time in Warsaw? Reply in one short sentence, in plain English.", ["get_current_time"]),
        ("read notes.txt", []),
        ("read the file docs/weather", []),
        ("fix the failing test", []),
        ("what is 2+3", []),
        ("Which branch is this?", []),
        ("Last time the importer crashed halfway through parsing invoices", []),
        ("", []),
    ],
)
def test_only_tools_that_clearly_fit_a_message_are_offered(index, message, offered):
    assert index.clear_matches(message) == offered
