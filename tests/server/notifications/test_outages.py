"""Each of these has a relay of its own."""

import ssl
import subprocess

import pytest

from tests.support.api import refused
from tests.support.builders import make_room
from tests.support.clock import Clock
from tests.support.notices import Receiver, Subscription
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow


@pytest.fixture
def relay(scratch, database):
    with RelayProcess(scratch, database, RELAY_DATABASE_CONNECTIONS=2) as process:
        yield process


@pytest.fixture
def room(relay):
    return make_room(relay.api)


def test_a_notice_that_a_kill_interrupted_is_sent_again_with_its_id(relay, lead, bot, receiver):
    receiver.open.clear()
    subscription = Subscription(lead, receiver, events=True)
    entries = [bot.publish(f"Step {n}.")["entry_id"] for n in range(5)]
    first = receiver.wait()
    relay.kill()
    receiver.open.set()
    with Clock(relay.database) as clock:
        clock.advance(15)
        relay.start()
        subscription.until(waiting=0)
    assert receiver.wait(2).headers["webhook-id"] == first.headers["webhook-id"]
    assert [each["data"]["entry_id"] for each in receiver.events()] == [entries[0], *entries]


def test_endpoints_that_hang_hold_no_connection_and_delay_no_other(room, lead, bot, receiver):
    with Receiver() as hanging:
        hanging.open.clear()
        idle = [room.standing(name) for name in "abcd"]
        stuck = [Subscription(each, hanging, f"/{n}") for each in idle for n in range(5)]
        Subscription(lead, receiver)
        bot.ask(*idle)
        hanging.wait(len(stuck))
        bot.ask(lead)
        receiver.wait()
        assert {each["state"] for each in lead.machine.get(stuck[-1].all)} == {"on"}, "they still hang"
        assert stuck[0].until(state="failing")["error"] == "It gave no answer in 5 s."


def test_each_call_is_judged_by_the_address_that_a_name_then_has(relay, lead, bot, receiver):
    receiver.url = receiver.url.replace("127.0.0.1", "localhost")
    subscription = Subscription(lead, receiver)
    assert "error" not in subscription.test()
    relay.settings["RELAY_WEBHOOK_ALLOW"] = None
    relay.restart()
    bot.ask(lead)
    assert "not public" in subscription.until(state="failing")["error"]
    assert len(receiver.received) == 1


def test_turned_off_it_takes_no_subscription_and_sends_what_waited_once_it_is_on(relay, lead, bot, receiver):
    subscription = Subscription(lead, receiver)
    relay.settings["RELAY_WEBHOOKS"] = "OFF"
    relay.restart()
    question = bot.ask(lead)
    for attempt in (subscription.test, lambda: Subscription(bot, receiver)):
        with refused(409, "conflict"):
            attempt()
    relay.stop()
    assert receiver.received == []
    relay.settings["RELAY_WEBHOOKS"] = None
    relay.start()
    assert receiver.told() == [("question", question["entry_id"])]


def test_https_checks_the_certificate_against_the_name_in_the_url(relay, lead, scratch):
    key, certificate = scratch / "key.pem", scratch / "certificate.pem"
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    with Receiver(tls=tls) as receiver:

        def error(host):
            receiver.url = f"https://me:p%40ss@{host}:{receiver.server_port}/"
            return Subscription(lead, receiver).test().get("error")

        assert error("localhost") == "Its certificate is not trusted."
        relay.settings["SSL_CERT_FILE"] = certificate
        relay.restart()
        assert (error("127.0.0.1"), error("localhost")) == ("Its certificate is not trusted.", None)
        headers = receiver.wait().headers
        assert (headers["host"], headers["authorization"]) == (
            f"localhost:{receiver.server_port}",
            "Basic bWU6cEBzcw==",
        )
