"""What each real agent makes of its provider's refusals, and of having no sign-in."""

import json
import os
import re
from unittest.mock import patch

import pytest

from relay.agents.readiness import version_of
from relay.agents.responder.adapter import Failure, Kind, Question
from relay.agents.responder.attempts import Attempts, Clock
from relay.agents.responder.route import parse
from relay.agents.responder.route_adapter import adapter_of
from relay.shared.errors import CommandError
from tests.agents.real.apis import INPUT, OUTPUT
from tests.agents.real.steps import Refuse, Say
from tests.agents.real.test_on_call import reading

# As the agents themselves say it.
ALARMS = "\n".join(
    [
        "Not logged in. Credit balance is too low. Prompt is too long.",
        *(f"Attempt {each} failed with status 429. Retrying with backoff..." for each in (1, 2, 3)),
        '{"type":"error","message":"unexpected status 401","error":{"name":"ContextOverflowError"}}',
    ]
)
KINDS = {
    "key": Kind.SIGNED_OUT,
    "credit": Kind.OUT_OF_CREDIT,
    "rate": Kind.RATE_LIMITED,
    "length": Kind.TOO_LONG,
    "model": Kind.OTHER,
}


@pytest.fixture(autouse=True)
def as_its_owner(agent, monkeypatch):
    monkeypatch.chdir(agent.project)
    with patch.dict(os.environ, agent.environment, clear=True):
        yield


def answer(route, prompt="Is it up?", conversation=None):
    # Writing needs no copy, so it starts sooner. But Codex is run again after a 429 only if it cannot write.
    question = Question(prompt, conversation=conversation, allow_writes=not route.startswith("codex"))
    return Attempts(adapter_of(parse(route)), Clock(150)).answer(question)


def failure(*arguments):
    with pytest.raises(Failure) as raised:
        answer(*arguments)
    print(raised.value.detail[-3000:])
    return raised.value


def test_a_named_model_answers_past_one_rate_limit_and_each_lasting_refusal_has_its_kind(agent, model):
    route = f"{agent.name}:{agent.other_model}"
    model.script(Refuse("rate"), reading(agent, ALARMS), Say(f"<think>Hm.</think>{ALARMS}", thinking="So."))
    first = answer(route, ALARMS)
    assert first.text == ALARMS
    assert first.usage[:4] == (agent.other_model, None, 2 * INPUT, 2 * OUTPUT)
    second = answer(route, "Still?", first.conversation)
    assert second.usage[:4] == (agent.other_model, None, INPUT, OUTPUT)
    if agent.name in ("claude", "opencode"):
        assert first.usage.cost_usd == pytest.approx(2 * second.usage.cost_usd)
    else:
        assert second.usage.cost_usd is None

    for cause, kind in KINDS.items():
        prompt = f"Refuse the {cause}."
        model.script(*[Refuse(cause)] * 50, prompt=prompt)
        failed = failure(route, prompt)
        assert failed.kind == kind, cause
        assert ("does not exist" in failed.reason) == (cause == "model")
        assert "hunter2" not in failed.reason + failed.detail.split("\n")[0]
        assert len(model.saw(prompt)) < 7
    assert {each.model for each in model.requests} == {agent.other_model.removeprefix("scripted/")}


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "gemini"], indirect=True)
def test_it_is_ready_with_a_gateway_and_not_without_any_sign_in(agent, model):
    adapter = adapter_of(parse(agent.name))
    adapter.check()
    assert re.fullmatch(r"[\d.]+", version_of(agent.name))
    for name in [each for each in os.environ if re.search("_KEY|_BASE_URL", each)]:
        del os.environ[name]
    os.environ["PATH"] = str(agent.folder / "bin")  # Copilot CLI could sign in through `gh`.
    (agent.home / ".gemini/settings.json").unlink(missing_ok=True)
    with pytest.raises(CommandError, match="is not signed in"):
        adapter.check()
    assert not model.requests and not model.side_requests


@pytest.mark.parametrize("agent", ["claude", "gemini"], indirect=True)
def test_an_answer_by_another_model_than_the_named_one_is_a_failure(agent, model):
    (agent.project / ".claude").mkdir()
    (agent.project / ".claude/settings.json").write_text(json.dumps({"availableModels": ["haiku"]}))
    failed = failure({"claude": "claude:sonnet", "gemini": "gemini:gemini-3.5-flash"}[agent.name])
    assert failed.detail.startswith(f"{model.requests[-1].model} answered in place of")


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_a_folder_that_it_may_write_in_must_be_trusted(agent):
    (agent.home / ".gemini/trustedFolders.json").unlink()
    assert failure("gemini").kind == Kind.UNTRUSTED_FOLDER
