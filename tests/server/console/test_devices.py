"""Device links in a browser, and the logins that the released console stored."""

import json

import pytest
import segno
from playwright.sync_api import expect

from tests.server.console.steps import (
    MARKUP,
    assert_accessible,
    borrow,
    device_link,
    go,
    join,
    offered,
    press,
    sign_in,
)
from tests.support.builders import make_room
from tests.support.notices import Receiver

pytestmark = pytest.mark.slow

PHONE = {
    "viewport": {"width": 375, "height": 700},
    "user_agent": "Mozilla/5.0 (Linux; Android 10; K) Chrome/140.0.0.0 Mobile Safari/537.36",
}
FINGERPRINT = ".sha256-" + "0a" * 32
# Whether the middle of each of the image's squares is dark, row by row.
SQUARES = """async (image, size) => {
  await image.decode();
  const canvas = new OffscreenCanvas(size * 3, size * 3).getContext("2d");
  canvas.drawImage(image, 0, 0, size * 3, size * 3);
  const each = (make) => Array.from({ length: size }, (_, index) => make(index * 3 + 1));
  return each((y) => each((x) => Number(canvas.getImageData(x, y, 1, 1).data[0] < 128)));
}"""


def assert_here_as(page, name):
    expect(page.locator("#people li").first).to_contain_text(f"{name}you")


def in_new_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def keys_of(machine, room):
    return machine.get(f"{room.relay_path}/keys")


def test_someone_who_only_has_a_browser_adds_a_phone_answers_a_notice_there_and_revokes_it(
    page, new_page, room, author
):
    me = join(page, room, "ops")
    assert me["person"]
    with Receiver() as receiver:
        press(page, "Notifications")
        press(page, "Add a subscription")
        page.get_by_label("Address", exact=True).fill(receiver.url)
        page.get_by_label("Seconds to wait").fill("0")
        press(page, "Subscribe")
        expect(page.get_by_label("Signing secret", exact=True)).to_be_visible()
        page.goto(page.url.partition("/rooms")[0])
        question = author.ask(me["session_id"])["entry_id"]
        (notice,) = json.loads(receiver.wait().body)["data"]["items"]
    phone = new_page(**PHONE)
    phone.goto(notice["link"])
    expect(phone.get_by_role("alert")).to_contain_text("Add a device")

    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.locator("#rooms a").click()
    press(page, "Add a device")
    link = page.get_by_label("Device link", exact=True).input_value()
    squares = [list(row) for row in segno.make_qr(link, mask=2).matrix_iter()]
    assert page.get_by_alt_text("QR code").evaluate(SQUARES, len(squares)) == squares
    assert link.partition("=")[2] not in str(addresses)
    assert_accessible(page)
    assert_here_as(scanned := in_new_tab(phone, link), "ops")
    scanned.close()
    expect(page.get_by_role("dialog")).to_contain_text("Added Chrome on Android.")
    press(page, "Close")

    # The tab that could not show the message now does.
    expect(phone.locator(f"#entry-{question}.pointed")).to_be_in_viewport()
    press(phone, f"Reply to #{question}")
    phone.keyboard.type("Yes, from my phone.")
    press(phone, "Send")
    expect(page.locator("#entries")).to_contain_text("Yes, from my phone.")
    expect(page.locator("#needs")).to_be_hidden()
    assert room.entries()["entries"][-1]["author_session_id"] == me["session_id"]

    press(page, "Devices and keys")
    assert_accessible(page)
    press(page, "Revoke Chrome on Android", confirm="Revoke")
    expect(page.get_by_text("You have added no device.")).to_be_visible()
    expect(phone.get_by_role("alert")).to_contain_text("revoked")
    assert "from my phone" not in phone.content() and "relaykey" not in str(phone.context.storage_state())


def test_the_link_works_in_one_browser_and_elsewhere_says_what_to_do(page, new_page, room):
    address = device_link(room.standing("ops"))
    page.goto(address + FINGERPRINT)
    assert_here_as(page, "ops")
    assert page.url == address.partition("#")[0]
    kept = str(page.context.storage_state())
    assert room.owner.token not in kept and address.partition("=")[2] not in kept
    assert_here_as(tab := in_new_tab(page, address.replace("#", "%23") + "),"), "ops")
    expect(tab.locator("#toasts")).to_be_empty()
    other = new_page()
    for link, cause in ((address, "used or has expired"), (address[:-9], "incomplete")):
        other.goto(link)
        expect(other.get_by_role("alert")).to_contain_text(cause)
        expect(other.get_by_role("alert")).to_contain_text("relay device")
    assert_accessible(other)


