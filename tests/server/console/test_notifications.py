import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.server.console.steps import MARKUP, assert_accessible, borrow, join, press
from tests.server.console.test_administration import go, sign_in
from tests.support.builders import make_machine, make_room
from tests.support.notices import Receiver, Subscription
from tests.support.tenants import Tenant

pytestmark = pytest.mark.slow


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


def begin_adding(page, url):
    press(page, "Notifications")
    press(page, "Add a subscription")
    page.get_by_label("Address", exact=True).fill(url)


@pytest.mark.parametrize("is_device", [False, True])
def test_a_notice_is_signed_with_the_secret_shown_once_and_opens_its_message_in_a_new_tab(
    page, room, author, receiver, is_device
):
    if is_device:
        borrow(page, ops := room.standing("ops", room.admit()))
    me = ops.id if is_device else join(page, room, "ops")["session_id"]
    begin_adding(page, receiver.url)
    expect(page.get_by_label("Send the room's events")).to_have_count(0)
    page.get_by_label("Seconds to wait").fill("0")
    page.get_by_label("Include the text").check()
    press(page, "Subscribe")
    secret = page.get_by_label("Signing secret", exact=True).input_value()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Subscriptions")).to_contain_text("json · at once · with text")
    assert secret not in page.content() and "s3cret" not in page.content()

    thread = author.publish("Start")["entry_id"]
    for index in range(70):
        if index == 33:
            question = author.ask(me, thread_id=thread)["entry_id"]
        author.publish(f"Step {index}", thread_id=thread)
    author.publish("A newer thread")
    notice = receiver.wait()
    (item,) = Webhook(secret).verify(notice.body, notice.headers)["data"]["items"]
    tab = page.context.new_page()
    tab.goto(item["link"])
    expect(tab.locator(f"#entry-{question}.pointed")).to_contain_text(item["text"])
    expect(tab.locator(".pointed")).to_be_in_viewport()
    room.owner.post(f"{room.relay_path}/entries/{question}/redact")
    expect(tab.locator(f"#entry-{question}")).not_to_contain_text(item["text"])
    expect(tab.locator(f"#entry-{question}.pointed")).to_be_visible()


def test_a_moderator_subscribes_to_events_sees_a_failure_tests_again_and_removes(page, room, receiver, clock):
    borrow(page, room.standing("lead"))
    begin_adding(page, receiver.url.replace("http:", "ftp:"))
    page.get_by_label("Format").select_option("Slack")
    page.get_by_label("Seconds to wait").fill("5")
    page.get_by_label("Send the room's events").check()
    press(page, "Subscribe")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("https")
    assert_accessible(page)
    page.get_by_label("Address", exact=True).fill(receiver.url)
    press(page, "Subscribe")
    listed = page.get_by_label("Subscriptions")
    expect(listed).to_contain_text("slack · the room's events · without text")

    receiver.answers.append((500, {}))
    listed.get_by_role("button", name="Test").click()
    expect(listed).to_contain_text("500")
    expect(listed.locator(".badge")).to_have_text("failing")
    assert_accessible(page)
    clock.advance(2)  # A URL is tested at most once a second.
    listed.get_by_role("button", name="Test").click()
    expect(listed.locator(".badge")).to_have_text("on")
    expect(page.get_by_text("The test notice arrived.")).to_be_visible()
    listed.get_by_role("button", name="Remove").click()
    press(page, "Remove")
    expect(page.get_by_text("You have no subscription")).to_be_visible()


def test_an_admin_lists_and_removes_a_subscription_and_never_sees_its_address(page, api, receiver):
    tenant = Tenant(api)
    room = make_room(api, MARKUP, owner=make_machine(api, can_create_rooms=True, admin=tenant))
    subscription = Subscription(room.standing("lead"), receiver)
    sign_in(page, api, tenant.token)
    go(page, "Subscriptions")
    expect(page.locator("tbody")).to_contain_text(f"{MARKUP} {room.id[:8]}laptop / lead")
    assert "s3cret" not in page.content()
    assert_accessible(page)
    press(page, f"Remove {subscription.id[:8]}", confirm="Remove")
    expect(page.locator("#view")).to_contain_text("Nobody has subscribed")
    assert room.owner.get(subscription.all) == []
