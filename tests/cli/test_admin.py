import json
import re
import stat
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import typer
from typer.main import get_group

from relay.cli.admin import commands
from relay.cli.admin.limits import parse_size
from relay.cli.environment import client_settings
from relay.server.settings import load_settings
from relay.shared.errors import CommandError
from tests.cli.admin_fixtures import own_folder
from tests.cli.administrator import Administrator, Team
from tests.support.builders import Machine, new_id
from tests.support.project import PROJECT
from tests.support.rounds import Round
from tests.support.server import clean_environment

MANUAL = PROJECT / "docs/reference/commands.md"


__all__ = ["own_folder"]


@pytest.fixture(scope="module")
def operator(relay):
    return Administrator(relay, relay.admin_token)


@pytest.fixture(scope="module")
def team(relay):
    return Team(relay)


def test_a_tenant_is_created_limited_suspended_and_deleted(relay, operator):
    name = f"Zespół {new_id()}"
    made = operator.json(
        "tenant", "create", name, "--max-machines", 2, "--max-rooms", 0, "--max-bytes", "10MB"
    )
    assert (made["max_machines"], made["max_rooms"], made["max_bytes"]) == (2, 0, 10_000_000)
    its_admin = Administrator(relay, made["token"])
    assert "0 bytes of 10.0 MB" in its_admin.text("tenant", "list")

    changed = operator.json(
        "tenant", "change", f" {name.lower()} ", "--max-rooms", "none", "--name", name + "!"
    )
    assert (changed["name"], changed["max_machines"], "max_rooms" in changed) == (name + "!", 2, False)

    tenant_id = made["tenant_id"].upper()
    operator.text("tenant", "suspend", tenant_id)
    assert "suspended" in its_admin.failure("room", "list")
    operator.text("tenant", "resume", tenant_id)
    assert re.search("State +active", its_admin.text("tenant", "show", tenant_id))
    operator.text("tenant", "delete", tenant_id, "--yes")
    assert "No such tenant" in operator.failure("tenant", "show", tenant_id)


def test_only_a_shorter_retention_needs_confirming(operator):
    tenant_id = operator.json("tenant", "create", new_id()[:13], "--retention-days", 30)["tenant_id"]
    change = ("tenant", "change", tenant_id, "--retention-days")
    assert "last 7 days" in operator.failure(*change, 7)
    assert operator.json(*change, 60)["retention_days"] == 60
    assert "retention_days" not in operator.json(*change, "none")
    assert "--yes" in operator.failure(*change, 365)


@pytest.mark.parametrize(
    ("typed", "size"),
    [
        ("0", 0),
        ("5000", 5000),
        ("10MB", 10**7),
        ("1GiB", 2**30),
        (" 1.5 kb", 1500),
        ("2G", 2 * 10**9),
        ("None", None),
    ],
)
def test_a_size_is_read_as_people_write_it(typed, size):
    assert parse_size(typed).value == size


@pytest.mark.parametrize("typed", ["", "-1", "1.5", "1,5GB", "10 parsecs", "1e3", "MB"])
def test_a_size_that_is_unclear_is_refused(typed):
    with pytest.raises(typer.BadParameter, match="10MB"):
        parse_size(typed)


def test_nobody_issues_a_token_of_a_reach_that_they_did_not_ask_for(operator, team):
    assert "--tenant TENANT, or --operator" in operator.failure("token", "create", "ci")
    assert "not both" in operator.failure("token", "create", "ci", "--operator", "--tenant", team.id)
    assert "empty" in operator.failure("token", "create", "ci", "--tenant", "")
    assert "Only the operator" in team.failure("token", "create", "ci", "--operator")
    assert team.json("token", "create", "ci")["tenant_id"] == team.id
    team.text("token", "revoke", "CI", "--yes")

    issued = operator.json("token", "create", "deputy", "--operator")
    assert "tenant_id" not in issued
    assert issued["token"] not in operator.text("token", "revoke", issued["token"], "--yes")
    refusal = Administrator(operator.relay, issued["token"]).failure("tenant", "list")
    assert "came from RELAY_ADMIN_TOKEN" in refusal


