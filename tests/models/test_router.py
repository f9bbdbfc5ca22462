import socket

import pytest

from memagen.core.errors import UsageError
from memagen.core.messages import Usage
from memagen.models.exchange import ModelError
from memagen.models.providers import PROVIDERS, Provider
from tests.models.stage import Answer, ask, chat, only, refusal, text_of


@pytest.fixture
def hosted(server):
    return {"groq": Provider("openai_compatible", server.url, ("GROQ_API_KEY",), "best")}


@pytest.fixture
def dead_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    ("environ", "config", "sent"),
    [
        ({"GROQ_API_KEY": "from-env\n"}, 'api_key = "from-config"', "from-env"),
        ({}, 'api_key = "from-config"', "from-config"),
        ({}, 'api_key = "{{secret:work}}"', "filled-in"),
        ({}, "", "from-vault"),
        ({"GROQ_API_KEY": "from-env", "MINE": "named"}, 'api_key_env = "MINE"', "named"),
    ],
)
async def test_the_environment_beats_the_file_which_beats_the_vault(
    route, server, hosted, vault, environ, config, sent
):
    vault.update(GROQ_API_KEY="from-vault", work="filled-in")
    server.says(chat("Hi"))
    await ask(await route(f"[providers.groq]\n{config}", environ, hosted).model("groq/a/b"))
    assert (server.received[0].headers["authorization"], server.last["model"]) == (f"Bearer {sent}", "a/b")


@pytest.mark.parametrize(("named", "sent"), [("", None), ('api_key_env = "GROQ_API_KEY"', "Bearer key")])
async def test_a_base_url_gets_a_bare_name_and_only_a_key_that_is_named(route, serve, hosted, named, sent):
    own = serve()
    own.says(chat("Hi"))
    router = route(f'base_url = "{own.url}/v1/"\n{named}', {"GROQ_API_KEY": "key"}, hosted)
    await ask(await router.model("groq/m"))
    assert (own.received[0].path, own.last["model"]) == ("/v1/chat/completions", "groq/m")
    assert own.received[0].headers["authorization"] == sent


async def test_a_custom_provider_sends_its_headers_and_query(route, server, vault):
    vault["team"] = "blue"
    server.says(chat("Hi"))
    config = f'[providers.p]\nbase_url = "{server.url}?v=1"\nheaders = {{ X-Team = "{{{{secret:team}}}}" }}'
    await ask(await route(config).model("p/m"))
    assert (server.received[0].path, server.received[0].headers["x-team"]) == (
        "/chat/completions?v=1",
        "blue",
    )


async def test_loopback_ignores_proxy_variables(speaking, server, dead_url, monkeypatch):
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, dead_url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.says(chat("Hi"))
    assert text_of(await ask(await speaking())) == "Hi"


@pytest.mark.parametrize(
    ("config", "name", "message"),
    [
        ("", "olama/m", 'Did you mean "ollama"'),
        ("", "qwen3", "PROVIDER/NAME"),
        ("", "ollama", "Write ollama/NAME"),
        ("", "openai/m", "Set OPENAI_API_KEY"),
        ('[pools.fast]\nmembers = ["ollama/m"]', "pool/fsat", 'Did you mean "fast"'),
        ('base_url = "localhost:8001"', "m", "must look like http://"),
        ('base_url = "http://localhost:port"', "m", "must look like http://"),
        ('base_url = "http://localhost:1"\napi_key_env = "NOPE"', "m", "NOPE is not set"),
        ('[providers.groq]\napi_key = "clé"', "groq/m", "cannot carry"),
        ('[providers.p]\nkind = "command"', "p", "needs a command"),
        ('local_only = true\n[providers.groq]\napi_key = "k"', "groq/m", "local_only"),
        ("local_only = true", "ollama/big:120b-cloud", "local_only"),
        ('local_only = true\nbase_url = "http://localhost.example.org"', "m", "local_only"),
        (
            '[pools.p]\nmembers = ["c"]\nlocal_only = true\n[providers.c]\ncommand = ["x"]',
            "pool/p",
            "local_only",
        ),
    ],
)
async def test_a_wrong_choice_is_explained_before_any_request(route, config, name, message):
    with pytest.raises(UsageError, match=message):
        await route(config, providers=PROVIDERS).model(name)


