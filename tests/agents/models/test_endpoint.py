"""What the tiny model cannot be made to do, from a scripted server."""

import logging

import pytest

from relay.agents.responder.adapter import Kind, NotNow, Usage
from relay.agents.responder.programs import UNFINISHED
from tests.agents.models.ask import adapter, ask, failure_of, why_not_ready
from tests.agents.models.scripted import Says, Scripted, Status
from tests.support.server import free_port

both = pytest.mark.parametrize("style", ["ollama", "openai"])


@both
def test_an_answer_comes_with_its_usage_and_without_its_thinking(style):
    with Scripted(Says("<think>secret</think>Use Redis.", thinking="secret")) as server:
        answer = ask(getattr(server, style))
    assert (answer.text, answer.usage) == ("Use Redis.", Usage("scripted", None, 11, 7))
    assert [each.prompt for each in server.chats] == ["Which queue?"]


@both
@pytest.mark.parametrize("thought", [Says(thinking="secret"), Says("<think>secret", finish="length")])
def test_thinking_with_no_answer_gets_one_more_try(style, thought):
    with Scripted(thought, "Use Redis.") as server:
        answer = ask(getattr(server, style))
    assert (answer.text, answer.usage.output_tokens) == ("Use Redis.", 14)
    assert server.chats[1].prompt.startswith("Which queue?\n\nGive your final answer")
    assert [each.body.get("think") for each in server.chats] == [None, False if style == "ollama" else None]

    with Scripted(thought) as server:
        failure = failure_of(getattr(server, style))
    assert (failure.kind, failure.reason) == (Kind.CUT_OFF, "its model thought, and gave no answer.")
    assert (len(server.chats), failure.usage.output_tokens) == (2, 14)


@both
@pytest.mark.parametrize("finish", ["length", None])
def test_half_an_answer_says_so(style, finish):
    with Scripted(Says("Do not", finish=finish)) as server:
        server.pages["/api/show"]["template"] = "<|im_start|>{{ .Prompt }}<|im_start|>assistant\n"
        server.pages["/v1/models"]["data"][0]["owned_by"] = "llamacpp"
        server.pages["/apply-template"] = {"prompt": "<|im_start|>assistant\n<think>\n\n</think>\n\n"}
        assert ask(getattr(server, style)).text == "Do not" + UNFINISHED
    for half in (Says("secret</think>Do not", finish=finish), Says("Do not", "secret", finish)):
        with Scripted(half) as server:
            assert ask(getattr(server, style)).text == "Do not" + UNFINISHED


@pytest.mark.parametrize(
    ("style", "shown"),
    [
        ("openai", "organization_owner"),
        ("openai", "llamacpp"),
        ("ollama", ""),
        ("ollama", "{{ .Prompt }}"),
        ("ollama", "{{ .Prompt }}<|im_start|>assistant\n<think>\n"),
    ],
)
@pytest.mark.parametrize(
    "cut", [Says("secret", finish="length"), Says("secret\n```c\n</think>\nLook:\n```\nint", finish=None)]
)
def test_what_is_cut_off_and_cannot_be_told_from_thinking_is_no_answer(style, shown, cut):
    with Scripted(cut, "Use Redis.", cut) as server:
        server.pages["/api/show"]["template"] = server.pages["/v1/models"]["data"][0]["owned_by"] = shown
        assert ask(getattr(server, style)).text == "Use Redis."
        failure = failure_of(getattr(server, style))
    assert failure.reason == "its model was cut off in what may be its thinking."
    assert (failure.kind, len(server.chats)) == (Kind.CUT_OFF, 4)


def test_ollamas_lines_are_split_only_at_line_feeds():
    with Scripted(Status(200, '{"message": {"content": "a\u2028b"}, "done": true}')) as server:
        assert ask(server.ollama).text == "a\u2028b"


