"""Finding the right thing with `relay admin`, and being told what an act will cost."""

from unittest.mock import patch

import pytest

from relay.client.connection import Connection
from tests.cli.admin_fixtures import own_folder, team
from tests.cli.administrator import Administrator
from tests.cli.colleague import Colleague
from tests.support.builders import Machine, new_secret
from tests.support.server import RelayProcess

__all__ = ["own_folder", "team"]


def test_namesakes_are_told_apart_by_their_rooms_and_users(team):
    billing, search = team.room("billing", owner="vm"), team.room("search", owner="vm")
    billing.standing("Ana")
    refusal = team.failure("machine", "suspend", "vm")
    assert "used by Ana; in rooms billing" in refusal and "in rooms search" in refusal
    assert [each["machine_id"] for each in team.json("machine", "list", "-s", "VM ana")] == [billing.owner.id]
    assert f'Owner of room "search" ({search.id})' in team.text("machine", "show", search.owner.id)
    for noun in ("tenant", "token", "room", "invite", "subscription"):
        assert team.json(noun, "list", "--search", "no such thing") == []


def test_a_link_is_read_from_stdin_and_never_sent_as_a_search_or_a_name(team, tmp_path):
    invitation = team.room().invite()
    link = invitation.answer["invite_url"]
    for secret in (link, team.token):
        assert "was not sent" in team.failure("invite", "list", "--search", secret)
    assert "was not sent" in team.failure("room", "members", link)
    shell = Colleague(tmp_path, team.relay.url, RELAY_ADMIN_TOKEN=team.token)
    assert shell.json("admin", "invite", "show", "-", stdin=f"<{link}>\n")["invite_id"] == invitation.id
    assert "one whole invitation link" in shell.failure("admin", "invite", "show", "-", stdin="")


def test_a_name_that_could_be_a_credential_is_found_and_nothing_typed_is_in_a_url(team):
    long_name, secret = "Customer-Billing-Migration-Review-Room-2026", f"x{new_secret()}"
    room, _ = team.room(long_name, owner="Émile"), team.room("other")
    with patch.object(Connection, "get", autospec=True, side_effect=Connection.get) as in_urls:
        assert team.json("room", "members", long_name.upper())[0]["machine_id"] == room.owner.id
        assert [each["room_id"] for each in team.json("room", "list", "-s", long_name)] == [room.id]
        assert team.json("machine", "show", "émile")["machine_id"] == room.owner.id
        assert team.json("invite", "list", "--search", secret) == []
        assert "No such machine" in team.failure("machine", "show", secret)
        assert "No such actor" in team.failure("audit", "--by", secret)
    assert secret not in str(in_urls.call_args_list)


def test_the_audit_log_is_filtered_by_names(team):
    room, _ = team.room("billing", owner="ana"), team.room("search", owner="bo")
    invitation = room.invite()
    Machine(team.relay.api, "0123456789ab").join(invitation)

    def actions(*filters):
        return [event["action"] for event in team.json("audit", *filters)]

    assert actions("--by", "ana") == ["invite.create", "room.create"]
    assert actions("--by", "0123456789ab") == ["member.join"]
    assert actions("--by", "first") == actions("--by", team.token_id) == ["machine.register"] * 2
    assert actions("--by", "operator", "--token", "first") == ["token.create"]
    assert actions("--room", "search") == actions("--machine", "bo", "--search", "room") == ["room.create"]
    assert actions("--invite", invitation.id) == ["member.join", "invite.create"]
    assert f"room_id={room.id} (billing)" in team.text("audit")
    assert f"(first of {team.name})" in team.text("audit")
    team.machine("first")
    assert f"token:{team.token_id}" in team.failure("audit", "--by", "first")


def test_shortening_retention_says_what_it_will_delete(relay, team, clock):
    author = team.room().session()
    author.publish(thread_id=author.publish()["entry_id"])
    clock.advance(3 * 86_400)
    refusal = Administrator(relay, relay.admin_token).failure(
        "tenant", "change", team.id, "--retention-days", 2
    )
    assert "Now that is 1 thread with 2 entries, in 1 room" in refusal


@pytest.mark.slow
def test_revoking_the_last_operator_token_warns(scratch, database):
    with RelayProcess(scratch, database, RELAY_ADMIN_TOKEN=None) as relay:
        operator = Administrator(relay, (scratch / "data/admin-token").read_text().strip())
        assert "No operator token will be left" in operator.failure("token", "revoke", "first")
        operator.text("token", "create", "second", "--operator")
        assert "No operator token" not in operator.failure("token", "revoke", "first")
        assert "No operator token" in operator.failure("token", "revoke", "first", "--end", "tokens")


def test_a_new_room_is_in_the_tenant_of_the_token_or_is_not_made(relay, team, tmp_path):
    def new(name, token):
        return Colleague(tmp_path / "home", relay.url, RELAY_ADMIN_TOKEN=token).run("new", name, "--as", "me")

    assert new("elsewhere", relay.admin_token).exit_code == 0
    for name in ("misplaced", "elsewhere"):
        refused = new(name, team.token)
        assert (
            refused.exit_code == 1 and "another tenant" in refused.stderr and "RELAY_HOME" in refused.stderr
        )
    operator = Administrator(relay, relay.admin_token)
    assert operator.json("room", "list", "--search", "misplaced") == []

    operator.text("room", "delete", "elsewhere", "--yes")
    for name, token in {"a": team.token, "b": None, "c": relay.admin_token}.items():
        assert new(name, token).exit_code == 0
    assert sorted(each["name"] for each in team.json("room", "list")) == ["a", "b", "c"]


def test_a_token_that_does_not_work_stops_only_a_machine_that_needs_one(relay, team, tmp_path):
    def new(home, name, token):
        return Colleague(tmp_path / home, relay.url, RELAY_ADMIN_TOKEN=token).run("new", name, "--as", "me")

    revoked = team.json("token", "create", "old")["token"]
    assert "not accepted" not in new("known", "first", revoked).stderr
    team.text("token", "revoke", "old", "--yes")
    for name, token in {"revoked": revoked, "unknown": new_secret(), "malformed": "changeme"}.items():
        made = new("known", name, token)
        assert made.exit_code == 0 and "RELAY_ADMIN_TOKEN is not accepted" in made.stderr
        refused = new("stranger", name, token)
        assert refused.exit_code == 1 and "RELAY_ADMIN_TOKEN" in refused.stderr
    assert [each["name"] for each in team.json("room", "list")] == [
        "first",
        "revoked",
        "unknown",
        "malformed",
    ]