def test_a_device_is_offered_what_its_key_may_do(page, room):
    own = room.standing("lead").publish("Mine.")["entry_id"]
    lead = room.mark_person(room.standing("me"))
    page.goto(device_link(lead))
    actions = page.locator("#room-actions")
    press(page, "Pause")
    for name in ("Resume", "Invite", "Members"):
        expect(offered(page, name)).to_have_count(1)
    expect(offered(page, f"Redact #{own}")).to_have_count(1)
    press(page, "Mark as agent: me")
    expect(actions).to_have_text(
        "Open a roundHold a councilDecisionsNotificationsAdd a deviceDevices and keysSign out"
    )
    expect(offered(page, "Resume")).to_have_count(0)
    expect(offered(page, f"Redact #{own}")).to_have_count(0)


def test_a_page_that_nobody_looks_at_does_not_use_the_link(page, room):
    page.add_init_script("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    page.goto(device_link(room.standing("ops")), wait_until="networkidle")
    assert "#" not in page.url and [key["pending"] for key in keys_of(room.owner, room)] == [True]
    page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))")
    assert_here_as(page, "ops")


def test_a_permalink_opens_after_its_tab_has_closed_however_long_ago(page, api, room, author, clock):
    number = author.publish()["entry_id"]
    borrow(page, room.standing("ops"))
    page.close()
    clock.advance(30 * 86_400)
    tab = in_new_tab(page, f"{api.url}/rooms/{room.id}#entry={number}")
    expect(tab.locator(f"#entry-{number}.pointed")).to_be_visible()
    expect(in_new_tab(page, api.url).locator("#rooms")).to_contain_text("as ops")


def test_signing_out_ends_every_tab_and_leaves_the_machine_and_the_browsers_other_rooms(page, api, room):
    borrow(page, make_room(api, "other").standing("me"))
    borrow(page, ops := room.standing("ops", room.admit()))
    expect(page.locator("#room-actions")).not_to_contain_text("Leave")
    assert_here_as(tab := in_new_tab(page, page.url), "ops")
    press(page, "Sign out", confirm="Sign out")
    expect(page.locator("#rooms li")).to_have_text(["otheras me"])
    expect(tab.get_by_role("alert")).to_contain_text("signed out")
    tab.reload()
    expect(tab.get_by_role("alert")).to_contain_text("has not joined")
    assert ops.machine.room_ids() == [room.id] and keys_of(ops.machine, room) == []


def test_a_second_link_for_the_same_name_leaves_one_device_and_its_tabs_at_work(page, room, author):
    borrow(page, ops := room.standing("ops"))
    assert_here_as(in_new_tab(page, device_link(ops)), "ops")
    assert len(keys_of(room.owner, room)) == 1
    author.publish("Still here?")
    expect(page.locator("#threads")).to_contain_text("Still here?")