def test_with_no_terminal_and_no_yes_nothing_is_destroyed(operator, team):
    room = team.room("kept", owner="keeper")
    entry = room.session().publish()
    invitation = room.invite()
    Machine(team.relay.api, "visitor").join(invitation)
    before = team.json("audit")
    for command, loss in {
        ("tenant", "delete", team.id): team.name,
        ("token", "revoke", team.token_id): '"first"',
        ("machine", "delete", room.owner.id): '("kept"), with 1 entry',
        ("room", "delete", room.id): "1 entry, for its 2 members",
        ("invite", "revoke", invitation.id, "--evict"): "visitor",
        ("entry", "redact", room.id, entry["entry_id"]): f"entry {entry['entry_id']}",
        ("entry", "redact", "kept", entry["entry_id"]): f"{len(entry['content'])} characters and 0 files, by",
    }.items():
        refusal = operator.failure(*command)
        assert loss in refusal and "--yes" in refusal
    assert team.json("audit") == before

    assert "To remove 1 member, add --evict" in team.text("invite", "revoke", invitation.id)
    assert team.json("room", "delete", "kept", "--yes") == {"ok": True}
    assert room.owner.room_ids() == []


def test_a_shared_name_lists_its_candidates_and_changes_nothing(team):
    twins = [team.machine("twin"), team.machine("Twin")]
    refusal = team.failure("machine", "suspend", "twin")
    assert [line.split()[0] for line in sorted(refusal.splitlines()[1:])] == sorted(each.id for each in twins)
    assert [each.describe()["machine_id"] for each in twins] == [each.id for each in twins]


def test_a_machine_named_after_anothers_id_is_not_taken_for_it(team):
    machine = team.machine("original")
    team.machine(machine.id)
    assert '"original"' in team.text("machine", "suspend", machine.id)
    assert machine.request("GET", "/v1/rooms").status_code == 403
    team.text("machine", "resume", "original")
    assert machine.room_ids() == []


def test_another_tenants_room_looks_missing_and_a_link_is_not_repeated(team, room):
    assert "No such room" in team.failure("room", "delete", room.id, "--yes")
    invitation = room.invite()
    refusal = team.failure("invite", "revoke", invitation.answer["invite_url"])
    assert "admits nobody to your rooms" in refusal and invitation.token not in refusal


def test_a_list_follows_pages_and_says_when_it_is_cut(team, monkeypatch):
    room = team.room("paged")
    made = {room.invite().id for _ in range(5)}
    monkeypatch.setattr("relay.cli.admin_api._LARGEST_PAGE", 2)
    listed = team.json("invite", "list", "--room", "paged", "--limit", 5)
    assert sorted(each["invite_id"] for each in listed) == sorted(made)
    cut = team.run("invite", "list", "--room", "paged", "--limit", 3, "--json")
    assert json.loads(cut.stdout) == listed[:3]
    assert "more than these 3" in cut.stderr


def test_a_name_stays_text_in_tables_messages_and_json(team):
    name = "[red]x[/b] :smile: \u202e\u009b2J\u2028"
    room = team.room(name, owner=name)
    Machine(team.relay.api, name).join(room.invite())
    for shown in (
        *(team.text(noun, "list") for noun in ("machine", "room", "invite")),
        team.text("room", "members", room.id),
        team.text("audit"),
        team.failure("room", "delete", room.id),
        team.failure("room", "transfer", room.id, name),
    ):
        assert r"[red]x[/b] :smile: \u202e\x9b2J\u2028" in shown
        assert not set(shown) & set("\x1b\u202e\u009b\u2028")
    printed = team.text("room", "members", room.id, "--json")
    assert printed.isascii()
    assert [member["name"] for member in json.loads(printed)] == [name, name]


