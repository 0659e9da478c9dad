import hashlib

import pytest

from tests.support.api import refused
from tests.support.builders import DAY_MS, Machine, make_room, new_id, new_secret
from tests.support.waiting import wait_until


def digest(invitation):
    return hashlib.sha256(invitation.token.encode()).hexdigest()


def test_an_invitation_has_one_use_by_default_and_a_link_with_the_token_in_its_fragment(relay, room):
    invitation = room.invite()
    assert invitation.answer == {
        "invite": {
            "invite_id": invitation.id,
            "room_id": room.id,
            "expires_at": invitation.body["expires_at"],
            "max_uses": 1,
            "uses": 0,
            "revoked": False,
        },
        "invite_url": f"{relay.url}/rooms/join#invite={invitation.token}",
    }


def test_the_link_never_comes_from_the_requests_host(room):
    invitation = room.invite()
    headers = {"Host": "elsewhere.example", "X-Forwarded-Host": "elsewhere.example"}
    again = room.owner.call("POST", f"{room.path}/invites", json=invitation.body, headers=headers)
    assert again["invite_url"] == invitation.answer["invite_url"]


def test_an_invitation_expires_after_now_and_within_seven_days(room, clock):
    now = clock.freeze()
    for expires_at in (now + 1, now + 7 * DAY_MS):
        assert room.invite(expires_at=expires_at).answer["invite"]["expires_at"] == expires_at
    for expires_at in (0, now, now + 7 * DAY_MS + 1):
        with refused(400, "invalid_request"):
            room.invite(expires_at=expires_at)


def test_the_same_body_again_returns_the_invitation_with_its_current_uses(api, room):
    invitation = room.invite(max_uses=2)
    assert invitation.create() == invitation.answer
    Machine(api).join(invitation)
    assert invitation.create()["invite"] == invitation.answer["invite"] | {"uses": 1}


def test_an_omitted_max_uses_is_the_same_body_as_one_use(room):
    invitation = room.invite()
    assert room.invite(**invitation.body, max_uses=1).answer == invitation.answer


@pytest.mark.parametrize("field", ["invite_id", "token", "expires_at", "max_uses"])
def test_another_body_with_the_same_id_or_token_is_a_conflict(room, field):
    invitation = room.invite()
    other = {
        "invite_id": new_id(),
        "token": new_secret(),
        "expires_at": invitation.body["expires_at"] + 1,
        "max_uses": 2,
    }
    with refused(409, "conflict"):
        room.invite(**invitation.body | {field: other[field]})
    assert invitation.create() == invitation.answer


def test_another_room_can_neither_take_over_nor_revoke_an_invitation(api, room):
    invitation, other = room.invite(), make_room(api)
    for body in (invitation.body, {"token": invitation.token}):
        with refused(409, "conflict"):
            other.invite(**body)
    assert other.owner.delete(f"{other.path}/invites/{invitation.id}") == {"ok": True}
    assert Machine(api).join(invitation)["room"]["room_id"] == room.id


def test_opening_the_link_shows_a_page_that_cannot_be_framed_and_uses_nothing_up(api, room):
    invitation = room.invite()
    page = api.request("GET", invitation.answer["invite_url"].removeprefix(api.url))
    assert page.status_code == 200
    assert page.headers["Content-Type"].startswith("text/html")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert invitation.uses() == 0


def test_revoking_twice_or_revoking_an_unknown_id_succeeds(room):
    invitation = room.invite()
    assert invitation.revoke() == invitation.revoke() == {"ok": True}
    assert room.owner.delete(f"{room.path}/invites/{new_id()}") == {"ok": True}


def test_revoking_keeps_the_machines_that_already_joined(api, room):
    invitation, machine = room.invite(max_uses=2), Machine(api)
    machine.join(invitation)
    invitation.revoke()
    assert machine.room_ids() == [room.id]


@pytest.mark.parametrize("used", [False, True], ids=["unused", "used"])
def test_a_retried_creation_cannot_revive_a_revoked_invitation(api, room, used):
    invitation = room.invite(max_uses=2)
    if used:
        Machine(api).join(invitation)
    invitation.revoke()
    with refused(409, "conflict"):
        invitation.create()
    with refused(410, "invite_unavailable"):
        Machine(api).join(invitation)


def test_the_id_of_an_expired_invitation_cannot_be_created_again(room, clock):
    invitation = room.invite(expires_at=clock.now() + 10_000)
    clock.advance(11)
    with refused(409, "conflict"):
        room.invite(**invitation.body | {"expires_at": clock.now() + 10_000})


def test_revoking_erases_the_tokens_hash(relay, room):
    revoked, live = room.invite(), room.invite()
    revoked.revoke()
    stored = relay.database.dump()
    assert digest(revoked) not in stored
    assert digest(live) in stored


def test_the_hash_of_an_expired_token_is_erased(relay, room, clock):
    expired = room.invite(expires_at=clock.now() + 10_000)
    clock.advance(11)
    live = room.invite()
    wait_until(lambda: digest(expired) not in relay.database.dump())
    assert digest(live) in relay.database.dump()