def test_a_browser_that_is_someone_already_keeps_that_name_and_its_questions(page, api, room, author):
    visitor = join(page, room, "visitor")
    page.get_by_label("Message", exact=True).fill("A draft.")
    assert_here_as(tab := in_new_tab(page, device_link(room.standing("agent"))), "agent")
    expect(tab.locator("#toasts")).to_contain_text("To be visitor again")
    page.reload()
    assert_here_as(page, "visitor")
    expect(page.get_by_label("Message", exact=True)).to_have_value("A draft.")
    page.close()
    people = [each for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"] if each["person"]]
    assert [each["title"] for each in people] == ["visitor"]

    question = author.ask(visitor["session_id"])["entry_id"]
    for ending, name in (("", "agent"), (f"#entry={question}", "visitor")):
        assert_here_as(other := in_new_tab(tab, f"{api.url}/rooms/{room.id}{ending}"), name)
        other.close()
    press(tab, "Devices and keys")
    tab.get_by_role("link", name="Switch this browser to visitor").click()
    assert_here_as(tab, "visitor")


def test_a_link_outlasts_a_lost_answer_and_a_reload(page, room):
    page.route("**/devices", lambda route: route.fetch() and route.abort())
    page.goto(device_link(room.standing("ops")))
    expect(page.get_by_role("alert")).to_contain_text("keeps trying")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("keeps trying")
    assert "#" not in page.url
    page.unroute_all(behavior="ignoreErrors")
    assert_here_as(page, "ops")


def test_a_new_tab_waits_out_an_outage(page, room):
    borrow(page, room.standing("ops"))
    page.context.route("**/v1/**", lambda route: route.abort())
    tab = in_new_tab(page, page.url)
    expect(tab.get_by_role("alert")).to_contain_text("keeps trying")
    page.context.unroute("**/v1/**")
    assert_here_as(tab, "ops")
    expect(tab.locator("#outage")).to_be_hidden()


def test_an_invitations_fingerprint_goes_on_to_the_command_line(page, room):
    link = room.invite().answer["invite_url"] + FINGERPRINT
    page.goto(link)
    page.reload()
    expect(page.get_by_label("Command", exact=True)).to_have_value(f"relay join '{link}' --as NAME")
    expect(page.locator("#for-vis")).to_contain_text("public certificate")


def test_an_admin_finds_a_pasted_key_revokes_it_and_reads_of_it(page, api, room):
    key = room.owner.post(f"{room.relay_path}/keys", {"name": "ci", "label": MARKUP})
    link = device_link(room.standing("ops"))
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    sign_in(page, api, api.admin.token)
    go(page, "Rooms")
    for pasted, found in ((link, "unopened link"), (f'RELAY_KEY="{key["key"]}"', MARKUP)):
        page.get_by_label("Search", exact=True).fill(pasted)
        expect(page.locator("tbody tr")).to_have_count(1)
        expect(page.locator("tbody")).to_contain_text(found)
    expect(page.locator("td[data-label=Tenant]")).to_have_text("default")
    assert "relaykey" not in str(addresses) + page.get_by_label("Search", exact=True).input_value()
    assert_accessible(page)
    press(page, "Audit ci")
    expect(page.locator("tbody")).to_contain_text("key.create")
    go(page, "Keys")
    press(page, "Revoke ci", confirm="Revoke")
    expect(page.locator("#view")).to_contain_text("Nothing matches")
    assert [each["name"] for each in keys_of(room.owner, room)] == ["ops"]
    go(page, "Audit")
    expect(page.locator("tbody tr").first).to_contain_text("key.revoke")
    expect(page.locator("tbody tr").first).to_contain_text(f"key {key['key_id'][:8]}")


def store(page, api, storage, kept):
    page.goto(f"{api.url}/admin")
    for key, value in kept.items():
        page.evaluate(
            f"([key, value]) => {storage}.setItem(key, value)", [f"council-relay.1.{key}", json.dumps(value)]
        )


@pytest.mark.parametrize("storage", ["localStorage", "sessionStorage"])
def test_what_the_released_console_stored_still_opens(page, api, room, storage):
    invitation, visitor = room.invite(max_uses=2), room.standing("visitor", room.admit())
    visitor.machine.join(invitation)
    credential = visitor.machine.token
    kept = {f"seat.{room.id}": {"credential": credential, "session_id": visitor.id, "name": "visitor"}}
    if storage == "localStorage":
        kept["machine"] = {"machine_id": visitor.machine.id, "credential": credential, "joined": True}
    store(page, api, storage, kept)
    page.goto(invitation.answer["invite_url"] if "machine" in kept else f"{api.url}/rooms/{room.id}")
    assert_here_as(page, "visitor")
    assert invitation.uses() == 1
    assert credential not in page.evaluate("JSON.stringify(sessionStorage)")


def test_the_key_that_the_released_console_stored_is_exchanged_once(page, api, room):
    # The migration leaves a link whose code is that key.
    store(page, api, "localStorage", {"key": device_link(room.standing("ops")).partition("=")[2]})
    page.goto(api.url)
    page.locator("#rooms a").click()
    assert_here_as(page, "ops")
    assert page.evaluate("localStorage['council-relay.1.key']") is None
