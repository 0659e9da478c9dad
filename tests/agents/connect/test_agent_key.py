"""The key that `relay connect` gives an agent."""

import json

import pytest

from relay.client import Forbidden, Participant
from tests.agents.connect.losing_proxy import losing_proxy
from tests.cli.colleague import Colleague, link_to

pytestmark = pytest.mark.slow


@pytest.fixture
def owner(lead, relay, tmp_path):
    settings = lead.settings | {"RELAY_HOME": tmp_path / "owner", "RELAY_ADMIN_TOKEN": relay.admin_token}
    (owner := Colleague(tmp_path / "owner", relay.url, **settings)).text("new", "own", "--as", "ada")
    return owner


def agent_of(colleague, name="scout"):
    return Participant.load(name, home=colleague.home).with_key(check=False)


def keys(colleague):
    return len(Participant.load(home=colleague.home).keys.list())


def finding(colleague, link):
    found = json.loads(colleague.run("connect", "--check", "--json").stdout)["claude"]
    return next((each["ok"], each["text"]) for each in found if each["link"] == link)


def test_moderating_is_asked_for_and_remembered_and_a_change_of_mind_revokes_the_key(owner):
    assert not owner.json("connect", "claude", "--as", "scout")["moderator"]
    plain = agent_of(owner)
    with pytest.raises(Forbidden):
        plain.invite()

    assert "scout, a moderator," in owner.text("connect", "claude", "--moderator")
    assert owner.json("connect", "claude", "--as", "guide")["moderator"]
    assert owner.json("connect", "claude")["moderator"]
    moderating = agent_of(owner, "guide")
    assert moderating.invite()
    assert not owner.json("connect", "claude", "--no-moderator")["moderator"]
    last, count = agent_of(owner, "guide"), keys(owner)
    owner.text("connect", "claude", "--remove")

    assert (count, keys(owner)) == (1, 0)
    for each in (plain, moderating, last):
        with pytest.raises(Forbidden):
            each.unread()


def test_a_machine_that_does_not_moderate_cannot_pass_that_on_and_nothing_changes(lead, tmp_path):
    me = Participant.load(home=lead.home)
    names = {each.title for each in me.room.sessions()}
    assert "moderat" in lead.failure("connect", "claude", "--as", "scout", "--moderator")
    assert ({each.title for each in me.room.sessions()}, (tmp_path / ".claude.json").exists()) == (
        names,
        False,
    )


def test_a_revoked_key_fails_the_check_until_it_is_connected_again(lead):
    lead.text("connect", "claude", "--as", "scout")
    own = Participant.load(home=lead.home).keys
    own.revoke(own.list()[0].key_id)

    ok, said = finding(lead, "room")
    assert (ok, "was revoked" in said, "Run `relay connect claude`" in said) == (False, True, True)
    assert not finding(lead, "hook")[0]
    lead.text("connect", "claude")
    assert finding(lead, "hook")[0]


def test_a_given_key_needs_no_join_and_no_name_and_is_not_ours_to_revoke(lead, relay, tmp_path):
    key = lead.json("key", "create", "--as", "ci")["key"]
    fresh = Colleague(tmp_path / "fresh", relay.url, **lead.settings | {"RELAY_HOME": tmp_path / "fresh"})
    given = Colleague(fresh.home, relay.url, **fresh.settings | {"RELAY_KEY": key})

    assert "cannot moderate" in given.failure("connect", "claude", "--moderator")
    assert given.json("connect", "claude")["name"] == "ci"

    assert fresh.json("connect", "claude", "--wake")["name"] == "ci"
    assert all(finding(fresh, link)[0] for link in ("room", "tools", "hook"))
    assert "forgotten here" in fresh.text("connect", "claude", "--remove")
    assert (keys(lead), Participant.from_key(key).credential in (fresh.home / "state.json").read_text()) == (
        1,
        False,
    )


def test_removing_with_the_relay_down_takes_our_entries_out_and_fails_for_the_key(
    lead, relay, room, tmp_path
):
    with losing_proxy(relay.url, b"Never sent.", b"") as url:
        far = Colleague(tmp_path / "far", url, **lead.settings | {"RELAY_HOME": tmp_path / "far"})
        far.text("connect", "claude", link_to(room).replace(relay.url, url), "--as", "scout")
        (key,) = Participant.load(home=far.home).keys.list()

    # In a process of its own, which has no connection left open.
    with far.started("connect", "claude", "--remove", "--json") as removing:
        said = removing.communicate(timeout=120)[0]

    assert (removing.returncode, (tmp_path / "project/.claude").exists()) == (1, False)
    assert f"Run `relay key revoke {key.key_id}`" in json.loads(said)["problems"][0]
