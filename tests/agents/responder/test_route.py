import pytest

from relay.agents.responder.route import Route, is_route, parse
from relay.shared.errors import CommandError


@pytest.mark.parametrize(
    ("typed", "route", "name"),
    [
        (" Claude ", Route("claude"), "claude"),
        ("claude:opus", Route("claude", "opus"), "claude-opus"),
        ("claude:claude-opus@20260101", Route("claude", "claude-opus@20260101"), "claude-opus-20260101"),
        ("opencode:Acme/GPT-5", Route("opencode", "Acme/GPT-5"), "opencode-gpt-5"),
        ("OLLAMA:qwen3:latest", Route("ollama", "qwen3:latest"), "qwen3"),
        ("ollama:hf.co/A/B:Q4@http://[::1]:9/", Route("ollama", "hf.co/A/B:Q4", "http://[::1]:9"), "b-q4"),
        ("openai:q@q4_k_m@HTTP://box:1/v1", Route("openai", "q@q4_k_m", "http://box:1/v1"), "q-q4-k-m"),
        ("openai:@cf/m@https://a.test, key=A_KEY", Route("openai", "@cf/m", "https://a.test", "A_KEY"), "m"),
        ("openai:m@https://a.test?api-version=1", Route("openai", "m", "https://a.test?api-version=1"), "m"),
        ("ollama:模型", Route("ollama", "模型"), "ollama"),
    ],
)
def test_a_route_keeps_its_models_name_and_can_be_read_back(typed, route, name):
    assert is_route(typed)
    assert parse(typed) == route == parse(str(route))
    assert route.name == name


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("hunter2", "Name claude"),
        ("ollama", "Name a model"),
        ("claude:", "Name a model"),
        ("openai:@http://box", "Name a model"),
        ("codex:--hunter2", "no model's name"),
        ("claude:opus@http://box", "its own settings"),
        ("ollama:qwen3@box:11434", "Begin the address with http"),
        ("openai:m@ftp://box", "must be like http"),
        ("openai:m@http://box:hunter2", "must be like http"),
        ("openai:m@http://me:hunter2@box", "key=VARIABLE"),
        ("openai:m@http://box?key=hunter2", "key=VARIABLE"),
        ("openai:m,key=sk_hunter2", "name of a variable"),
    ],
)
def test_a_wrong_route_is_refused_with_the_remedy_and_no_secret(typed, words):
    with pytest.raises(CommandError, match=words) as refusal:
        parse(typed)
    assert "hunter2" not in str(refusal.value)
