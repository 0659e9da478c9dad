"""Who has a subscription, when it ends, and who sees its URL."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import refused
from tests.support.notices import Receiver, Subscription
from tests.support.tenants import ADMIN, Tenant, listed, shared_tenant
from tests.support.waiting import wait_until

ENDINGS = {
    "leaves": lambda me: me.machine.post(
        f"{me.room.relay_path}/participants/{me.id}/leave", {"reason": "left"}
    ),
    "ends its name": lambda me: me.machine.delete(f"{me.room.relay_path}/standing/{me.id}"),
    "is dismissed": lambda me: me.room.dismiss(me.title),
    "is removed": lambda me: me.room.remove(me.machine),
    "is suspended": lambda me: me.machine.api.admin.post(f"{ADMIN}/machines/{me.machine.id}/suspend"),
    "is deleted": lambda me: me.machine.delete(me.machine.path),
    "loses its room": lambda me: me.room.owner.delete(me.room.path),
}


@pytest.mark.parametrize("how", ENDINGS)
def test_a_subscription_ends_at_once_and_is_audited_when_its_participant(api, room, bot, receiver, how):
    subscription = Subscription(bot, receiver)
    assert [each["name"] for each in listed(api.admin, "subscriptions", room_id=room.id)] == ["bot"]
    ENDINGS[how](bot)
    assert listed(api.admin, "subscriptions", room_id=room.id) == []
    latest = api.admin.get(f"{ADMIN}/audit", action="subscription.remove")["items"][0]
    assert latest["subject"]["subscription_id"] == subscription.id


def test_a_hosts_audit_log_shows_nothing_of_the_admin_who_suspends_its_guest(api, receiver):
    home, host = Tenant(api), Tenant(api)
    room, guest = host.room(), home.machine("visitor")
    Subscription(room.standing("guest", room.admit(guest)), receiver)
    home.post(f"{ADMIN}/machines/{guest.id}/suspend")
    (ended,) = listed(host, "audit", action="subscription.remove")
    assert (ended["actor"], ended["actor_name"]) == (f"machine:{guest.id}", "visitor")


def test_a_tenants_suspension_ends_those_in_its_rooms_and_those_of_its_guests(api, room, lead, receiver):
    tenant = Tenant(api)
    own = tenant.room()
    Subscription(own.standing("host"), receiver)
    Subscription(room.standing("guest", room.admit(own.owner)), receiver)
    Subscription(lead, receiver)
    api.admin.post(f"{tenant.path}/suspend")
    assert listed(api.admin, "subscriptions", room_id=own.id) == []
    assert [each["name"] for each in listed(api.admin, "subscriptions", room_id=room.id)] == ["lead"]


def test_a_tenants_suspension_locks_a_room_before_its_subscriptions(relay, api, receiver):
    tenant = Tenant(api)
    own = tenant.room()
    Subscription(own.standing("host"), receiver)
    with ThreadPoolExecutor() as pool, relay.database.transaction() as as_a_publish:
        as_a_publish(f"SELECT FROM rooms WHERE room_id = '{own.id}' FOR NO KEY UPDATE")
        suspending = pool.submit(api.admin.post, f"{tenant.path}/suspend")
        wait_until(lambda: relay.database.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        as_a_publish(f"SELECT FROM subscriptions WHERE room_id = '{own.id}' FOR UPDATE NOWAIT")
        assert not suspending.done()
        as_a_publish("COMMIT")
        suspending.result()
    assert listed(api.admin, "subscriptions", room_id=own.id) == []


def test_events_stop_when_a_machine_no_longer_moderates(api, room, lead, bot, receiver):
    room.owner.put(f"{room.relay_path}/moderators/{bot.machine.id}")
    Subscription(bot, receiver, events=True)
    room.owner.delete(f"{room.relay_path}/moderators/{bot.machine.id}")
    lead.publish()
    wait_until(lambda: not listed(api.admin, "subscriptions", room_id=room.id))
    assert receiver.received == []


def test_the_same_url_replaces_its_subscription_and_a_sixth_is_refused(lead, receiver):
    for n in (0, 1, 2, 3, 4, 4):
        last = Subscription(lead, receiver, f"/{n}")
    assert len(lead.machine.get(last.all)) == 5
    with refused(409, "capacity"):
        Subscription(lead, receiver, "/5")


def test_neither_the_url_nor_the_secret_nor_an_answer_is_ever_shown(relay, api, receiver):
    tenant = shared_tenant(api, "notified")
    lead = tenant.room().standing("lead")
    receiver.answers = [(500, {})]
    subscription = Subscription(lead, receiver)
    shown = [
        subscription.test(),
        subscription.get(),
        listed(tenant, "subscriptions"),
        listed(tenant, "audit"),
    ]
    assert shown[0]["error"] == "It answered HTTP 500."
    exports = tenant.request("GET", f"{tenant.path}/export").text
    everything = json.dumps(shown) + exports + relay.output()
    for secret in ("s3cret-path", subscription.added["secret"], "own words"):
        assert secret not in everything
    assert listed(shared_tenant(api, "other"), "subscriptions", subscription_id=subscription.id) == []


def test_a_private_address_that_is_not_listed_is_refused_and_no_redirect_is_followed(lead, receiver):
    with Receiver("127.0.0.2") as unlisted:
        with refused(400, "invalid_request") as refusal:
            Subscription(lead, unlisted)
        assert "RELAY_WEBHOOK_ALLOW" in refusal.value.message
        receiver.answers = [(307, {"Location": unlisted.url})]
        assert "follows no redirect" in Subscription(lead, receiver).test()["error"]
        assert unlisted.received == []


def test_a_url_cannot_be_tested_twice_in_a_second(lead, receiver, clock):
    clock.freeze()
    subscription = Subscription(lead, receiver)
    assert "error" not in subscription.test()
    with refused(429, "rate_limited"):
        subscription.test()
