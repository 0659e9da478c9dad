"""What a person sends goes where they meant, once."""

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, press
from tests.support.councils import Council
from tests.support.rounds import Round

pytestmark = pytest.mark.slow


@pytest.fixture
def me(room):
    return room.mark_person(room.standing("ops"))


def box(page):
    return page.get_by_label("Message", exact=True)


def effect(page):
    return page.locator("#effect")


def written(me):
    return [each for each in me.room.entries()["entries"] if each["author_session_id"] == me.id]


def send(page):
    press(page, "Send")
    expect(box(page)).to_have_value("")


def test_with_two_questions_open_it_asks_which_and_the_keyboard_can_say(page, room, me, author, reviewer):
    tests = author.ask(me, content="May I run the tests?")
    push = reviewer.ask(me, content=f"May I force-push? {MARKUP}", thread_id=tests["entry_id"])
    borrow(page, me)
    page.locator("#threads a").click()
    expect(effect(page)).to_have_text("Choose what this message answers.")
    assert_accessible(page)
    box(page).fill("Yes")
    box(page).press("Control+Enter")
    expect(page.locator("#unsent")).to_have_text("Not sent. Choose what this message answers.")
    assert written(me) == [] and page.locator("#forged").count() == 0
    expect(page.get_by_role("radio", name="from author: May I run the tests?")).to_be_focused()
    page.keyboard.press("Space")
    expect(effect(page)).to_have_text(
        f"Answers #{tests['entry_id']}. Pings author. You will still owe a reply to #{push['entry_id']}."
    )
    page.keyboard.press("Control+Enter")
    expect(box(page)).to_have_value("")
    assert (room.states(tests)[me.id], room.states(push)[me.id] == "replied") == ("replied", False)


def test_a_question_that_comes_while_typing_does_not_take_the_answer(page, me, author, reviewer):
    first = author.ask(me)["entry_id"]
    borrow(page, me)
    expect(effect(page)).to_have_text(f"Answers #{first}. Pings author.")
    box(page).fill("Yes")
    reviewer.ask(me, content="May I force-push?", thread_id=first)
    expect(effect(page)).to_contain_text("still owe")
    send(page)
    assert [each["reply_to"] for each in written(me)] == [first]


def test_a_comment_that_was_begun_before_a_question_does_not_answer_it(page, me, author):
    thread = author.publish()["entry_id"]
    borrow(page, me)
    expect(effect(page)).to_have_text("Answers nothing. Pings nobody.")
    box(page).fill("Yes")
    author.ask(me, content="May I force-push?", thread_id=thread)
    expect(effect(page)).to_contain_text("Choose")
    page.get_by_label("Comment, and answer nothing").check()
    send(page)
    assert "reply_to" not in written(me)[0] and len(me.pending()) == 1


def test_an_answer_after_a_follow_up_is_counted(page, room, me, author):
    question = author.ask(me)
    author.publish("It is urgent.", thread_id=question["entry_id"], ping=[me])
    borrow(page, me)
    box(page).fill("Yes")
    expect(effect(page)).to_contain_text("Choose")
    page.get_by_role("radio", name="May I merge?").check()
    send(page)
    assert room.states(question) == {me.id: "replied"}


@pytest.mark.parametrize("sealed", [True, False])
def test_a_comment_in_a_round_never_becomes_the_answer(page, me, author, reviewer, sealed):
    round = Round(author, me, reviewer, sealed=sealed)
    borrow(page, me)
    box(page).fill("What is a queue?")
    expect(effect(page)).to_contain_text("Choose")
    page.get_by_label("Comment, and answer nothing").check()
    expect(effect(page)).to_contain_text("can post only one answer" if sealed else "Answers nothing")
    press(page, "Send")
    expect(page.locator("#unsent" if sealed else "#entries")).to_contain_text(
        "Not sent" if sealed else "What is a queue?"
    )
    assert round.seat(me)["state"] != "replied"
    box(page).fill("Postgres.")
    page.get_by_role("radio", name="Which queue").check()
    expect(effect(page)).to_contain_text("your one sealed answer" if sealed else "your one answer")
    send(page)
    assert round.seat(me)["state"] == "replied"


