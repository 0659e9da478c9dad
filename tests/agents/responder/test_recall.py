"""A connected name between its responder and its windows. tests/agents/real copies real sessions."""

import json
import os

import psutil
import pytest

from relay.agents import hand_over, setups
from relay.client import Participant
from relay.server.access.presence.attention import LAST_SIGN
from tests.agents.connect.window import Window
from tests.agents.responder.desk import stop
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

# It answers with what its session's transcript says, once no file `hold` is there.
CLAUDE = """#!/bin/sh
flags="--tools --permission-mode --safe-mode --strict-mcp-config --restricted"
case "$1" in --help|auth) echo "$flags"; exit;; esac
for each; do case "$each" in --resume=*) said=$(cut -d'"' -f8 "${each#*=}");; esac; done
echo $$ >> "$HOME/project/runs"
while test -e "$HOME/hold"; do sleep 0.1; done
printf '{"type": "result", "result": "%s", "session_id": "copy", "is_error": false}\n' "$said"
"""


@pytest.fixture
def scout(desk):
    (program := desk.folder / "bin/claude").parent.mkdir()
    program.write_text(CLAUDE)
    program.chmod(0o755)
    desk.environment |= {"HOME": str(desk.folder), "PATH": f"{program.parent}:{os.environ['PATH']}"}
    desk.environment.pop("CLAUDE_CONFIG_DIR", None)
    me = Participant.enter(None, "scout", home=desk.owner.home)
    folder = desk.project.resolve()
    setups.save(
        desk.owner.home, "claude", folder, setups.Setup("claude", str(folder), desk.room.id, "scout", 0)
    )
    return me


def new_window(desk):
    window = Window(desk.owner)
    window.folder = desk.project
    return window


def first_words(window):
    """A hook says nothing while a slow call of the responder's is under way."""
    window.hook("SessionStart")
    return wait_until(lambda: window.hook("UserPromptSubmit"), 90, 1)


def end(desk, window, knowing):
    (path := desk.folder / f".claude/projects/any/{window.session}.jsonl").parent.mkdir(
        parents=True, exist_ok=True
    )
    path.write_text(json.dumps({"type": "assistant", "text": knowing, "uuid": "1"}, separators=(",", ":")))
    window.hook("SessionEnd")


def had_session(desk, knowing):
    (window := new_window(desk)).open()
    end(desk, window, knowing)


def shown(desk):
    return next(each for each in desk.lead.room.sessions() if each.title == "scout")


def ask(desk, content="What do you know?", **options):
    return desk.outcome(desk.lead.ask(content, "scout", **options))


def test_a_window_takes_over_in_the_midst_of_a_run_and_its_session_answers_next(desk, scout):
    responder = desk.start("claude", name="scout")
    assert "No session of scout is saved yet" in responder.log()
    early = desk.lead.ask("Anybody there?", "scout")
    had_session(desk, "The first.")
    assert desk.outcome(early) == "The first."

    (desk.folder / "hold").touch()
    question = desk.lead.ask("Which port?", "scout")
    wait_until(lambda: len(desk.lines("runs")) == 2, 60)
    told = first_words(window := new_window(desk))
    assert "Which port?" in told
    assert window.place.load()["name"] == "scout" and "Anybody there?" not in told
    wait_until(lambda: not psutil.pid_exists(int(desk.lines("runs")[1])), 60)
    (desk.folder / "hold").unlink()
    left = desk.lead.ask("And the host?", "scout")
    scout.reply(question.entry_id, "8451.")
    end(desk, window, "The second.")
    assert (desk.outcome(question), desk.outcome(left)) == ("8451.", "The second.")

    # One that was never prompted has nothing to be asked about.
    (window := new_window(desk)).hook("SessionStart")
    window.hook("SessionEnd")
    assert ask(desk, thread=left.entry_id) == "The second."


def test_a_window_is_told_of_no_question_while_an_answer_is_on_its_way(desk, scout):
    question, window = desk.lead.ask("Which port?", "scout"), new_window(desk)
    with hand_over.lock(desk.owner.home, scout.session_id):
        assert window.open() == ""
        scout.reply(question.entry_id, "8451.")
    told = wait_until(lambda: window.hook("UserPromptSubmit"), 60, 1)
    assert "scout" in told and "Which port?" not in told and window.place.load()["name"] == "scout"


def test_what_it_does_not_answer_is_new_to_the_next_window_whose_key_is_kept(desk, scout):
    desk.room.owner.put(f"{desk.room.relay_path}/moderators/{scout.identity.machine_id}")
    key = scout.with_key(moderator=True).credential
    had_session(desk, "The first.")
    responder = desk.start("claude", "--from", "lead", "--per-hour", 1, "--about", "The parser", name="scout")
    desk.lead.post("The schema moved.", "scout")
    desk.colleague("stranger", "elsewhere").ask("What did you see?", "scout")
    assert ask(desk) == "The first."
    desk.lead.ask("Over budget?", "scout")
    assert "budget of 1 an hour" in desk.notice().content
    told = first_words(new_window(desk))
    assert all(each in told for each in ("The schema moved.", "What did you see?", "Over budget?"))
    stop(responder)
    assert (shown(desk).attention, shown(desk).about) == ("working", "The parser")
    assert Participant.load("scout", home=desk.owner.home).with_key(check=False).credential == key


def test_it_moves_no_task_and_is_no_sign_that_their_holder_is_there(relay, desk, scout):
    had_session(desk, "FINISH: All done.")
    desk.start("claude", name="scout")
    wait_until(lambda: shown(desk).attention == "listening", 60)
    held, offered = (desk.lead.tasks.add(each, "scout").task_id for each in ("Cart API", "Cart page"))
    scout.tasks.take(held)
    last_sign = f"SELECT {LAST_SIGN} FROM sessions WHERE session_id = $1"
    before = relay.database.value(last_sign, scout.session_id)
    for task_id in (held, offered):
        assert ask(desk, "How far are you?", thread=task_id).endswith("last session:\n\nFINISH: All done.")
    assert [(each.state, each.concern) for each in desk.lead.tasks.list()] == [
        ("working", None),
        ("offered", None),
    ]
    assert len(desk.lines("runs")) == 2
    assert relay.database.value(last_sign, scout.session_id) == before
    assert desk.lead.tasks.get(held).holder_attention == "away"


def test_a_connected_name_is_on_call_only_read_only_and_in_its_own_folder(desk, scout):
    assert "always read-only" in desk.refusal("claude", "--allow-writes", name="scout")
    desk.project = desk.folder / "bin"
    assert "Run `relay agent claude --as scout` there" in desk.refusal("claude", name="scout")