def test_a_server_may_answer_whole_and_in_parts_and_with_a_cost():
    parts = [{"type": "thinking", "thinking": "secret"}, {"type": "text", "text": "Use Redis."}]
    whole = {"choices": [{"message": {"content": parts}, "finish_reason": "stop"}], "usage": {"cost": 0.25}}
    with Scripted(Status(200, whole)) as server:
        answer = ask(server.openai)
    assert (answer.text, answer.usage.cost_usd) == ("Use Redis.", 0.25)


@both
@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (401, {"code": "invalid_api_key"}, Kind.SIGNED_OUT),
        (402, {}, Kind.OUT_OF_CREDIT),
        (429, {"code": "insufficient_quota"}, Kind.OUT_OF_CREDIT),
        (429, {}, Kind.RATE_LIMITED),
        (200, {"code": 429}, Kind.RATE_LIMITED),
        (400, {"code": "context_length_exceeded"}, Kind.TOO_LONG),
        (500, {"code": "own_key"}, Kind.OTHER),
    ],
)
def test_a_refusal_has_its_kind_and_repeats_nothing(style, status, error, kind, monkeypatch, caplog):
    monkeypatch.setenv("OWN", "own_key")
    caplog.set_level(logging.DEBUG)
    with Scripted(Status(status, {"error": {**error, "message": "own_key: Which queue?"}})) as server:
        failure = failure_of(f"{getattr(server, style)},key=OWN")
    assert failure.kind is kind
    assert server.url in failure.detail and server.url not in failure.reason
    assert not any(each in failure.detail + failure.reason + caplog.text for each in ("own_key", "Which"))


