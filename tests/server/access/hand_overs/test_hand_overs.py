from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.server.access.hand_overs.operations import PER_MEMBER
from tests.support.api import Caller, assert_refused
from tests.support.builders import new_secret
from tests.support.jobs import after_jobs
from tests.support.tenants import ADMIN

PATH = "/relay/v1/hand-overs"


@pytest.fixture
def ops(room):
    return room.standing("ops", room.admit())


@pytest.fixture
def browser(api):
    return Caller(api, new_secret())


def code_for(session):
    return session.machine.post(f"{session.room.relay_path}/participants/{session.id}/hand-overs")["code"]


def claim(browser, code):
    return browser.request("POST", PATH, json={"code": code})


def test_one_browser_gets_the_login_however_many_race_and_it_may_ask_again(api, room, ops):
    code, browsers = code_for(ops), [Caller(api, new_secret()) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(lambda each: claim(each, code).status_code, browsers))
    assert sorted(statuses) == [200, *[410] * 5]
    winner = browsers.pop(statuses.index(200))
    login = {"room_id": room.id, "session_id": ops.id, "name": "ops", "credential": ops.machine.token}
    assert [claim(winner, code).json()] == winner.get(PATH) == [login]
    assert browsers[0].get(PATH) == Caller(api, code).get(PATH) == []


def test_a_code_lasts_five_minutes_and_a_claim_seven_days(ops, browser, clock):
    clock.freeze()
    first, second = code_for(ops), code_for(ops)
    clock.advance(299)
    assert claim(browser, first).status_code == 200
    clock.advance(1)
    assert_refused(claim(browser, second), 410, "invite_unavailable")
    clock.advance(7 * 86_400 - 2)
    assert len(browser.get(PATH)) == 1
    clock.advance(1)
    assert browser.get(PATH) == []


def test_the_database_holds_no_code_key_or_credential(relay, ops, browser):
    codes = code_for(ops), code_for(ops)
    claim(browser, codes[0])
    stored = relay.database.value(
        f"SELECT string_agg(lent::text, '') FROM hand_overs lent WHERE session_id = '{ops.id}'"
    )
    assert stored.count(ops.id) == 2
    for secret in (*codes, browser.token, ops.machine.token):
        assert secret not in stored and secret.encode().hex() not in stored


@pytest.mark.parametrize("ending", ["removed", "dismissed", "suspended", "deleted"])
def test_a_hand_over_ends_with_its_participant(api, room, ops, browser, ending):
    claim(browser, code_for(ops))
    unclaimed = code_for(ops)
    {
        "removed": lambda: room.remove(ops.machine),
        "dismissed": lambda: room.dismiss("ops"),
        "suspended": lambda: api.admin.post(f"{ADMIN}/machines/{ops.machine.id}/suspend"),
        "deleted": lambda: room.owner.delete(room.path),
    }[ending]()
    assert browser.get(PATH) == []
    assert_refused(claim(browser, unclaimed), 410, "invite_unavailable")


def test_a_browser_keeps_the_latest_name_in_a_room_until_it_signs_out(room, ops, browser):
    claim(browser, code_for(ops))
    claim(browser, code := code_for(room.standing("lead")))
    assert [each["name"] for each in browser.get(PATH)] == ["lead"]
    browser.delete(PATH)
    assert browser.get(PATH) == []
    assert_refused(claim(browser, code), 410, "invite_unavailable")


def test_too_many_codes_push_out_the_oldest_and_no_claim(api, ops, browser):
    claim(browser, code_for(ops))
    codes = [code_for(ops) for _ in range(PER_MEMBER)]
    assert len(browser.get(PATH)) == 1
    assert [claim(Caller(api, new_secret()), code).status_code for code in codes[:2]] == [410, 200]


@pytest.mark.slow
def test_an_expired_one_is_erased(relay, ops, clock):
    count = f"SELECT count(*) FROM hand_overs WHERE session_id = '{ops.id}'"
    code_for(ops)
    assert relay.database.value(count) == 1
    clock.advance(300)
    after_jobs(relay, lambda: relay.database.value(count) == 0, 30)
