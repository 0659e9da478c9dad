"""Real servers and a tiny model. These show the wire, and nothing of the quality of answers."""

import json

import httpx
import pytest

from relay.agents.responder.adapter import Kind
from relay.agents.responder.programs import UNFINISHED
from tests.agents.models import servers
from tests.agents.models.ask import adapter, ask, failure_of, why_not_ready
from tests.cli.command import run

pytestmark = pytest.mark.timeout(400)

# Each digit and each space is a token.
OVER_THE_DEFAULT = "1 " * 160
OVER_THE_MOST = "1 " * servers.CONTEXT


@pytest.fixture(params=["ollama", "ollama in the style of OpenAI", "llama.cpp"])
def route(request):
    if request.param == "llama.cpp":
        return f"openai:tiny@{request.getfixturevalue('llama_cpp')}"
    url = request.getfixturevalue("ollama")
    return f"ollama:tiny@{url}" if request.param == "ollama" else f"openai:tiny@{url}/v1"


def chat(url, model, prompt):
    body = {"model": model, "messages": [{"role": "user", "content": prompt}], "max_tokens": 1}
    return httpx.post(f"{url}/chat/completions", json=body, timeout=200, trust_env=False).raise_for_status()


def test_a_model_answers_and_says_that_its_limit_cut_it_off(route):
    answer = ask(route, "Tell a long story.")
    assert answer.text.endswith(UNFINISHED) and answer.text.removesuffix(UNFINISHED).strip()
    assert (answer.usage.model, answer.usage.output_tokens) == ("tiny", servers.ANSWER_TOKENS)
    assert answer.usage.input_tokens > 5
    assert adapter(route).most_bytes() == 15_360


def test_a_question_past_the_models_context_is_too_long(route):
    assert failure_of(route, OVER_THE_MOST).kind is Kind.TOO_LONG


def test_a_model_that_is_not_there_is_not_ready(route):
    assert "has no model tiny2. The nearest names there: tiny" in why_not_ready(
        route.replace("tiny", "tiny2")
    )


def test_llama_cpp_itself_would_have_answered_for_that_name(llama_cpp):
    assert chat(llama_cpp, "tiny2", "Hello").json()["choices"]


def test_a_question_that_ollama_would_cut_is_read_whole(ollama):
    assert chat(f"{ollama}/v1", "tiny", OVER_THE_DEFAULT).json()["usage"]["prompt_tokens"] <= 256
    for route in (f"openai:tiny@{ollama}/v1", f"ollama:tiny@{ollama}"):
        assert ask(route, OVER_THE_DEFAULT).usage.input_tokens > 320


def test_llama_cpps_key_is_checked_before_any_question(monkeypatch):
    with servers.llama_cpp("--api-key", "right", context=256) as url:
        assert "wants a key" in why_not_ready(f"openai:tiny@{url}")
        monkeypatch.setenv("OWN", "wrong")
        assert "refused the key in OWN" in why_not_ready(f"openai:tiny@{url},key=OWN")
        monkeypatch.setenv("OWN", "right")
        assert ask(f"openai:tiny@{url},key=OWN").usage.output_tokens


def test_thinking_that_the_template_opened_is_no_answer_when_it_is_cut_off(tmp_path):
    turns = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    (tmp_path / "template").write_text(turns + "<|im_start|>assistant\n<think>")
    options = ("--chat-template-file", tmp_path / "template", "--reasoning-format", "none")
    with servers.llama_cpp(*options, context=256) as url:
        assert failure_of(f"openai:tiny@{url}").reason == "its model thought, and gave no answer."


def test_relay_models_lists_and_measures_them(ollama, llama_cpp, tmp_path):
    def rows(*words):
        done = run(tmp_path, "models", "--json", *words, OLLAMA_HOST=ollama, PATH=tmp_path, HOME=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    assert [each["route"] for each in rows() if each["ready"]] == ["ollama:tiny"]
    measured = rows("--measure", "ollama:tiny", f"openai:tiny@{llama_cpp}")
    assert [len(each["tasks"]) for each in measured] == [3, 3]
    assert all(each["input_tokens"] > 100 for each in measured)