async def test_a_wrong_key_is_named_by_its_source_and_never_shown(route, server, hosted):
    server.says(refusal(401, "Incorrect key my-own-key \x1b[2J"))
    with pytest.raises(ModelError, match="came from GROQ_API_KEY") as raised:
        await ask(await route("", {"GROQ_API_KEY": "my-own-key"}, hosted).model("groq/m"))
    assert raised.value.status == 401
    assert "my-own-key" not in str(raised.value) and "\x1b" not in str(raised.value)


async def test_a_dead_endpoint_is_reported_at_once(route, dead_url, clock):
    with pytest.raises(ModelError, match=f"Cannot connect to {dead_url}.*server is running"):
        await ask(await route(f'base_url = "{dead_url}"').model("m"))
    assert not clock.slept


async def test_a_web_page_is_no_model(speaking, server):
    server.says(Answer("<html>Welcome</html>", headers={"Content-Type": "text/html"}))
    with pytest.raises(ModelError, match="Check the base URL"):
        await ask(await speaking())


async def test_discovery_prefers_a_local_server_then_a_key(route, serve, hosted, dead_url, warnings):
    local = serve()
    local.pages["/models"] = {"data": [{"id": "nomic-embed-text"}, {"id": "qwen"}]}
    stopped = {"ollama": Provider("ollama", dead_url), **hosted}
    running = {**stopped, "lmstudio": Provider("openai_compatible", local.url)}
    key = {"GROQ_API_KEY": "key"}
    assert (await route("", key, running).model()).name == "lmstudio/qwen"
    assert (await route("", key, stopped).model()).name == "groq/best"
    assert "lmstudio/qwen" in warnings[0] and "groq/best" in warnings[1]
    assert not local.received
    for router in (route("", {}, stopped), route("local_only = true", key, stopped)):
        with pytest.raises(UsageError, match="memagen init"):
            await router.model()


async def test_roles_fall_back_by_their_dots_and_bring_their_own_settings(route, server):
    router = route(
        f"""
        model = "p/default"
        providers.p.base_url = "{server.url}"
        [roles]
        expert = "p/expert"
        "expert.security" = {{ temperature = 0, max_output_tokens = 9, api_key_env = "OWN" }}
        """,
        {"OWN": "own-key"},
    )
    assert (await router.role("expert.law.tax")).name == "p/expert"
    assert (await router.role("summarizer")).name == "p/default"
    assert router.has_role("expert.law") and not router.has_role("summarizer")
    server.says(chat("Hi"))
    await ask(await router.role("expert.security"))
    assert [server.last[key] for key in ("model", "temperature", "max_tokens")] == ["expert", 0, 9]
    assert server.received[0].headers["authorization"] == "Bearer own-key"


async def test_budgets_stop_a_session_and_a_day_before_the_call(speaking, server, clock):
    config = 'budget = { session = 1, daily = 2 }\n[models."p/m"]\ninput_price = 1\noutput_price = 5'
    server.says(*[chat("Hi", usage={"prompt_tokens": 500_000, "completion_tokens": 100_000})] * 3)
    assert only(Usage, await ask(await speaking(config=config), session="a"))[0].cost == 1
    model = await speaking(config=config)
    with pytest.raises(ModelError, match="session budget"):
        await ask(model, session="a")
    await ask(model, session="b")
    with pytest.raises(ModelError, match="daily budget"):
        await ask(model, session="c")
    assert len(server.received) == 2
    clock.now += 86_400
    assert text_of(await ask(model, session="c")) == "Hi"


async def test_a_hosted_model_is_priced_with_its_cache_discount(route, server, hosted):
    counts = {"prompt_tokens": 1000, "completion_tokens": 10}
    server.says(
        chat(".", usage=counts), chat(".", usage={**counts, "prompt_tokens_details": {"cached_tokens": 900}})
    )
    router = route("", {"GROQ_API_KEY": "key"}, hosted)
    model = await router.model("groq/openai/gpt-oss-120b")
    full, cached = [only(Usage, await ask(model, session="a"))[0].cost for _ in range(2)]
    assert full > cached > 0
    assert router.spend.session("a") == router.spend.today() == pytest.approx(full + cached)


async def test_the_key_of_a_role_does_not_follow_the_default_model_to_a_base_url(route, server):
    server.says(chat("Hi"))
    router = route(f'model = "m"\nbase_url = "{server.url}"\nroles.background.api_key = "for-a-provider"')
    await ask(await router.role("background"))
    assert server.received[0].headers["authorization"] is None