@both
def test_only_the_key_that_the_route_names_is_sent_and_never_through_a_proxy(style, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login secret password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OLLAMA_API_KEY"):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("OWN", "mine")
    with Scripted("Yes.") as server, Scripted("No.") as other:
        for name in ("OPENAI_BASE_URL", "OLLAMA_HOST", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        ask(getattr(server, style))
        assert not any("authorization" in each.headers for each in server.requests)
        ask(f"{getattr(server, style)},key=OWN")
    assert server.chats[1].headers["authorization"] == "Bearer mine"
    assert "secret" not in str(server.requests)
    assert other.requests == []


@both
def test_a_redirect_is_not_followed(style):
    with Scripted("No.") as other, Scripted(Status(307, "", {"Location": f"{other.url}/api/chat"})) as server:
        assert "A redirect is never followed" in failure_of(getattr(server, style)).detail
    assert other.requests == []


@both
def test_a_server_that_is_not_there_is_this_machines_fault(style):
    route = f"{style}:m@http://127.0.0.1:{free_port()}"
    assert "Nothing answers at http://127.0.0.1" in why_not_ready(route)
    with pytest.raises(NotNow):
        ask(route)


@both
def test_another_kind_of_server_is_not_ready(style):
    with Scripted() as server:
        server.pages = dict.fromkeys(server.pages, "<html>")
        assert "does not answer as this kind of server does" in why_not_ready(getattr(server, style))


@both
def test_a_model_that_has_gone_since_the_check_is_not_replaced(style):
    with Scripted("No.") as server, Scripted(model="scripted-2") as later:
        adapter(getattr(server, style)).check()
        server.pages = later.pages
        with pytest.raises(NotNow) as caught:
            ask(getattr(server, style))
    assert "has no model scripted. The nearest names there: scripted-2" in caught.value.cause
    assert server.chats == []


def test_a_cloud_model_is_not_at_the_address_that_lists_it():
    with Scripted("No.") as server:
        server.pages["/api/tags"]["models"][0]["remote_host"] = "https://ollama.com:443"
        server.pages |= {"/api/version": {"version": "0.24.0"}, "/v1/models": {"data": [{"id": "scripted"}]}}
        for route in (server.ollama, server.openai, f"ollama:big:120b-cloud@{server.url}"):
            assert "is a cloud model" in why_not_ready(route)
    assert "/api/show" not in [each.path for each in server.requests]


def test_a_model_that_only_embeds_is_not_ready():
    with Scripted() as server:
        server.pages["/api/show"]["capabilities"] = ["embedding"]
        assert "does not write text" in why_not_ready(server.ollama)


@pytest.mark.parametrize(
    "too_small",
    [
        Status(400, {"error": "the input length exceeds the context length"}),
        Says("Cut by an old Ollama.", usage={"prompt_tokens": 16_384}),
        Says("No room to", finish="length", usage={"prompt_tokens": 16_380}),
    ],
)
def test_ollamas_context_grows_when_the_estimate_was_too_small(too_small):
    with Scripted(too_small, "Yes.", context=131_072) as server:
        assert ask(server.ollama).text == "Yes."
    assert [each.body["options"]["num_ctx"] for each in server.chats] == [16_384, 32_768]


def test_a_context_that_ollama_has_in_memory_is_kept_if_it_is_enough():
    with Scripted("Yes.", context=131_072) as server:
        server.pages["/api/ps"] = {"models": [{"name": "scripted:latest", "context_length": 20_000}]}
        ask(server.ollama)
        ask(server.ollama, "word " * 20_000)
    assert [each.body["options"]["num_ctx"] for each in server.chats] == [20_000, 65_536]


def test_a_question_that_was_cut_behind_a_gateway_is_too_long():
    with Scripted(Says("Looks fine.", usage={"prompt_tokens": 4096})) as server:
        server.pages["/v1/models"] = {"data": [{"id": "scripted"}]}
        assert adapter(server.openai).most_bytes() is None
        assert failure_of(server.openai, "word " * 6000).kind is Kind.TOO_LONG
        assert ask(server.openai, "word " * 3000).text == "Looks fine."


def test_vllm_and_lm_studio_say_how_much_a_model_takes():
    with Scripted(context=4096) as server:
        assert adapter(server.openai).most_bytes() == 7680
        loaded = {"id": "scripted", "max_context_length": 131_072, "loaded_context_length": 4096}
        server.pages = {
            "/v1/models": {"data": [{"id": "scripted"}]},
            "/api/version": {"error": "Unexpected endpoint or method."},
            "/api/v0/models": {"data": [loaded]},
        }
        assert adapter(server.openai).most_bytes() == 7680


def test_openrouter_has_its_key_checked_and_is_told_not_to_compress():
    with Scripted("Yes.") as server:
        server.pages["/v1/models"] = {"data": [{"id": "a/b", "context_length": 8192, "top_provider": {}}]}
        route = f"openai:a/b:nitro@{server.url}/v1"
        ask(route)
        server.pages["/v1/key"] = Status(401)
        assert "wants a key" in why_not_ready(route)
    assert server.chats[0].body["plugins"] == [{"id": "context-compression", "enabled": False}]


def test_azure_is_asked_whether_it_has_the_deployment(monkeypatch):
    def azure(request):
        if request.path != "/openai/deployments/big/chat/completions?api-version=2024-10-21":
            return Status(404, {"error": {"code": "DeploymentNotFound"}})
        return "Yes." if request.body["messages"] else Status(400, {"error": {"code": "empty_array"}})

    monkeypatch.setenv("OWN", "mine")
    with Scripted(azure) as server:
        address = f"{server.url}?api-version=2024-10-21,key=OWN"
        assert "has no deployment small" in why_not_ready(f"openai:small@{address}")
        assert ask(f"openai:big@{address}").text == "Yes."
    assert {each.headers["api-key"] for each in server.requests} == {"mine"}


@pytest.mark.parametrize("tag", ["<think>", "<seed:think>", "<|channel|>analysis<|message|>"])
def test_vllms_thinking_is_dropped_though_it_was_cut_off_before_its_only_tag(tag):
    with Scripted(Says("secret", finish="length"), "Use Redis.") as server:
        server.pages["/v1/models"]["data"][0]["owned_by"] = "vllm"
        server.pages["/tokenize"] = {"token_strs": ["assistant", "Ċ", tag, "Ċ"]}
        assert ask(server.openai).text == "Use Redis."
    assert server.chats[1].body["chat_template_kwargs"] == {"enable_thinking": False}
