from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.shared.keys import read_device_link
from tests.support.api import Caller, assert_refused, refused
from tests.support.builders import new_secret
from tests.support.keys import Key
from tests.support.notices import shared_receiver
from tests.support.tenants import ADMIN


@pytest.fixture
def ada(room):
    room.standing("ada", person=True)
    return Key(room, "ada")


def claim(api, link, secret=None):
    return Caller(api, secret or new_secret()).request(
        "POST", "/relay/v1/devices", json={"code": link["code"]}
    )


def test_one_device_gets_the_key_however_many_race_and_it_may_ask_again(api, room, ada):
    link, secrets = ada.device_link(), [new_secret() for _ in range(6)]
    assert read_device_link(link["link"])[:3] == (api.url, room.id, link["code"])
    with ThreadPoolExecutor(6) as pool:
        answers = dict(zip(secrets, pool.map(lambda each: claim(api, link, each), secrets), strict=True))
    assert sorted(each.status_code for each in answers.values()) == [200, *[410] * 5]
    winner = next(secret for secret, answer in answers.items() if answer.is_success)
    assert claim(api, link, winner).json() == answers[winner].json()
    Key(room, answer=answers[winner].json()).delete("/relay/v1/key")
    assert_refused(claim(api, link, winner), 410, "invite_unavailable")


def test_a_device_is_the_same_person_with_the_same_questions_unread_and_rights(room, author, ada):
    asked, phone = author.publish(ping=[ada.session_id], reply_required=True), ada.device()
    assert phone.get(f"{phone.own}/unread")["owed"] == [asked["entry_id"]]
    phone.post(f"{phone.own}/reply", {"entry_id": asked["entry_id"], "content": "Yes."})
    assert ada.get(f"{ada.own}/unread") == {"entries": [], "has_more": False, "owed": []}
    assert phone.post(f"{room.relay_path}/pause")["paused"]


def test_a_link_lasts_ten_minutes_and_its_key_until_it_is_ended(api, room, ada, clock):
    clock.freeze()
    first, second = ada.device_link(), ada.device_link()
    clock.advance(599)
    phone = Key(room, answer=claim(api, first).json())
    clock.advance(1)
    assert_refused(claim(api, second), 410, "invite_unavailable")
    clock.advance(400 * 86_400)
    phone.say()


@pytest.mark.parametrize("ending", ["removed", "dismissed", "suspended", "deleted"])
def test_a_link_ends_with_its_participant(api, room, ending):
    link = Key(room, "ops", by=(machine := room.admit())).device_link()
    {
        "removed": lambda: room.remove(machine),
        "dismissed": lambda: room.dismiss("ops"),
        "suspended": lambda: api.admin.post(f"{ADMIN}/machines/{machine.id}/suspend"),
        "deleted": lambda: room.owner.delete(room.path),
    }[ending]()
    assert_refused(claim(api, link), 410, "invite_unavailable")


def test_a_phone_and_notices_outlast_the_browser_that_signs_out_but_not_one_that_is_revoked(ada):
    browser, stolen = ada.device(), ada.device()
    phone, thiefs = browser.device(), stolen.device()
    notices = f"{ada.own}/subscriptions"
    browser.post(notices, {"url": shared_receiver().url, "after_seconds": 3600})
    browser.delete("/relay/v1/key")
    stolen.revoke(by=phone)
    assert [each.works() for each in (browser, phone, stolen, thiefs)] == [False, True, False, False]
    assert len(phone.get(notices)) == 1
    ada.revoke()
    assert not phone.works()


def test_an_agents_key_sees_and_revokes_only_what_it_made(room):
    first, second = Key(room, "ci"), Key(room, "ci")
    made = first.device()
    assert {each["key_id"] for each in first.get(f"{room.relay_path}/keys")} == {first.id, made.id}
    with refused(404, "not_found"):
        second.revoke(by=first)
