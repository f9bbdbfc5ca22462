"""The official client, the real command, and an upstream that answers with exact bytes."""

import json
import threading
import time

import httpx2
import openai
import pytest

from tests.models.stage import Answer, Server, chat, fragment, refusal, sse
from tests.server.doors import opened

PICTURE = "data:image/png;base64,iVBORw0KGgo="
HELLO = [{"role": "user", "content": "Hello"}]


def function(name, **properties):
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    return {
        "type": "function",
        "function": {"name": name, "parameters": schema | {"required": [*properties]}},
    }


TOOLS = [function("get_weather", city="string", days="integer"), function("notes.add", text="string")]
WEATHER = '<tool_call>{"name": "get_weather", "arguments": {"city": "Porto", "days": "3"}}</tool_call>'
PORTO = ("get_weather", {"city": "Porto", "days": 3})


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with Server() as server:
        home = tmp_path_factory.mktemp("home")
        (home / "config.toml").write_text(
            f'[providers.paid]\nkind = "openai_compatible"\nbase_url = "{server.url}"\napi_key = "unspent"\n'
            '[pools.both]\nmembers = ["small", "large"]\n'
        )
        server.pages["/models"] = {"data": [{"id": "small"}, {"id": "large"}]}
        with opened(home, "proxy", "--port", 0, "--base-url", server.url) as door:
            yield server, door


@pytest.fixture
def upstream(stage):
    stage[0].answers.clear()
    return stage[0]


@pytest.fixture
def client(stage):
    with openai.OpenAI(base_url=stage[1].url, api_key="any", max_retries=0) as client:
        yield client


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client):
    def ask(messages=HELLO, model="small", tools=TOOLS, **fields):
        fields |= {"model": model, "messages": messages, "tools": tools or openai.omit}
        if request.param == "whole":
            return client.chat.completions.create(**fields)
        with client.chat.completions.stream(stream_options={"include_usage": True}, **fields) as stream:
            return stream.until_done().current_completion_snapshot

    return ask


def calls(reply):
    made = reply.choices[0].message.tool_calls or ()
    return [(call.function.name, json.loads(call.function.arguments)) for call in made]


def test_a_call_written_in_text_arrives_as_a_native_one(ask, upstream):
    usage = {"prompt_tokens": 30, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 20}}
    upstream.says(chat("<think>Hm.</think>", "Looking.", *WEATHER, usage=usage))
    reply = ask()
    [choice] = reply.choices
    assert calls(reply) == [PORTO]
    assert (choice.message.content, choice.message.reasoning_content) == ("Looking.", "Hm.")
    assert choice.finish_reason == "tool_calls"
    assert (reply.usage.total_tokens, reply.usage.prompt_tokens_details.cached_tokens) == (37, 20)


def test_a_native_call_has_its_name_resolved_and_its_arguments_typed(client, upstream):
    upstream.says(chat(fragment("functions.GetWeather", "{'city': 'Porto', 'days': '3',}", index=0)))
    reply = client.chat.completions.create(model="small", messages=HELLO, tools=TOOLS)
    assert calls(reply) == [PORTO]
    assert {note["kind"] for note in reply.memagen["report"]} == {"repaired"}


def test_a_name_that_providers_refuse_comes_back_as_the_client_wrote_it(ask, upstream):
    upstream.says(chat("Hi"))
    ask()
    sent = upstream.last["tools"][1]["function"]["name"]
    upstream.says(chat(fragment(sent, '{"text": "milk"}', index=0)))
    assert "." not in sent
    assert calls(ask()) == [("notes.add", {"text": "milk"})]


def test_a_server_that_refuses_tools_still_gives_calls_and_reads_results(client, upstream):
    upstream.says(refusal(400, "plain does not support tools"), chat(WEATHER), chat("It rains."))
    first = client.chat.completions.create(model="plain", messages=HELLO, tools=TOOLS, tool_choice="required")
    message = first.choices[0].message
    assert "must call" in upstream.last["messages"][0]["content"]
    result = {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "rain"}
    second = client.chat.completions.create(model="plain", messages=[*HELLO, message, result], tools=TOOLS)
    assert (calls(first), second.choices[0].message.content) == ([PORTO], "It rains.")
    assert "tools" not in upstream.last
    assert "rain" in upstream.last["messages"][-1]["content"]


