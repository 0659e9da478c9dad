"""The commands of docs/operate/incidents.md, run as they are written there."""

import json
import re
import shlex
import stat

import pytest

from tests.cli.admin_fixtures import own_folder, team
from tests.cli.administrator import Administrator, Team
from tests.server.administration.test_stolen_tokens import check_the_room_is_back, seize
from tests.support.api import Caller, refused
from tests.support.builders import Invitation, Machine, make_machine
from tests.support.councils import Council
from tests.support.keys import Key
from tests.support.project import PROJECT

pytestmark = pytest.mark.slow

PAGE = (PROJECT / "docs/operate/incidents.md").read_text()


__all__ = ["own_folder", "team"]


def blocks(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


def follow(admin, block, **words):
    """Run each line, agreeing when asked, and return what each printed."""
    printed = []
    for line in block.splitlines():
        command, _, sought = line.removeprefix("relay admin ").partition(" | grep -F ")
        arguments = [words.get(word, word) for word in shlex.split(command)]
        done = admin.run(*arguments)
        if "add --yes" in done.stderr:
            done = admin.run(*arguments, "--yes")
        assert done.exit_code == 0, done.stderr
        printed.append("\n".join(each for each in done.stdout.splitlines() if sought in each))
    return printed


def test_a_stolen_laptop_is_cut_off_and_its_room_lives_on(team):
    room = team.room()
    laptop, desktop = room.owner, room.admit()
    entry, unused = room.session().publish(), room.invite()
    cut_off, look, replace = blocks("A stolen laptop")

    follow(team, cut_off)
    with refused(403, "forbidden"):
        laptop.room_ids()
    with refused(410, "invite_unavailable"):
        Machine(laptop.api).join(unused)

    rooms, audit, deeds = follow(team, look)
    assert "room.create" in deeds and "machine.suspend" not in deeds
    assert room.id in rooms
    assert "machine.suspend" in audit.splitlines()[1] and laptop.id in audit.splitlines()[1]

    follow(team, replace)
    with refused(401, "unauthorized"):
        laptop.room_ids()
    assert [each["owner_machine_id"] for each in desktop.get("/v1/rooms")] == [desktop.id]
    assert desktop.get(f"{room.path}/entries")["entries"] == [entry]


def test_a_leaked_link_is_closed_and_only_its_users_are_removed(team):
    room = team.room()
    colleague, stranger = room.admit(), Machine(team.relay.api, "stranger")
    leaked = room.invite(max_uses=5)
    stranger.join(leaked)

    (block,) = blocks("A leaked link")
    invitations, revoked, members = follow(team, block, LINK=leaked.answer["invite_url"])
    assert re.search(f"(?s){leaked.id}.* 1 of 5.* stranger", invitations)
    assert leaked.token not in invitations + revoked + team.relay.output()
    assert f'Removed machine "stranger" ({stranger.id})' in revoked
    assert colleague.id in members and stranger.id not in members
    with refused(410, "invite_unavailable"):
        Machine(team.relay.api).join(leaked)


def test_a_pasted_secret_is_found_and_erased(team):
    room = team.room()
    entry = room.session().publish("Use sk-live-123 for the deploy.")

    (block,) = blocks("A pasted secret")
    found, _ = follow(team, block, platform=team.name, ENTRY=entry["entry_id"])
    assert (json.loads(found)["group_id"], json.loads(found)["entry_id"]) == (room.id, entry["entry_id"])
    assert room.entry(entry["entry_id"])["content"] == "[redacted]"
    assert "sk-live-" not in team.text("tenant", "export", team.name)


def test_a_stolen_token_is_revoked_with_what_it_made(relay, team):
    room, stolen = team.room(), team.json("token", "create", "ci")
    thief = Administrator(relay, stolen["token"])
    spare = Administrator(relay, thief.json("token", "create", "spare key")["token"])
    planted = make_machine(relay.api, "planted", admin=Caller(relay.api, spare.token))
    intruder = Machine(relay.api, "intruder")
    intruder.join(Invitation(room, {"token": thief.text("invite", "create", "review").strip().split("=")[1]}))
    key = Key(room, "sleeper", by=intruder)

    assert "Nothing that it made" in team.text("token", "show", "ci", "--since", "2999-01-01 00:00:00Z")
    assert team.run("token", "show", "ci", "--since", "yesterday").exit_code == 2
    alone = team.run("token", "revoke", "ci", "--yes")
    assert planted.id in alone.stderr and "To revoke 1 token, suspend 1 machine" in alone.stdout
    assert planted.room_ids() == []

    (block,) = blocks("A stolen token")
    shown, revoked = follow(team, block, TOKEN=stolen["token"], **{"2026-03-01": "2020-01-01"})
    assert all(each in shown for each in ("spare key", planted.id, "used by intruder", key.id))
    assert "Suspended 1 machine." in revoked and room.member_ids() == [room.owner.id]
    assert not key.works()
    assert "403" in spare.failure("room", "list")
    with refused(403, "forbidden"):
        planted.room_ids()


@pytest.mark.parametrize("source", ["token", "invite"])
def test_a_room_that_was_given_away_is_shown_and_taken_back_as_offered(relay, source):
    theft = seize(relay.api)
    admin = Administrator(relay, theft.tenant.token)
    which, how = (theft.stolen.id, "--end=all") if source == "token" else (theft.invitation.id, "--take-back")
    shown = admin.text(source, "show", which)
    assert all(
        each in shown for each in (f'({theft.usurper.id}) owns room "review"', "accomplice", theft.tap.id)
    )
    if source == "invite":
        offer = admin.failure("invite", "revoke", which, "--evict")
        assert "The owner came of it, and stays" in offer and "remove" not in offer
    assert 'give room "review" back to "laptop" and remove "usurper"' in admin.failure(
        source, "revoke", which, how
    )
    assert "Gave back 1 room." in admin.text(source, "revoke", which, how, "--yes")
    check_the_room_is_back(theft)
    assert "Nothing that" in admin.text(source, "show", which)


def test_redacting_a_quotation_names_its_source(team):
    room = team.room()
    council = Council(*(room.standing(name) for name in ("lead", "ana", "bo")))
    done = team.run("entry", "redact", "review", council.question()["entry_id"], "--yes")
    assert f"relay admin entry redact {room.id} {council.id}" in done.stderr


def test_a_tenants_lost_token_is_replaced_and_its_machines_carry_on(relay, team):
    machine, operator = team.machine(), Administrator(relay, relay.admin_token)
    issued, listed, _ = follow(operator, blocks("A lost token")[0], platform=team.name, TOKEN=team.token_id)
    assert team.token_id in listed
    assert "403" in team.failure("machine", "list")
    assert machine.id in Administrator(relay, issued.splitlines()[-1]).text("machine", "list")
    assert machine.room_ids() == []


def test_the_operators_lost_token_is_replaced_on_the_server(relay, team, tmp_path):
    configured = Administrator(relay, relay.admin_token)
    lost = Administrator(relay, configured.json("token", "create", "lost", "--operator")["token"])
    on_server = {"RELAY_DATA_DIR": tmp_path / "data", "RELAY_DATABASE_URL": relay.database.url}
    server = Administrator(relay, None, **on_server)
    assert "--yes" in server.failure("recover")
    assert lost.json("tenant", "show", team.id)["name"] == team.name

    (printed,) = follow(server, blocks("A lost token")[1])
    file = tmp_path / "data/admin-token"
    assert str(file) in printed and file.read_text().strip() not in printed
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "403" in lost.failure("tenant", "list")
    assert server.json("tenant", "show", team.id) == team.json("tenant", "show", team.id)

    again = Administrator(relay, relay.admin_token, **on_server).run("recover", "--yes", "--json")
    assert json.loads(again.stdout)["token"] == file.read_text().strip()
    assert "RELAY_ADMIN_TOKEN is set" in again.stderr


def test_recovering_away_from_the_server_makes_no_database(relay, tmp_path):
    elsewhere = Administrator(relay, None, RELAY_DATA_DIR=tmp_path / "data")
    assert "no relay's database" in elsewhere.failure("recover", "--yes")
    assert list(tmp_path.iterdir()) == []


def test_an_admin_lets_a_machine_into_a_room_and_removes_it(relay):
    team = Team(relay)
    room = team.room()
    link = team.text("invite", "create", "review").strip()
    newcomer = Machine(relay.api, "spare")
    newcomer.join(Invitation(room, {"token": link.partition("#invite=")[2]}))
    assert "--yes" in team.failure("room", "remove", "review", "spare")
    team.text("room", "remove", "review", "spare", "--yes")
    assert room.member_ids() == [room.owner.id]
