"""Claude Code, Codex and the published Vis client carry one feature to its end, on three homes."""

import json
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import psutil
from blockether.vis.rooms import MachineIdentity, RoomsClient

from relay.shared.task_standing import NAMED
from tests.agents.real.steps import Hang, Mcp, Say, Shell, Write
from tests.cli.colleague import Colleague, link_to
from tests.support.builders import new_id
from tests.support.jobs import after_jobs
from tests.support.repository import Repository
from tests.support.waiting import wait_until


def connected(agent, room, name, origin):
    clone = Repository(agent.project)
    clone.git("pull", "-q", origin.folder, "main")
    agent.environment["RELAY_HOME"] = str(agent.folder / "relay")
    options = ("--as", name, "--machine", f"{name}-box", "--takes-work-from", "lead")
    agent.command("relay", "connect", agent.name, link_to(room), *options)
    return agent


def state_of(agent, pattern):
    return [*Path(agent.environment["RELAY_HOME"]).glob(f"agents/{pattern}")]


def pause(model):
    """Add a step that holds the agent. Give a wait for it to get there, and its release."""
    reached, released = threading.Event(), threading.Event()
    model.script(lambda request: (reached.set(), released.wait(300)))
    return lambda: wait_until(reached.is_set, 150), released.set


def test_three_tasks_with_a_dependency_an_overlap_and_a_crash_end_done(
    relay, room, make_agent, clock, tmp_path
):
    lead = Colleague(tmp_path / "lead", relay.url)
    lead.json("join", link_to(room), "--as", "lead", "--machine", "desk", "--person")
    origin = Repository(tmp_path / "shop").commit({"cart.py": "items = []\n", "routes.py": "routes = []\n"})
    api, ui = (
        connected(make_agent("claude"), room, "api", origin),
        connected(make_agent("codex"), room, "ui", origin),
    )
    ui.trust_hooks()
    laptop, writer = MachineIdentity.generate("laptop"), new_id()
    gateway = RoomsClient(relay.url, laptop.credential)
    gateway.join(link_to(room), laptop)

    def be_present():
        session = {"session_id": writer, "title": "docs", "state": "running", "wake_allowed": True}
        gateway.presence(room.id, [session])

    def say(words, **options):
        be_present()
        gateway.publish(room.id, writer, words, kind="informational", **options)

    def add(title, *options):
        return lead.json("task", "add", title, *options)["task_id"]

    def status_is(board, needs):
        """Both as a program reads it and as a person does."""
        status, text = lead.json("status"), lead.text("status")
        assert {each["task_id"]: (each["state"], each["holder"]) for each in status["tasks"]} == board
        assert {each["task_id"]: each["concern"] for each in status["needs"]} == needs
        assert ("Nothing needs you" in text, "answered" in text) == (not needs, False)
        assert all(f"#{each} " in text for each in board)

    cart = add("Cart API", "--to", "api", "--files", "cart.py", "--done-when", "Its tests pass")
    page = add("Cart page", "--to", "ui")
    guide = add("Cart guide", "--after", cart)
    board = {cart: ("offered", "api"), page: ("offered", "ui"), guide: ("open", None)}
    status_is(board, {})

    # Each takes its task, one by a tool and one by a command. Both then change one file.
    def watched(agent):
        return lambda request: wait_until(lambda: state_of(agent, "overlap/*.checkout"), 90)

    def warned(agent):
        return lambda request: wait_until(
            lambda: state_of(agent, "*.notices") or "Overlap" in request.text, 150
        )

    api.model.script(Mcp("task", {"action": "take", "task_id": cart}), watched(api))
    api.model.script(Shell("echo 'routes += [cart]' >> routes.py"), warned(api), Shell("true"))
    ui.model.script(Shell(f"relay task take {page}"), watched(ui))
    ui.model.script(Write(ui.project / "routes.py", "routes = [page]\n"), warned(ui), Shell("true"))
    (api_waits, api_goes_on), (ui_waits, ui_goes_on) = pause(api.model), pause(ui.model)
    api.model.script(
        Say("I think that is all."), Mcp("task", {"action": "finish", "task_id": cart, "content": "Green."})
    )
    ui.model.script(Hang())
    runs = [each.start(*each.headless("Do your work"), stdout=subprocess.DEVNULL) for each in (api, ui)]
    api_waits(), ui_waits()
    status_is(board := board | {cart: ("working", "api"), page: ("working", "ui")}, {})
    for agent, other in ((api, "ui"), (ui, "api")):
        assert NAMED in agent.model.requests[0].text
        [warning] = [line for line in agent.model.text.splitlines() if "Overlap" in line]
        assert "routes.py" in warning and f'{other}"' in warning

    # One stops without a word, is kept, and reports.
    api_goes_on()
    assert runs[0].wait(150) == 0
    assert api.model.saw("Before you stop: report on your tasks") == api.model.requests[-2:]
    status_is(board := board | {cart: ("review", "api")}, {cart: "review"})

    # The other crashes. Its task stays its own, and the lead hears of it after ten minutes.
    ui_goes_on()
    launcher = psutil.Process(runs[1].pid)
    for process in [launcher, *launcher.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    runs[1].wait()
    status_is(board, {cart: "review"})
    clock.freeze()  # So that the gateway's lease outlasts a slow step.
    clock.advance(601)
    after_jobs(relay, lambda: len(lead.json("status")["needs"]) == 2, 90)
    status_is(board, {cart: "review", page: "away"})

    # The gateway's task is offered only once the first is accepted.
    be_present()
    lead.text("task", "assign", guide, "docs")
    status_is(board := board | {guide: ("offered", "docs")}, {cart: "review", page: "away"})
    assert gateway.pending(room.id, writer) == ()
    be_present()
    lead.text("task", "accept", cart)
    del board[cart]
    [offer] = gateway.pending(room.id, writer)
    assert "Cart guide" in offer.content and "TAKE" in offer.content
    say("TAKE", reply_to=offer.entry_id)
    status_is(board := board | {guide: ("working", "docs")}, {page: "away"})
    say("FINISH: It is in docs/cart.md.", thread_id=guide)
    status_is(board := board | {guide: ("review", "docs")}, {page: "away", guide: "review"})

    # A new session of the one that crashed is reminded, and finishes.
    ui.model.script(Shell(f"relay task finish {page} 'It renders.'"), prompt="Good morning")
    ui.run("Good morning")
    reminder = {
        "task_id": page,
        "standing": NAMED,
        "state": "working",
        "from": "desk/lead",
        "title": "Cart page",
    }
    assert json.dumps(reminder) in ui.model.saw("Good morning")[0].text
    status_is(board | {page: ("review", "ui")}, {page: "review", guide: "review"})

    for number in (page, guide):
        lead.text("task", "accept", number)
    status_is({}, {})
    assert [each["state"] for each in lead.json("tasks", "--all")["tasks"]] == ["done"] * 3
