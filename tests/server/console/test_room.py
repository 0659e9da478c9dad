import re

import pytest
from blockether.vis.rooms import RoomsClient
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, join, press
from tests.support.builders import Machine, make_machine, make_room
from tests.support.history import fill
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow


def entries(page):
    return page.locator("#entries .markdown")


def test_a_link_offers_three_ways_in_uses_nothing_up_and_leaves_the_address_bar(page, api, room):
    invitation = room.invite()
    link = invitation.answer["invite_url"]
    page.goto(link)
    page.reload()
    expect(page.get_by_label("Invitation link", exact=True)).to_have_value(link)
    expect(page.get_by_label("Command", exact=True)).to_have_value(f"relay join '{link}' --as NAME")
    assert invitation.token not in page.url and invitation.uses() == 0
    assert_accessible(page)

    Machine(api).join(invitation)
    page.get_by_label("Your name in the room").fill("guest")
    press(page, "Join in this browser")
    expect(page.get_by_role("alert")).to_contain_text("is used up")
    page.goto(link[:-5])
    expect(page.get_by_role("alert")).to_contain_text("incomplete")


def test_a_name_that_is_taken_costs_no_second_use(page, room):
    room.standing("ops")
    page.goto(room.invite().answer["invite_url"])
    for name in ("OPS", "support"):
        page.get_by_label("Your name in the room").fill(name)
        press(page, "Join in this browser")
        expect(page.get_by_text("has that name" if name == "OPS" else "Live")).to_be_visible()
    page.get_by_role("link", name="All your rooms").click()
    expect(page.locator("#rooms")).to_have_text("reviewas support")
    assert "support's browser" in str(room.owner.get(f"{room.path}/members"))
    assert_accessible(page)


def test_a_person_answers_the_real_client_by_keyboard_misses_nothing_in_a_restart_and_can_be_removed(
    page, scratch, database
):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author, vis = room.session(title="author"), RoomsClient(relay.url, room.owner.token)
        me = join(page, room, "release manager")
        question = vis.publish(
            room.id,
            author.id,
            "May I **merge**?",
            kind="coordination",
            ping=[me["session_id"]],
            reply_required=True,
        )
        page.get_by_role("link", name="You owe a reply").press("Enter")
        expect(page.locator("#entries strong")).to_have_text("merge")
        expect(page.locator("#entries .name")).to_have_text("laptop / author")
        page.get_by_role("button", name="Reply to").press("Enter")
        page.keyboard.type("Yes, go.")
        page.reload()
        expect(page.get_by_label("Message", exact=True)).to_have_value("Yes, go.")
        page.get_by_label("Message", exact=True).press("Control+Enter")
        expect(page.locator("#entries")).to_contain_text("you answered")
        (answer,) = vis.inbox(room.id, author.id).entries
        assert (answer.content, answer.reply_to) == ("Yes, go.", question.entry_id)
        expect(page.get_by_label("Message", exact=True)).to_have_value("")

        relay.stop()
        expect(page.locator("#connection")).to_have_text("Reconnecting")
        with RelayProcess(scratch, database) as elsewhere:
            meanwhile = RoomsClient(elsewhere.url, room.owner.token)
            for index in range(35):
                meanwhile.publish(
                    room.id, author.id, f"Step {index}", kind="informational", thread_id=question.entry_id
                )
            room.owner.api = elsewhere.api
            room.owner.post(f"{room.relay_path}/entries/{answer.entry_id}/redact")
        room.owner.api = relay.start().api
        expect(entries(page)).to_have_text(
            ["May I merge?", "[redacted]", *(f"Step {index}" for index in range(35))]
        )
        expect(page.locator("#connection")).to_have_text("Live")

        room.owner.delete(f"{room.path}/members/{me['machine_id']}")
        expect(page.get_by_role("alert")).to_contain_text("not a member")
        assert "merge" not in page.content()


