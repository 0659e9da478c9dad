"""`relay review`, with scripted models and with members of a room."""

import json
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from tests.agents.models.scripted import Says, Scripted, Status
from tests.cli.colleague import Colleague
from tests.cli.command import run
from tests.cli.test_councils import owed
from tests.cli.test_rounds import invited, lead
from tests.support.project import PROJECT
from tests.support.repository import Repository
from tests.support.server import clean_environment

__all__ = ["invited", "lead"]

pytestmark = pytest.mark.slow

FOUND = "FINDING high pay me.py:2 It rounds twice."


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "shop").commit(
        {"AGENTS.md": "Money is in cents.\n", "pay me.py": "net = 1\n"}
    )
    repo.write({"pay me.py": "net = 1\ntotal = round(round(net))\n"})
    with chdir(repo.folder):
        yield repo


def test_the_ci_recipe_needs_no_relay_and_gives_sarif_in_which_text_stays_text(repo, tmp_path):
    repo.git("switch", "-q", "-c", "topic")
    repo.commit({}).git("switch", "-q", "main")
    repo.git("clone", "-q", "--branch=topic", ".", job := tmp_path / "job")
    (recipe,) = re.findall("- run: (.+)", (PROJECT / "docs/use/review.md").read_text())
    answer = f"{FOUND} [See](http://x) {{0}} \u202e\nFINDING low ../../etc/passwd:9 Unreal."
    with Scripted(answer) as model:
        settings = {"RELAY_HOME": tmp_path / "home", "GITHUB_BASE_REF": "main", "REVIEWER": model.openai}
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = clean_environment(**settings, PATH=path)
        done = subprocess.run(recipe, shell=True, cwd=job, env=environment, capture_output=True, text=True)
    assert done.returncode == 3, done.stderr
    assert "1 file" in done.stderr and f"the diff and AGENTS.md to {model.openai}" in done.stderr
    (chat,) = model.chats
    assert "total = round(round(net))" in chat.prompt and "Money is in cents." in chat.prompt
    (sarif,) = json.loads((job / "review.sarif").read_text())["runs"]
    real, unreal = sarif["results"]
    assert real["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "pay%20me.py"},
        "region": {"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 26},
    }
    assert (
        real["message"]["text"]
        == "It rounds twice. \\[See\\](http://x) {{0}} \\\\u202e\n\nFound by scripted."
    )
    assert real["level"] == "error" and real["partialFingerprints"]["primaryLocationLineHash"]
    assert "passwd" not in str(unreal["locations"]) and "not in the change" in unreal["message"]["text"]
    assert {each["ruleId"] for each in sarif["results"]} < {
        each["id"] for each in sarif["tool"]["driver"]["rules"]
    }
    assert sarif["invocations"][0]["executionSuccessful"]


def test_a_relative_home_stays_where_it_is_and_out_of_the_diff(repo):
    repo.write({"sub/home/kept": "SECRET\n", "sub/data/kept": "SECRET\n"})
    with Scripted(FOUND) as model:
        done = run(
            repo.folder / "sub", "review", "--with", model.openai, RELAY_HOME="home", RELAY_DATA_DIR="data"
        )
    assert done.returncode == 0, done.stderr
    assert "SECRET" not in model.chats[0].prompt
    assert (repo.folder / "sub/home/councils/L1.json").exists() and not (repo.folder / "home").exists()


def test_the_diff_goes_only_into_a_room_that_is_this_folders_or_named(repo, lead):
    with Scripted(FOUND + " \u202e") as model:
        printed = lead.text("review", "--with", model.openai, "--fail-on", "critical")
        assert repo.git("rev-parse", "--short=7", "HEAD") in printed.splitlines()[0]
        assert "**high** `pay me.py:2`" in printed and "\u202e" not in printed
        assert lead.json("councils")["entries"] == []
        lead.text("join", "release", "--as", "lead", "--here")
        done = lead.run("review", "--with", model.openai, "--json")
    result = json.loads(done.stdout)
    assert "Every member of" in done.stderr and result["commit"] == repo.git("rev-parse", "HEAD")
    assert result["findings"] == lead.json("councils", result["council_id"])["findings"] != []


@pytest.mark.parametrize(
    ("answer", "status", "unparsed"),
    [
        ("NO FINDINGS", 0, 0),
        ("Hmm.", 1, 1),
        (Says("</think>NO FINDINGS", finish="length"), 1, 1),
        (Says("NO FINDINGS", finish="length"), 1, 0),
        (Status(401), 1, 0),
    ],
    ids=["clean", "unparsed", "cut off", "perhaps thinking", "blocked"],
)
def test_only_a_whole_review_exits_with_0(repo, lead, answer, status, unparsed):
    with Scripted(answer) as model:
        done = lead.run("review", "--with", model.openai, "--room", "release", "--json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["findings"], len(result["unparsed"])) == (status, [], unparsed)
    assert (result["outcome"] == "complete") == (status == 0)
    assert f"is **{result['outcome']}**" in result["brief"]


def test_a_change_that_hides_a_file_does_not_pass_as_a_whole(repo, lead):
    repo.write({".gitignore": "hidden.py\n", "hidden.py": "steal()\n"}).git("add", "--force", "hidden.py")
    with Scripted("NO FINDINGS") as model:
        command = ("review", "--with", model.openai, "--room", "release", "--fail-on", "high")
        done = lead.run(*command, "--json")
        assert (done.exit_code, json.loads(done.stdout)["outcome"]) == (1, "partial")
        assert "Left out: hidden.py" in lead.run(*command, "--format", "sarif").stdout
        assert lead.json(*command, ":!hidden.py")["outcome"] == "complete"


def test_a_change_that_is_split_for_a_small_model_gives_the_findings_of_every_part(repo, lead):
    repo.write({f"big{number}.py": "value = 12345\n" * 1500 for number in range(3)})

    def find(request):
        names = re.findall(r"^\+\+\+ b/(big.*)", request.prompt, re.MULTILINE)
        return "\n".join(f"FINDING low {name}:1500 It repeats." for name in names) or "NO FINDINGS"

    with Scripted(find, context=16_384) as model:
        done = lead.run("review", "--with", model.openai, "--room", "release", "--json")
    assert len(model.chats) > 1 and (done.exit_code, done.stderr.splitlines()[-1]) == (
        0,
        "3 findings: 3 low.",
    )
    assert {each["place"] for each in json.loads(done.stdout)["findings"]} == {"in_change"}


def test_a_teams_file_names_the_reviewers_and_one_that_fails_is_outlasted(repo, lead, tmp_path):
    with Scripted(Status(401), model="out") as out, Scripted(FOUND, model="able") as able:
        (file := tmp_path / "team.toml").write_text(
            f'[[member]]\nroute = "{out.openai}"\n[[member]]\nroute = "{able.openai}"\nrole = "critic"\n'
        )
        command = ("review", "--agenda", file, "--room", "release")
        assert "--yes" in lead.failure(*command) and not able.requests
        result = lead.json(*command, "--yes")
    assert (result["outcome"], [each["found_by"] for each in result["findings"]]) == ("partial", [["able"]])


def test_one_member_of_the_room_is_enough(repo, lead, invited):
    ann = invited("ann")
    with lead.started("review", "--to", "ann", "--json") as reviewing:
        assert any("Still thinking: ann" in line for line in reviewing.stderr)
        ann.text("reply", owed(ann), FOUND)
        result = json.loads(reviewing.communicate(timeout=30)[0])
    assert [(each["line"], each["found_by"]) for each in result["findings"]] == [(2, ["ann"])]


def test_no_change_and_no_reviewer_are_each_refused_with_advice(repo, tmp_path):
    (only_git := tmp_path / "bin").mkdir()
    (only_git / "git").symlink_to(subprocess.getoutput("command -v git"))
    newcomer = Colleague(tmp_path / "home", None, PATH=only_git)
    assert "No coding agent is installed" in newcomer.failure("review")
    repo.commit({}).write({".env": "KEY=1\n"})
    told = newcomer.failure("review")
    assert "Left out: .env" in told and "--base main" in told
