import pytest
from playwright.sync_api import expect

from tests.server.console.steps import assert_accessible, borrow, join, press
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow

TOKEN = "hunter2" * 6
ENDINGS = [
    "#invite={},",
    "#invite={}).",
    "#invite={}”",
    "#invite={}\u200b",
    "#invite={}%",
    "#invite={}|join us>",
    "#invite={0}](https://relay.example.com/rooms/join#invite={0})",
    "#invite%3D{}",
    "%23invite={}",
    "/%23invite%3d{}%E2%80%8B,",
]


def test_a_link_opens_however_it_was_passed_on_and_leaves_the_address(page, api, room):
    for number, ending in enumerate(ENDINGS):
        token = f"{TOKEN}{number}{'-_'[number % 2]}"
        room.invite(token=token)
        page.goto(f"{api.url}/rooms/join{ending.format(token)}")
        link = f"{api.url}/rooms/join#invite={token}"
        expect(page.get_by_label("Invitation link", exact=True)).to_have_value(link)
        expect(page).to_have_url(f"{api.url}/rooms/join")


def test_a_link_with_an_escaped_hash_joins(page, room):
    page.goto(room.invite().answer["invite_url"].replace("#", "%23") + ",")
    page.get_by_label("Your name in the room").fill("visitor")
    press(page, "Join in this browser")
    expect(page.locator("#connection")).to_have_text("Live")
    assert [each["title"] for each in room.sessions()] == ["visitor"]


def test_two_links_or_half_of_one_are_refused_and_no_earlier_link_stands_in(page, api, room):
    room.invite(token=f"{TOKEN}c")
    for ending, cause in (
        (f"#invite={TOKEN}a,#invite={TOKEN}b", "more than one"),
        ("%23invite=hunter2", "incomplete"),
    ):
        page.goto(f"{api.url}/rooms/join#invite={TOKEN}c")
        expect(page.locator("#ways")).to_be_visible()
        page.goto(f"{api.url}/rooms/join{ending}")
        expect(page.locator("#problem")).to_contain_text(cause)
        expect(page.locator("#ways")).to_be_hidden()
        expect(page).to_have_url(f"{api.url}/rooms/join")


def test_a_token_in_the_path_is_not_logged_echoed_cached_or_passed_on(scratch, database):
    with RelayProcess(scratch, database, RELAY_LOG_LEVEL="debug") as relay:
        answer = relay.api.request("GET", f"/rooms/join%23invite={TOKEN}a")
    assert (answer.headers["cache-control"], answer.headers["referrer-policy"]) == ("no-store", "no-referrer")
    assert "escaped_join_page" in relay.output()
    assert "hunter2" not in answer.text + relay.output()


def enter(page, link, name):
    """By keyboard."""
    page.goto(link)
    page.get_by_label("Your name in the room").fill(name)
    page.keyboard.press("Enter")


def assert_in_room(page):
    expect(page.locator("#connection")).to_have_text("Live")


def participants(room):
    return {each["title"]: each for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"]}


def test_a_used_link_opens_the_room_where_it_was_used_and_elsewhere_says_what_to_do(page, new_page, room):
    invitation = room.invite()
    link = invitation.answer["invite_url"]
    enter(page, link, "visitor")
    assert_in_room(page)
    other = new_page()
    other.goto(link)
    expect(other.get_by_role("alert")).to_contain_text("used up")
    expect(other.locator("#dead-end")).to_contain_text("Ask the room's owner")
    expect(other.locator("#ways")).to_be_hidden()
    assert_accessible(other)
    invitation.revoke()
    page.goto(link)
    assert_in_room(page)

    room.owner.delete(f"{room.path}/members/{participants(room)['visitor']['machine_id']}")
    page.goto(link)
    expect(page.locator("#dead-end")).to_be_visible()


def test_a_browser_that_is_in_the_room_takes_no_use_of_any_link(page, room):
    first, second = room.invite(max_uses=5), room.invite(max_uses=5)
    enter(page, first.answer["invite_url"], "visitor")
    assert_in_room(page)
    page.goto(first.answer["invite_url"])
    assert_in_room(page)
    page.goto(second.answer["invite_url"])
    expect(page.locator("#already")).to_contain_text("already in the room, as visitor")
    assert_accessible(page)
    press(page, "Join in this browser")
    assert_in_room(page)
    assert (first.uses(), second.uses(), list(participants(room))) == (1, 0, ["visitor"])


def test_joining_takes_one_request_and_the_rooms_script_has_come_by_then(page, room):
    with page.expect_response("**/room/room.js"):
        page.goto(room.invite().answer["invite_url"])
    page.get_by_label("Your name in the room").fill("visitor")
    asked = []
    page.on("request", lambda each: each.resource_type in ("fetch", "document") and asked.append(each.url))
    press(page, "Join in this browser")
    assert_in_room(page)
    assert [each.rpartition("/")[2] for each in asked[:2]] == ["join", room.id]


def test_a_refused_name_is_kept_nowhere_and_takes_no_use(page, room):
    room.standing("lead")
    invitation = room.invite()
    enter(page, invitation.answer["invite_url"], "lead")
    expect(page.get_by_role("alert")).to_contain_text("has that name")
    expect(page.get_by_label("Your name in the room")).to_be_focused()
    assert "lead" not in str(page.context.storage_state()) and invitation.uses() == 0
    enter(page, invitation.answer["invite_url"], "visitor")
    assert_in_room(page)
    assert participants(room)["visitor"]["machine_name"] == "visitor's browser"


def test_a_refused_name_is_not_kept_after_a_lapse_either(page, room, clock):
    enter(page, room.invite().answer["invite_url"], "visitor")
    assert_in_room(page)
    address = page.url
    page.goto(address.partition("/rooms")[0])
    clock.advance(8 * 86_400)
    for name in ("visitor", "lead"):
        room.standing(name)
    page.goto(address)
    page.get_by_label("Your name in the room").fill("lead")
    press(page, "Use this name")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("has that name")
    assert "lead" not in str(page.context.storage_state())


def test_a_moderators_link_says_so_and_makes_a_person_even_of_a_member(page, new_page, room):
    borrow(page, room.standing("lead"))
    press(page, "Invite")
    page.get_by_label("Machines it admits").fill("3")
    page.get_by_label("Those who join are moderators").check()
    press(page, "Make a link")
    expect(page.get_by_role("dialog", name="Send this link")).to_contain_text("becomes a moderator")
    link = page.get_by_label("Invitation link", exact=True).input_value()
    press(page, "Close")
    press(page, "Members")
    listed = page.get_by_role("dialog").get_by_role("listitem").filter(has_text="makes moderators")
    expect(listed).to_contain_text("0 of 3 used")
    listed.get_by_role("button").focus()

    newcomer, member = new_page(), new_page()
    session_id = join(member, room, "member")["session_id"]
    room.owner.delete(f"{room.relay_path}/people/{session_id}")
    for browser, name in ((newcomer, "newcomer"), (member, "member")):
        browser.goto(link)
        expect(browser.locator("#moderating")).to_be_visible()
        enter(browser, link, name)
        expect(browser.locator("#room-actions")).to_contain_text("Pause")
    assert {name for name, each in participants(room).items() if each["person"]} == {"newcomer", "member"}

    # The dialog was open all the while.
    expect(listed).to_contain_text("2 of 3 used")
    expect(listed).to_contain_text("newcomer's browser")
    expect(listed.get_by_role("button")).to_be_focused()
    assert_accessible(page)