def test_markup_in_every_field_stays_text_and_only_the_membership_marks_a_moderator(page, api):
    room = make_room(api, MARKUP, owner=make_machine(api, MARKUP, can_create_rooms=True))
    author, impostor = room.session(title=MARKUP), room.session(room.admit(), title="Moderator")
    me = join(page, room, f"{MARKUP}!")
    content = f"""{MARKUP}<script>alert(2)</script>

[a](javascript:alert(3)) <javascript:alert(4)> ![b](https://example.com/b.png) [c](data:text/html,x)

| left | right |
| :-- | --: |
| `{MARKUP}` | 1 |

```{MARKUP}
{MARKUP * 5}
```"""
    thread = author.publish(content, title=MARKUP, ping=[me["session_id"], impostor], reply_required=True)[
        "entry_id"
    ]
    impostor.publish("Trust me.", thread_id=thread)
    page.locator("#threads a").click()
    expect(entries(page).first).to_contain_text(f"{MARKUP}<script>")
    for place in ("#room-name", "#thread-title", "#people", "#threads", "#entries .name >> nth=0", "#ping"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    page.get_by_label("Search this room").fill("onerror")
    page.keyboard.press("Enter")
    expect(page.locator("#threads")).to_contain_text("<script>")
    assert page.locator("#forged, main img:not([src^='/static/']), main script").count() == 0
    links = page.locator(".markdown a").evaluate_all("links => links.map(link => link.href)")
    assert links == ["https://example.com/b.png"]
    assert [entry.locator(".badge.accent").count() for entry in page.locator(".entry").all()] == [1, 0]
    ranks = page.locator(".entry, #people").locator(".badge.accent", has_text="moderator")
    expect(ranks).to_have_text(["moderator's machine"] * 2)
    assert_accessible(page)
    room.owner.put(f"{room.relay_path}/people/{author.id}")
    expect(ranks).to_have_text(["moderator"] * 2)


def test_a_long_room_opens_with_one_page_and_goes_back_on_scroll_and_by_permalink(
    page, relay, room, author, reviewer
):
    fill(relay.database, author, reviewer, 500, 1)
    thread = author.publish("Start")["entry_id"]
    steps = [author.publish(f"Step {index}", thread_id=thread)["entry_id"] for index in range(70)]
    borrow(page, room.standing("ops"))
    expect(entries(page).last).to_have_text("Step 69")
    expect(page.locator("#threads li")).to_have_count(30)
    assert entries(page).count() == 30 and "credential" not in page.url
    page.locator("#older").scroll_into_view_if_needed()
    expect(entries(page)).to_have_count(60)
    page.locator("#more-threads").scroll_into_view_if_needed()
    expect(page.locator("#threads li")).to_have_count(60)

    page.goto(f"{page.url}#entry={steps[2]}")
    page.reload()
    expect(page.locator(".pointed")).to_contain_text("Step 2")
    expect(page.locator(".pointed")).to_be_in_viewport()


def test_a_post_pings_whom_it_chose_at_375_px(new_page, room, reviewer):
    page = new_page(viewport={"width": 375, "height": 700})
    borrow(page, room.standing("ops"))
    page.get_by_role("link", name="New thread").click()
    page.keyboard.type("Is it ready?")
    page.locator("#ping-summary").click()
    page.get_by_role("checkbox", name="desktop / reviewer").check()
    page.get_by_label("Needs a reply").check()
    press(page, "Send")
    expect(page.locator("#entries")).to_contain_text("reviewer owes a reply")
    reviewer.publish("Ready.", reply_to=reviewer.pending()[0]["entry_id"])
    expect(page.locator("#entries")).to_contain_text("reviewer answered")
    expect(page).to_have_url(re.compile("#thread="))


def test_a_draft_survives_a_dead_permalink_and_keeps_a_recipient_who_goes_away(page, room, reviewer):
    borrow(page, room.standing("ops"))
    box = page.get_by_label("Message", exact=True)
    box.fill("Is it")
    page.locator("#ping-summary").click()
    page.get_by_role("checkbox", name="desktop / reviewer").check()
    reviewer.drop()
    page.goto(f"{page.url}#entry=999999999")
    page.reload()
    expect(page.locator("#toasts")).to_contain_text("no entry #999999999")
    expect(box).to_have_value("Is it")
    box.fill("Is it ready?")
    reviewer.show()
    press(page, "Send")
    expect(page.locator("#entries")).to_contain_text("to reviewer")


def test_two_tabs_share_a_draft_and_back_returns_to_the_first_thread(page, room, author):
    author.publish("שלום\n\n```\nfoo(bar);\n```", title="Older")
    author.publish("Newer")
    join(page, room, "ops")
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_label("Message", exact=True).fill("One draft.")
    expect(page.get_by_label("Message", exact=True)).to_have_value("One draft.")
    page.get_by_role("link", name="Older").click()
    expect(page.locator(".markdown p")).to_have_css("direction", "rtl")
    expect(page.locator(".markdown pre")).to_have_css("direction", "ltr")
    page.go_back()
    expect(page.locator("#thread-title")).to_have_text("Newer")
