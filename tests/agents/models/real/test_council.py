import json

import pytest

from tests.agents.models.servers import ANSWER_TOKENS
from tests.cli.command import run

pytestmark = pytest.mark.timeout(400)

AGENDA = '[[step]]\nname = "say"\nask = "members"\nprompt = "Choose."\n'


def council(folder, *routes):
    (folder / "one.toml").write_text(AGENDA)
    words = ["Which queue?", "--agenda=one.toml", "--json", *(f"--with={each}" for each in routes)]
    return run(folder, "council", *words, RELAY_HOME=folder / "home")


def test_both_servers_take_part_in_a_council_with_nothing_set_up(ollama, llama_cpp, scratch):
    done = council(scratch, f"ollama:tiny@{ollama}", f"openai:tiny@{llama_cpp}")
    assert done.returncode == 0, done.stderr
    seats = json.loads(done.stdout)["seats"]
    assert sorted(each["name"] for each in seats) == ["tiny", "tiny-2"]
    assert [(each["model"], each["output_tokens"]) for each in seats] == [("tiny", ANSWER_TOKENS)] * 2


def test_no_council_opens_with_a_model_that_is_not_there(llama_cpp, scratch):
    done = council(scratch, f"openai:qwen3@{llama_cpp}")
    assert (done.returncode, done.stdout) == (1, "")
    starting, refusal = done.stderr.splitlines()
    assert "throwaway relay" in starting and "has no model qwen3" in refusal
