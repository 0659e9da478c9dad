"""`relay models`, on a computer that has no coding agent."""

import json
import subprocess
import sys
import threading

import pytest

from tests.agents.models.scripted import Scripted, Status
from tests.cli.command import run

pytestmark = pytest.mark.slow


@pytest.fixture
def models(tmp_path):
    return lambda *words, **settings: run(
        tmp_path, "models", *words, PATH=tmp_path, HOME=tmp_path, **settings
    )


def test_it_lists_agents_and_ollamas_models_and_asks_none_of_them_anything(models):
    with Scripted(model="qwen3") as server:
        server.pages["/api/tags"]["models"].append({"name": "big:cloud", "remote_host": "https://ollama.com"})
        done = models("--json", OLLAMA_HOST=server.url)
    rows = {each["route"]: each for each in json.loads(done.stdout)}
    assert (done.returncode, server.chats) == (0, [])
    assert rows["ollama:qwen3"] == {"route": "ollama:qwen3", "kind": "model", "ready": True, "problem": None}
    assert [route for route, each in rows.items() if each["ready"]] == ["ollama:qwen3"]
    assert "cloud model" in rows["ollama:big:cloud"]["problem"]
    assert rows["claude"]["problem"] == "Claude Code is not installed, or not on PATH."


def test_an_ollama_that_is_not_running_is_one_line_of_the_list(models):
    done = models()
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].split()[:5] == ["ollama", "no", "-", "Nothing", "answers"]


def test_it_fails_if_a_route_that_it_was_given_is_not_ready(models):
    with Scripted() as server:
        done = models(server.openai, f"openai:other@{server.url}")
    assert done.returncode == 1
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["Ready", "yes", "no"]


def test_measure_checks_each_answer_and_writes_nothing(models, tmp_path):
    with Scripted("17 x 23 = **391**.", "8100", "<think>3?</think>Line 4") as server:
        done = models("--measure", server.ollama, "--json")
    [row] = json.loads(done.stdout)
    assert [each["passed"] for each in row["tasks"]] == [True, False, True]
    assert (done.returncode, row["passed"], row["input_tokens"], row["output_tokens"]) == (0, 2, 33, 21)
    assert "3 questions, with 60 s for each" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_measure_gives_up_on_a_slow_task_and_stops_at_a_refusal(models):
    over = threading.Event()
    with Scripted(lambda request: over.wait(100) and "Late.") as slow, Scripted(Status(429)) as limited:
        done = models("--measure", slow.ollama, "--seconds", "1")
        over.set()
        refused = models("--measure", limited.openai)
    assert (done.returncode, refused.returncode, len(limited.chats)) == (1, 1, 1)
    assert "0 of 3" in done.stdout and "It was stopped after 1 s." in done.stdout
    assert "limiting the rate" in refused.stdout


def test_measure_needs_a_route(models):
    done = models("--measure")
    assert done.returncode == 2 and "Name what to measure" in done.stderr


def test_commands_load_no_client_for_models_until_one_is_named():
    program = (
        "import sys, relay.cli.agents.models, relay.cli.agents.on_call, relay.cli.council.host;"
        "print([name for name in sys.modules if name.startswith(('httpx', 'relay.agents.models'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