def test_in_a_councils_step_a_member_is_asked_and_an_onlooker_is_told_of_the_correction(
    new_page, room, me, author, reviewer
):
    Council(author, me, reviewer).question()
    member, onlooker = new_page(), new_page()
    borrow(member, me)
    expect(effect(member)).to_contain_text("Choose")
    borrow(onlooker, room.mark_person(room.standing("lead")))
    expect(effect(onlooker)).to_contain_text(
        "Corrects the council, whose next steps will quote it. Pings ops, reviewer."
    )


def test_a_member_of_a_sealed_step_corrects_the_council_only_on_purpose(page, me, author, reviewer):
    council = Council(author, me, reviewer)
    borrow(page, me)
    page.evaluate(f"location.hash = 'thread={council.id}'")
    expect(page.get_by_role("region", name="Council", exact=True)).to_be_visible()
    box(page).fill("Postgres.")
    expect(effect(page)).to_contain_text("everyone could read this")
    box(page).fill("CORRECTION: We have no Redis.")
    expect(effect(page)).to_contain_text("Corrects the council")
    send(page)
    assert "We have no Redis." in council.section("Question")


def test_it_shows_whom_the_policy_pings_and_sends_nothing_if_that_changed_unseen(
    page, room, me, author, reviewer
):
    borrow(page, me)
    box(page).fill("Stop.")
    expect(effect(page)).to_have_text("Answers nothing. Pings nobody.")

    def change_policy_first(route):
        room.set_policy("directed", director=author.id)
        route.continue_()

    page.route("**/post", change_policy_first, times=1)
    press(page, "Send")
    expect(page.locator("#unsent")).to_contain_text("Not sent. What this would answer, or whom it would ping")
    expect(effect(page)).to_have_text("Answers nothing. Pings author.")
    assert written(me) == []
    page.locator("#ping-summary").click()
    page.get_by_role("checkbox", name="desktop / reviewer").check()
    expect(effect(page)).to_contain_text("only its director, author, or a person")


def lose_the_answer(route):
    route.fetch()
    route.abort()


def test_a_stored_message_whose_answer_was_lost_is_shown_as_sent(page, me):
    borrow(page, me)
    page.route("**/post", lose_the_answer)
    box(page).fill("Deploy.")
    send(page)
    expect(page.locator("#entries")).to_contain_text("Deploy.")
    assert page.locator("#unsent").inner_text() == "" and len(written(me)) == 1


@pytest.mark.parametrize("stored", [True, False])
def test_editing_after_a_lost_answer_posts_once(page, me, author, stored):
    author.publish()
    borrow(page, me)
    box(page).fill("Deploy.")
    expect(effect(page)).to_contain_text("Pings nobody")
    page.route("**/preview", lambda route: route.abort())
    page.route("**/post", lose_the_answer if stored else lambda route: route.abort(), times=1)
    press(page, "Send")
    expect(page.locator("#doubt")).to_contain_text("may have been sent")
    assert "Not sent" not in page.locator("body").inner_text()
    box(page).fill("Deploy now.")
    page.reload()
    expect(page.locator("#doubt")).to_contain_text("may have been sent")
    page.unroute("**/preview")
    press(page, "Send")
    if stored:
        expect(page.locator("#doubt")).to_contain_text(f"was sent as #{written(me)[0]['entry_id']}")
        expect(box(page)).to_have_value("Deploy now.")
        assert_accessible(page)
        assert len(written(me)) == 1
        press(page, "Keep as a new message")
        press(page, "Send")
    expect(box(page)).to_have_value("")
    assert [each["content"] for each in written(me)] == ["Deploy."] * stored + ["Deploy now."]


def test_my_post_appears_in_a_thread_that_was_opened_from_search(page, me, author):
    thread = author.publish("The needle.")["entry_id"]
    for index in range(70):
        author.publish(f"Step {index}", thread_id=thread)
    borrow(page, me)
    page.get_by_label("Search this room").fill("needle")
    page.keyboard.press("Enter")
    page.locator("#threads a[href^='#entry']").click()
    expect(page.locator(".pointed")).to_contain_text("needle")
    box(page).fill("Found it.")
    send(page)
    expect(page.locator("#entries").get_by_text("Found it.")).to_be_in_viewport()
