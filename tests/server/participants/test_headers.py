"""The headers that save a request."""

import pytest

from relay.shared.headers import EXTRAS, RENEW


def renewing(name, machine=None):
    return (machine or name.machine).request(
        "GET", f"{name.room.relay_path}/sessions", headers={RENEW: name.id}
    )


def test_a_renewal_brings_back_a_lapsed_name_with_the_lease_that_it_chose(room, clock):
    name = room.standing("job", lease_seconds=600)
    clock.advance(601)
    assert [each["title"] for each in renewing(name).json()["sessions"]] == ["job"]
    clock.advance(601)
    assert room.sessions() == []


@pytest.mark.parametrize("ending", ["left", "dismissed", "lapsed"])
def test_a_renewal_brings_back_no_name_that_ended_or_is_another_machines(room, clock, ending):
    name = room.standing("job", room.admit(), lease_seconds=600)
    if ending == "left":
        name.machine.delete(f"{room.relay_path}/standing/{name.id}")
    elif ending == "dismissed":
        room.owner.post(f"{room.relay_path}/dismissals", {"name": "job"})
    else:
        clock.advance(601)
    answer = renewing(name, room.owner if ending == "lapsed" else name.machine)
    assert (answer.status_code, answer.headers["Relay-Cause"]) == (403, "renewal")
    assert room.sessions() == []


def test_a_page_of_another_origin_may_send_them(api, room):
    allowed = api.request("OPTIONS", f"{room.relay_path}/transcript").headers["Access-Control-Allow-Headers"]
    assert {EXTRAS, RENEW} <= set(allowed.split(", "))
