import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from memagen.core.config.search import EmbeddingSettings
from memagen.search.embedders import choose_embedder, default_embedder
from memagen.search.embedding import EmbeddingError
from memagen.search.vectors import VectorCache

SEARCH = """
from memagen.catalog.index import ToolIndex
tools = [
    {"name": "forecast", "description": "The weather for a city."},
    {"name": "send_mail", "description": "Send an email."},
]
"""


class Vault(dict):
    def lookup(self, name, *, reader):
        return self.get(name)


def remote(endpoint, environ=(), vault=(), **settings):
    warnings = []
    settings = EmbeddingSettings(**{"base_url": endpoint.url, "model": "small"} | settings)
    return choose_embedder(settings, dict(environ), Vault(vault), warnings.append), warnings


def python(code, **environ):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environ, capture_output=True, text=True, check=True)


def test_lite_mode_has_no_embedder(monkeypatch):
    monkeypatch.setenv("MEMAGEN_LITE_MODE", "yes")
    assert default_embedder() is None
    assert choose_embedder(EmbeddingSettings(), os.environ, Vault(), print) is None


def test_a_run_that_never_searches_loads_nothing_heavy():
    ran = python(f"""{SEARCH}
import sys, threading
print(ToolIndex(tools, wait=False).clear_matches("the forecast for Oslo"), threading.active_count())
print([name for name in ("numpy", "onnxruntime", "huggingface_hub", "httpx2") if name in sys.modules])
""")
    assert ran.stdout == "['forecast'] 1\n[]\n"


@pytest.mark.parametrize(
    ("setup", "remedy"),
    [("import sys; sys.modules['onnxruntime'] = None", '".[semantic]"'), ("", "while online")],
)
def test_without_the_extra_or_the_model_keywords_answer_and_say_so_once(setup, remedy, tmp_path):
    code = f"{setup}{SEARCH}for _ in range(2): print(ToolIndex(tools).search('weather'))"
    ran = python(code, HF_HUB_CACHE=str(tmp_path))
    assert ran.stdout == "['forecast']\n" * 2
    [warning] = ran.stderr.splitlines()
    assert warning.startswith("Searching by keywords only.")
    assert remedy in warning


def test_a_hub_that_cannot_be_reached_costs_one_warning_and_no_retries(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        code = f"{SEARCH}print(ToolIndex(tools).search('weather'))"
        ran = python(code, HF_HUB_OFFLINE="0", HF_HUB_CACHE=str(tmp_path), HF_ENDPOINT=hub)
    assert (ran.stdout, len(ran.stderr.splitlines())) == ("['forecast']\n", 1)


def test_a_folder_without_a_model_is_named(tmp_path):
    warnings = []
    embedder = choose_embedder(EmbeddingSettings(model=str(tmp_path)), {}, Vault(), warnings.append)
    assert not embedder.ready(wait=True)
    assert f"{tmp_path}/onnx/model_quantized.onnx does not exist" in warnings[0]


def test_an_endpoint_gives_unit_rows_in_the_order_asked(endpoint):
    embedder, _ = remote(endpoint)
    assert endpoint.requests == []
    rows = embedder.embed(["abc", *["abcd"] * 99, ""])
    assert rows.shape == (101, 2)
    assert rows[0] == pytest.approx([0.6, 0.8])
    assert endpoint.requests[-1] == (
        "/v1/embeddings",
        None,
        {"model": "small", "input": [*["abcd"] * 36, "."]},
    )


@pytest.mark.parametrize(("environ", "sent"), [({"KEY": "exported"}, "exported"), ({}, "stored")])
def test_the_key_comes_from_the_environment_and_else_the_vault(endpoint, environ, sent):
    embedder, _ = remote(endpoint, environ, {"KEY": "stored"}, api_key_env="KEY")
    assert embedder.ready(wait=True)
    assert endpoint.requests[0][1] == f"Bearer {sent}"


def test_a_missing_key_is_named_and_nothing_is_sent(endpoint):
    embedder, warnings = remote(endpoint, api_key_env="KEY")
    assert not embedder.ready(wait=True)
    assert "KEY is not set" in warnings[0]
    assert endpoint.requests == []


def test_a_busy_endpoint_is_asked_again(endpoint):
    endpoint.failures.append((429, {}))
    assert remote(endpoint)[0].ready(wait=True)


def test_an_endpoint_that_fails_warns_once_and_may_recover(endpoint):
    embedder, warnings = remote(endpoint)
    assert embedder.ready(wait=True)
    endpoint.failures += [(401, {}), (200, {"data": []})]
    for cause in ("answered 401", "a vector for each text"):
        with pytest.raises(EmbeddingError, match=cause):
            embedder.embed(["abc"])
    assert len(warnings) == 1
    assert embedder.embed(["abc"]).shape == (1, 2)


@pytest.mark.parametrize("settings", [{"base_url": "http://x/v1"}, {"base_url": "x/v1", "model": "m"}])
def test_half_an_endpoint_is_refused(settings):
    with pytest.raises(ValueError, match="base_url"):
        EmbeddingSettings(**settings)


def test_a_text_is_embedded_once_for_each_model(endpoint, home):
    embedder, _ = remote(endpoint)
    first = VectorCache(home).embed(embedder, ["abc", "de", "abc"])
    second = VectorCache(home).embed(embedder, ["f", "abc"])
    VectorCache(home).embed(remote(endpoint, model="large")[0], ["abc"])
    sent = [body["input"] for _, _, body in endpoint.requests if body["input"] != ["ready"]]
    assert sent == [["abc", "de"], ["f"], ["abc"]]
    assert np.array_equal(first[0], second[1])


def test_a_damaged_cache_is_started_afresh(endpoint, home):
    (home / "vectors.db").write_text("not a database" * 100)
    embedder, _ = remote(endpoint)
    for _ in range(2):
        assert VectorCache(home).embed(embedder, ["abc"])[0] == pytest.approx([0.6, 0.8], abs=0.001)
    assert [body["input"] for _, _, body in endpoint.requests] == [["ready"], ["abc"]]


@pytest.mark.slow
def test_the_real_model_is_fetched_once_and_finds_by_meaning(endpoint):
    code = f"{SEARCH}print([ToolIndex(tools).search(q, 1) for q in ('will it rain?', 'qzxv wjkp')])"
    assert python(code, HF_HUB_OFFLINE="0").stdout == "[['forecast'], []]\n"
    # This server is no hub, so a second fetch would fail.
    again = python(code, HF_HUB_OFFLINE="0", HF_ENDPOINT=endpoint.url)
    assert (again.stdout, again.stderr) == ("[['forecast'], []]\n", "")


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [0, 0.1, 0.2, 0.3, 0.5, 1.5])
def test_a_process_ends_cleanly_while_vectors_are_being_made(seconds):
    code = f"""{SEARCH}
tools = [dict(name=f"tool_{{n}}", description="A long story. " * 80) for n in range(500)]
print(ToolIndex(tools, wait=False).prepare({seconds}))
"""
    ran = python(code, HF_HUB_OFFLINE="0")
    assert (ran.stdout, ran.stderr) == ("False\n", "")