def test_an_export_is_the_same_on_stdout_and_in_a_private_file(team, tmp_path):
    team.room("exported").session().publish("Zażółć\n🙂")
    file = tmp_path / "team.jsonl"
    summary = team.json("tenant", "export", team.name, "--output", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert file.read_bytes() == team.run("tenant", "export", team.name).stdout_bytes
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    assert summary["lines"] == len(lines)
    assert "Zażółć\n🙂" in [line.get("content") for line in lines]
    assert "This replaces" in team.failure("tenant", "export", team.name, "-o", file)
    assert "Cannot write" in team.failure("tenant", "export", team.name, "-o", "missing/team.jsonl")
    assert list(tmp_path.iterdir()) == [file]


def test_an_export_and_the_warnings_before_deletion_tell_of_sealed_answers(team):
    room = team.room("sealed")
    members = [room.session() for _ in range(2)]
    Round(room.session(), *members).answer(members[0])
    assert "lacks 1 sealed answer" in team.run("tenant", "export", team.name).stderr
    assert "1 sealed answer of open rounds, which no export has" in team.failure("room", "delete", "sealed")
    operator = Administrator(team.relay, team.relay.admin_token)
    assert "1 sealed answer of open rounds" in operator.failure("tenant", "delete", team.name)


@contextmanager
def cutting_proxy(team, lost_bytes):
    class Cut(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            options = {"json": json.loads(sent)} if sent else {}
            body = team.relay.api.request(self.command, self.path, token=team.token, **options).content
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body[:-lost_bytes] if self.path.endswith("/export") else body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Cut) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield Administrator(team.relay, team.token, RELAY_URL=f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


@pytest.mark.parametrize("lost_bytes", [len('{"type":"end"}\n'), 40])
def test_an_export_that_is_cut_short_fails_and_leaves_no_file(team, tmp_path, lost_bytes):
    earlier = tmp_path / "earlier.jsonl"
    earlier.write_text("kept")
    with cutting_proxy(team, lost_bytes) as admin:
        assert "cut short" in admin.failure("tenant", "export", team.id, "-o", "new.jsonl")
        assert "cut short" in admin.failure("tenant", "export", team.id, "-o", earlier, "--yes")
        assert admin.run("tenant", "export", team.id).exit_code == 1
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(earlier, "kept")]


def test_the_saved_token_is_used_when_none_is_set(team, tmp_path):
    admin = Administrator(team.relay, None, RELAY_DATA_DIR=tmp_path)
    assert "relay admin recover" in admin.failure("tenant", "list")
    (tmp_path / "admin-token").write_text("half a token")
    assert "holds no admin token" in admin.failure("tenant", "list")
    (tmp_path / "admin-token").write_bytes(f"\ufeff{team.token}\r\n".encode())
    assert [tenant["name"] for tenant in admin.json("tenant", "list")] == [team.name]


@pytest.mark.parametrize(
    ("environment", "file"),
    [
        ({}, ""),
        ({"RELAY_URL": " 'https://Relay.example.com/' ", "rooms_admin_token": "a" * 43}, ""),
        (
            {"RELAY_URL": ""},
            f"\ufeffexport RELAY_URL=https://b.example\r\nRELAY_ADMIN_TOKEN='{'b' * 43}' # ours",
        ),
        ({"RELAY_ADMIN_TOKEN": "a" * 43}, f"RELAY_ADMIN_TOKEN={'b' * 43}\nRELAY_DATA_DIR=~/relay"),
        ({"ROOMS_ADMIN_TOKEN": "a" * 43}, f"RELAY_ADMIN_TOKEN={'b' * 43}"),
        ({"RELAY_ADMIN_TOKEN": "a" * 43}, f"ROOMS_ADMIN_TOKEN={'b' * 43}"),
        ({"RELAY_URL": "http://localhost:8787"}, ""),
        ({}, 'RELAY_URL="https://unclosed.example'),
        ({}, "RELAY_URL: https://b.example"),
        ({}, "$env:RELAY_URL=https://b.example"),
    ],
)
def test_commands_read_settings_as_the_server_does(monkeypatch, environment, file):
    Path(".env").write_bytes(file.encode())
    monkeypatch.setattr("os.environ", clean_environment(**environment))
    try:
        server = load_settings()
    except CommandError as error:
        with pytest.raises(CommandError, match=re.escape(str(error))):
            client_settings()
    else:
        client = client_settings()
        assert client.url == (server.url or "http://127.0.0.1:8787")
        assert client.admin_token == (server.admin_token and server.admin_token.get_secret_value())
        assert client.data_dir == server.data_dir


def test_every_command_takes_json_and_is_in_the_manual():
    def leaves(command, path):
        if not hasattr(command, "commands"):
            yield " ".join(path), command
        for name, child in getattr(command, "commands", {}).items():
            yield from leaves(child, [*path, name])

    found = dict(leaves(get_group(commands.app), []))
    assert set(re.findall(r"(?m)^relay admin ([a-z]+(?: [a-z]+)?)", MANUAL.read_text())) == set(found)
    assert all(any("--json" in each.opts for each in command.params) for command in found.values())