@pytest.mark.parametrize("cut", [WEATHER[:58], fragment("get_weather", '{"city": "Po', index=0)])
def test_a_cut_off_call_is_reported_and_never_given_out(ask, upstream, cut):
    upstream.says(chat(cut, finish="length"))
    [choice] = ask().choices
    assert (choice.message.tool_calls, choice.finish_reason) == (None, "length")
    assert "was cut off" in choice.message.content


def test_a_call_to_no_offered_tool_is_reported_and_never_given_out(ask, upstream):
    upstream.says(chat(fragment("launch_rocket", "{}", index=0)))
    [choice] = ask().choices
    assert (choice.message.tool_calls, choice.finish_reason) == (None, "stop")
    assert "no tool named launch_rocket" in choice.message.content


@pytest.mark.parametrize(
    "first",
    [f"<think>{WEATHER}</think>", "<tool_response>rain</tool_response>", WEATHER.replace('"3"', '"many"')],
)
def test_a_reply_with_nothing_usable_is_asked_for_again(ask, upstream, first):
    usage = {"prompt_tokens": 10, "completion_tokens": 1}
    upstream.says(chat(first, finish="length", usage=usage), chat(WEATHER, usage=usage))
    reply = ask()
    assert (calls(reply), reply.usage.total_tokens) == ([PORTO], 22)
    assert not reply.choices[0].message.content
    assert upstream.last["messages"][-1]["content"].startswith("Hello\n\n")


def test_a_second_call_is_withheld_from_a_client_that_takes_one_at_a_time(ask, upstream):
    upstream.says(*[chat(WEATHER, WEATHER.replace("Porto", "Oslo"))] * 2)
    assert len(calls(ask())) == 2
    reply = ask(parallel_tool_calls=False)
    assert calls(reply) == [PORTO]
    assert "only one call" in reply.choices[0].message.content


@pytest.mark.parametrize("fields", [{"tools": []}, {"tool_choice": "none"}])
def test_without_tools_a_reply_is_passed_on_as_written(ask, upstream, fields):
    upstream.says(chat(WEATHER))
    reply = ask(**fields)
    assert (reply.choices[0].message.content, calls(reply)) == (WEATHER, [])
    assert "tools" not in upstream.last


def test_instructions_images_and_settings_reach_the_model(ask, upstream):
    parts = [{"type": "text", "text": "What is it?"}, {"type": "image_url", "image_url": {"url": PICTURE}}]
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]},
        {"role": "user", "content": parts},
    ]
    settings = {"temperature": 0, "top_p": 0.5, "seed": 0, "stop": ["END"], "max_tokens": 9}
    choice = {"type": "function", "function": {"name": "get_weather"}}
    upstream.says(chat(WEATHER))
    ask(messages, tool_choice=choice, extra_body={"top_k": 4}, **settings)
    sent = upstream.last
    assert sent["messages"] == [{"role": "system", "content": "Be brief.\n\nBe kind."}, messages[2]]
    assert sent.items() >= (settings | {"top_k": 4, "tool_choice": "required"}).items()
    assert [tool["function"]["name"] for tool in sent["tools"]] == ["get_weather"]


