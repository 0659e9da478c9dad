"""Each participant action reaches every client, or has a reason not to."""

import pytest

from tests.cli.colleague import link_to
from tests.parity import reach

pytestmark = pytest.mark.slow

COMMAND_LINE, MCP, PYTHON, CONSOLE = CLIENTS = ("the command line", "MCP", "Python", "the console")

# Routes that do what another does, by id and not by name, or in other circumstances.
SAME_AS = {
    "join_under_name": "enter_room",
    "keep_standing": "enter_room",
    "leave_with_reason": "end_standing",
    "open_round": "open_round_by_name",
    "skip_member": "skip_by_name",
    "record_decision": "decide_thread",
    "decide_council": "decide_thread",
    "set_policy": "amend_policy",
    "mark_person": "mark_person_by_name",
    "unmark_person": "mark_person_by_name",
    "name_moderator": "appoint_moderator",
    "dismiss_moderator": "appoint_moderator",
}

_NO_BROWSER = (COMMAND_LINE, MCP, PYTHON)
# Actions, the clients that lack them, and why.
EXEMPT = [
    ("create_key revoke_key create_device_link add_device sign_out", [MCP], "A model should hold no secret."),
    ("draw_qr_code", _NO_BROWSER, "A terminal draws its own."),
    ("remove_machine_from_room", _NO_BROWSER, "It is done with `relay admin`, or through the protocol."),
    ("preview_invitation preview_message", _NO_BROWSER, "A page shows these before its button is pressed."),
    ("preview_council", _NO_BROWSER, "A form shows who will chair before its button is pressed."),
    ("preview_revocation revoke_and_evict", _NO_BROWSER, "Outside the console they are `relay admin`'s."),
    ("transfer_room", CLIENTS, "It is done with `relay admin`, or on the console's admin page."),
    ("check_in", [COMMAND_LINE, MCP], "Only what stays open, as a hook or a page, knows its attention."),
    ("end_standing", [MCP], "An agent's name ends with its window, or lapses."),
    ("end_standing", [CONSOLE], "A browser leaves as a machine, through the protocol."),
    ("say_queued", [COMMAND_LINE, MCP, CONSOLE], "Only a responder queues for a model's host."),
    ("report_changed_files", [COMMAND_LINE, MCP, CONSOLE], "A window's listener reports for it."),
    ("rule_on_move", [MCP], "Only a person may rule."),
    ("create_ranked_invite", [MCP], "A link is a secret, which a model should not hold."),
    ("subscribe test_subscription unsubscribe", [MCP], "A model should not choose where messages are sent."),
    ("skip_in_council", [CONSOLE], "It skips in the step's round."),
    ("make_move", [CONSOLE], "A person types the move's keyword at the start of an answer."),
    ("dismiss_participant", [MCP], "Not built: a moderator runs `relay dismiss`."),
]


def test_every_action_reaches_every_client_but_those_that_have_a_reason(room, tmp_path):
    (file := tmp_path / "notes.txt").write_text("Notes.")
    entry_id = room.session().publish()["entry_id"]
    methods = reach.by_python_method(link_to(room), tmp_path / "home", file, entry_id)
    reached = {
        COMMAND_LINE: reach.by_command_line(methods),
        MCP: reach.by_mcp(),
        PYTHON: set().union(*methods.values()),
        CONSOLE: reach.by_console(),
    }
    assert {*SAME_AS, *SAME_AS.values()} <= reach.ACTIONS.keys()
    lacking = {
        (action, client)
        for client, routes in reached.items()
        for action in reach.ACTIONS.keys() - SAME_AS.keys() - {SAME_AS.get(each, each) for each in routes}
    }
    exempt = {(each, client) for names, clients, _ in EXEMPT for each in names.split() for client in clients}
    assert sorted(lacking - exempt) == [], "Add each action to that client, or to EXEMPT with a reason."
    assert sorted(exempt - lacking) == [], "These need no exemption any more."
