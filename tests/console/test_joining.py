import pytest
from playwright.sync_api import expect

from tests.console.visiting import press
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


def test_a_link_opens_however_it_was_passed_on_and_leaves_the_address(page, api):
    for number, ending in enumerate(ENDINGS):
        token = f"{TOKEN}{number}{'-_'[number % 2]}"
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


def test_two_links_or_half_of_one_are_refused_and_no_earlier_link_stands_in(page, api):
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