@pytest.mark.parametrize("forgotten", [False, True])
def test_signed_reasoning_goes_back_to_its_model(client, upstream, forgotten):
    extra, details = {"google": {"thought_signature": "s"}}, [{"type": "reasoning.encrypted", "data": "e"}]
    call = fragment("notes.add", '{"text": "x"}', index=0, id="signed", extra_content=extra)
    upstream.says(chat({"reasoning_details": details}, call), chat("Done."))
    reply = client.chat.completions.create(model="small", messages=HELLO, tools=TOOLS)
    message = reply.choices[0].message.to_dict()
    if forgotten:  # By the proxy, as after a restart.
        message["tool_calls"][0]["id"] = "older"
    else:  # Dropped by the client.
        del message["reasoning_details"], message["tool_calls"][0]["extra_content"]
    result = {"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "ok"}
    client.chat.completions.create(model="small", messages=[*HELLO, message, result], tools=TOOLS)
    sent = upstream.last["messages"][1]
    assert (sent["reasoning_details"], sent["tool_calls"][0]["extra_content"]) == (details, extra)


@pytest.mark.parametrize(
    ("answer", "status", "code"),
    [
        (refusal(400, "bad seed"), 400, "upstream_error"),
        (refusal(400, "maximum context length is 8"), 400, "context_length_exceeded"),
        (refusal(404, "model not found"), 404, "model_not_found"),
    ],
)
def test_an_upstream_error_keeps_its_meaning(ask, upstream, answer, status, code):
    upstream.says(answer)
    with pytest.raises(openai.APIStatusError) as raised:
        ask()
    assert (raised.value.status_code, raised.value.code) == (status, code)
    assert json.loads(answer.body)["error"]["message"] in raised.value.body["message"]


def test_a_rate_limit_says_how_long_to_wait(client, upstream):
    upstream.says(refusal(429, Retry_After="900"))
    with pytest.raises(openai.RateLimitError) as raised:
        client.chat.completions.create(model="busy", messages=HELLO)
    assert 800 < int(raised.value.response.headers["Retry-After"]) <= 900


def test_a_reply_that_breaks_off_is_an_error(ask, upstream):
    upstream.says(sse({"choices": [{"delta": {"content": "Half of "}}]}))
    with pytest.raises(openai.APIError, match="broke off"):
        ask(model="large")


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_ends_the_upstream_request(client, upstream, stream):
    dropped = threading.Event()

    def endless(handler):
        try:
            for _ in range(3000):
                handler.wfile.write(b'data: {"choices": [{"delta": {"content": "la "}}]}\n\n')
                time.sleep(0.01)
        except OSError:
            dropped.set()

    upstream.says(Answer(endless))
    if stream:
        with client.chat.completions.create(model="small", messages=HELLO, stream=True) as chunks:
            assert next(chunks).choices[0].delta.content == "la "
    else:
        with pytest.raises(openai.APITimeoutError):
            client.chat.completions.create(model="small", messages=HELLO, timeout=1)
    assert dropped.wait(20)


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("{", "Invalid JSON"),
        ("[]", "object"),
        ({}, "messages"),
        ({"messages": [{"role": "bard"}]}, "messages.0.role"),
        ({"messages": HELLO, "n": 2}, "n:"),
        ({"messages": HELLO, "logprobs": True}, "logprobs"),
        ({"messages": HELLO, "tool_choice": "required"}, "tool_choice"),
        ({"messages": HELLO, "tools": [{"type": "function"}]}, "tools.0.function"),
        ({"messages": HELLO, "tools": [{"function": {"name": "f", "parameters": {"properties": 3}}}]}, "f"),
        ({"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}, "input_audio"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": "a.png"}]}]}, "data:"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(stage, body, named):
    content = body if isinstance(body, str) else json.dumps(body)
    response = httpx2.post(f"{stage[1].url}/chat/completions", content=content, trust_env=False)
    assert response.status_code == 400
    assert named in response.json()["error"]["message"]


def test_half_an_emoji_and_a_sloppy_schema_are_served(stage, upstream):
    tools = [{"function": {"name": "f", "parameters": {"required": None}}}]
    body = json.dumps({"messages": [{"role": "user", "content": "Hi \ud83d"}], "tools": tools})
    upstream.says(chat("Hello"))
    assert httpx2.post(f"{stage[1].url}/chat/completions", content=body, trust_env=False).status_code == 200
    assert upstream.last["messages"][0]["content"] == "Hi ?"
    assert "required" not in upstream.last["tools"][0]["function"]["parameters"]


def test_a_pool_is_a_model(client, upstream):
    upstream.says(chat("One"), chat("Two"))
    replies = [client.chat.completions.create(model="pool/both", messages=HELLO) for _ in range(2)]
    assert {reply.memagen["model"] for reply in replies} == {"small", "large"}
    assert {model.id for model in client.models.list()} == {"small", "large", "pool/both"}


def test_a_proxy_without_a_token_spends_no_key(client, upstream):
    before = len(upstream.received)
    with pytest.raises(openai.AuthenticationError, match="uses a key"):
        client.chat.completions.create(model="paid/large", messages=HELLO)
    assert len(upstream.received) == before


def test_a_web_page_cannot_use_the_proxy(client):
    with pytest.raises(openai.PermissionDeniedError):
        client.models.list(extra_headers={"Origin": "https://example.org"})


def test_in_front_of_a_key_the_proxy_demands_its_own_token(home, model):
    flags = ("--model", "scripted", "--base-url", model.url, "--api-key-env", "SPARE")
    with opened(home, "proxy", "--port", 0, *flags, SPARE="upstream-key") as door:
        with pytest.raises(openai.AuthenticationError):
            openai.OpenAI(base_url=door.url, api_key="upstream-key").models.list()
        model.says("Hi")
        client = openai.OpenAI(base_url=door.url, api_key=door.token)
        assert client.chat.completions.create(model="gpt-4o", messages=HELLO).model == "scripted"
    assert model.keys == ["Bearer upstream-key"]
    assert door.process.returncode == 130
