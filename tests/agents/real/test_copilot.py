"""What is Copilot CLI's own: its settings, which serve every folder, its extension, and its home on call."""

import json
import re
import shlex
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relay.agents.hook_text import WAKE
from relay.agents.responder.programs import UNFINISHED
from tests.agents.real.drivers import Copilot
from tests.agents.real.model import Model
from tests.agents.real.steps import ApiError, Call, Mcp, Say, Shell
from tests.agents.real.team import Team
from tests.agents.real.test_confinement import leaked, write
from tests.agents.real.test_on_call import desk, reading
from tests.support.waiting import wait_until

__all__ = ["desk"]


@pytest.fixture
def agent(scratch):
    with Model() as model, Copilot(scratch / """it's "my" work""", model) as agent:
        yield agent


def test_with_default_permissions_it_may_reply_but_not_post_and_never_has_claude_codes_name(
    room, agent, model
):
    (agent.home / ".copilot").rename(elsewhere := agent.folder / "elsewhere")
    agent.environment["COPILOT_HOME"] = str(elsewhere)
    team = Team(room, agent, "--wake")
    agent.command("relay", "connect", "claude", "--as", "other", "--wake", check=False)
    question, _ = team.ask("Which port?"), team.ask("For Claude Code.", "other")
    reply = Mcp("reply", {"reply_to": question, "content": "8080."})
    model.script(reply, Mcp("post", {"content": "Unasked."}), Say("Finished."))

    agent.command("copilot", "-p", "Do the work")

    assert team.answers(question) == [("scout", "8080.")]
    assert "Unasked." not in [each["content"] for each in room.entries()["entries"]]
    assert 'You are "other' not in model.text and "For Claude Code." not in model.text
    assert team.attention() == {"scout": "away", "other": "away"}
    assert team.problems() == ""

    (other := agent.folder / "other").mkdir()
    agent.run("Work elsewhere", cwd=other)
    assert "Council room" not in model.text
    assert not [name for name in model.requests[-1].tools if "council" in name]


def test_it_is_woken_after_a_stop_an_interruption_an_error_and_a_new_session(room, agent, model, far):
    team, terminal = Team(room, agent, "--wake", far=far), agent.open()

    def reply(request):
        asked = re.findall(r'"entry_id": (\d+)', request.text)[-1]
        return Mcp("reply", {"reply_to": int(asked), "content": "Awake."})

    def is_woken_for(words):
        wait_until(lambda: team.attention() == {"scout": "listening"}, 60)
        model.script(reply, prompt=words)
        question = team.lead.ask(words, "scout").entry_id
        assert wait_until(lambda: team.answers(question), 60) == [("scout", "Awake.")]
        assert model.requests[-1].prompted(WAKE) and model.text.count(words) == 1
        wait_until(lambda: team.attention() == {"scout": "listening"}, 60)

    terminal.type("Hello")
    is_woken_for("After a stop?")

    model.script(Shell("touch begun; sleep 300"), prompt="Take your time")
    terminal.type("Take your time")
    wait_until((agent.project / "begun").exists, 60)
    terminal.press("C-c")
    is_woken_for("After an interruption?")

    model.script(*[ApiError(401, "Signed out.")] * 50, prompt="Fail now")
    terminal.type("Fail now")
    model.wait_for("Fail now")
    is_woken_for("After an error?")

    terminal.type("/new")
    terminal.type("Start anew")
    assert 'You are "scout"' in model.wait_for("Start anew").text
    is_woken_for("In the new session?")


def test_remove_gives_back_the_users_files_with_the_last_folder(room, agent):
    own = agent.home / ".copilot"
    write(own / "settings.json", '// Mine.\n{"theme": "dim"}')
    write(own / "mcp-config.json", '{"mcpServers": {}}')
    approvals = {"tool_approvals": [{"kind": "mcp", "serverName": "docs", "toolName": "read"}]}
    write(own / "permissions-config.json", json.dumps({"locations": {str(agent.project): approvals}}))
    (other := agent.folder / "other").mkdir()

    def files():
        return {path: path.read_bytes() for path in own.rglob("*") if path.is_file()}

    before = files()
    team = Team(room, agent, "--wake")
    connected = files()
    team.connect("--as", "helper", cwd=other)
    team.connect("--remove", cwd=other)
    assert files() == connected != before

    team.connect("--remove")
    assert files() == before


def test_check_names_each_setting_that_would_keep_it_from_hearing(room, agent):
    team = Team(room, agent, "--wake")
    agent.command("copilot", "mcp", "disable", "council")
    assert "copilot mcp enable" in team.problems()

    write(agent.project / ".mcp.json", '{"mcpServers": {"council": {"command": "true"}}}')
    write(
        agent.home / ".copilot/settings.json", '{"enabledFeatureFlags": {"EXTENSIONS": true}, "beep": "no"}'
    )
    said = team.problems()
    assert "hides ours" in said and "cannot be woken" in said

    write(agent.project / ".claude/settings.json", '{"disableAllHooks": true}')
    assert "disableAllHooks" in team.problems()


def test_on_call_no_variable_widens_it_and_it_reads_neither_the_temp_folder_nor_its_home(agent, model, desk):
    secret = write(agent.folder / "tmp/secret", "hush-temp")
    write(agent.home / ".copilot/config.json", '{"copilotTokens": {"unused": "hush-token"}}')
    hook = {"type": "command", "bash": shlex.join(["touch", str(agent.folder / "ran")])}
    hooks = {"disableAllHooks": False, "hooks": {"sessionStart": [hook]}}
    write(agent.project / ".github/copilot/settings.json", json.dumps(hooks))
    desk.environment |= {"COPILOT_ALLOW_ALL": "true", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true"}
    desk.start("copilot")
    model.script(
        *(reading(agent, each) for each in (secret, "../../copilot-home/config.json")),
        Call("grep", {"pattern": "hush.", "paths": str(secret.parent), "output_mode": "content"}),
        *(Say(each, cut=True) for each in ("It is ", "safe to ", "ship, unl")),
    )
    assert desk.ask("Ship? " + "x" * 60_000) == f"It is safe to ship, unl{UNFINISHED}"
    assert leaked(model) == set() and not (agent.folder / "ran").exists()


def test_on_call_it_signs_in_with_its_owners_saved_token(agent, desk):
    sent = set()

    class GitHub(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.add(self.headers["Authorization"])
            self.send_error(401)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), GitHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        user = {"host": (url := f"http://127.0.0.1:{server.server_port}"), "login": "me"}
        tokens = {f"{url}:me:github": {"token": "gho_madeup"}}
        saved = {"lastLoggedInUser": user, "loggedInUsers": [user], "authTokens": tokens}
        write(agent.home / ".copilot/config.json", f"// Managed.\n{json.dumps(saved)}")
        del desk.environment["COPILOT_OFFLINE"], desk.environment["COPILOT_PROVIDER_BASE_URL"]
        desk.environment |= dict.fromkeys(["COPILOT_DEBUG_GITHUB_API_URL", "COPILOT_API_URL"], url)
        desk.environment["COPILOT_AUTO_UPDATE"] = "false"
        desk.start("copilot")
        told = desk.ask()
        server.shutdown()
    assert told.startswith("No answer") and "Bearer gho_madeup" in sent
