import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, borrow, press
from tests.server.work.councils.conftest import bob, person
from tests.support.attachments import uploads
from tests.support.councils import Council, agenda, step
from tests.support.waiting import wait_until

__all__ = ["bob", "person"]

pytestmark = pytest.mark.slow

GATED = agenda(
    step("propose", sealed=True),
    step("check", "critic", may=["revisit"], budget=2, gate=True),
    step("decide", "chair"),
)


@pytest.fixture
def ann(room):
    return room.standing("ann_b", room.admit())


def panel(page):
    return page.get_by_role("region", name="Council", exact=True)


def steps(page):
    return page.get_by_role("list", name="Steps").get_by_role("listitem")


def gate(page):
    return page.get_by_role("group", name="Awaiting approval")


def reply(member, content):
    wait_until(member.pending)
    member.publish(content, reply_to=member.pending()[0]["entry_id"])


def up_to_the_gate(council, ann, bob, reason):
    reply(ann, "Postgres, since we **already run** it.")
    reply(bob, "Redis, for its latency.")
    reply(bob, f"REVISIT propose: {reason}")
    return council.until(lambda found: "gate" in found)["gate"]["request_entry_id"]


def drop(form, name):
    files = form.page.evaluate_handle(
        "name => { const held = new DataTransfer(); held.items.add(new File(['1,2'], name)); return held }",
        name,
    )
    form.dispatch_event("drop", {"dataTransfer": files})
    expect(form).to_contain_text(name)


def test_a_council_runs_from_a_preset_to_its_brief(page, room, ann, bob):
    room.standing("Cy")
    borrow(page, room.standing("lead"))
    press(page, "Hold a council")
    form = page.get_by_role("dialog")
    form.get_by_label("Question").fill("Which queue?")
    press(page, "Start the council")
    expect(form.get_by_role("alert")).to_contain_text("needs a member")
    expect(form.get_by_role("group", name="Members").locator("label")).to_contain_text(["ann_b", "bob", "Cy"])
    form.get_by_role("checkbox", name="bob").check()
    form.get_by_role("checkbox", name="ann_b").check()
    roles = form.get_by_role("status", name="Roles")
    expect(roles).to_have_text("ann_b will chair. bob will be the critic.")
    form.get_by_role("combobox", name="Critic").select_option(ann.id)
    expect(roles).to_have_text("bob will chair. ann_b will be the critic.")
    form.get_by_role("combobox", name="Steps").select_option("debate")
    expect(roles).to_have_text("ann_b will chair.")
    expect(form.get_by_role("combobox", name="Critic")).to_have_count(0)
    form.get_by_role("combobox", name="Chair").select_option(bob.id)
    drop(form, "load.csv")
    form.get_by_text("Give members a lens").click()
    form.get_by_label("What ann_b should weigh").fill(MARKUP)
    assert_accessible(page)
    press(page, "Start the council")
    expect(steps(page)).to_contain_text(["position.1", "still to come", "still to come"])
    expect(panel(page)).to_contain_text(f"weighing {MARKUP}")
    expect(panel(page)).to_contain_text("bob (member, chair)")
    expect(panel(page)).not_to_contain_text("critic")
    (file,) = room.owner.get(f"{room.relay_path}/entries/{page.url.split('=')[-1]}/attachments")
    assert file["name"] == "load.csv"
    expect(page.locator("#composer")).not_to_contain_text("load.csv")

    reply(ann, "Postgres.")
    expect(panel(page)).to_contain_text("1 of 2 answered")
    assert "Postgres." not in page.content()
    reply(bob, "Redis.")
    expect(steps(page).nth(1)).to_contain_text("running")
    reply(ann, "Still Postgres.")
    press(page, "Skip bob", confirm="Skip")
    expect(steps(page).nth(2)).to_contain_text("running")
    first = steps(page).first.get_by_role("button")
    first.press("Enter")
    answers = panel(page).locator("li.card")
    expect(answers).to_contain_text(["Postgres.", "Redis."])
    assert len({each.bounding_box()["y"] for each in answers.all()}) == 1
    reply(bob, f"Use **Postgres**, in C:\\_data\\__init__.py.\n\n```\n{MARKUP}")
    expect(steps(page).nth(2)).to_contain_text("complete")
    expect(first).to_be_focused()
    expect(answers).to_contain_text(["Postgres.", "Redis."])

    press(page, "Read the brief")
    brief = page.get_by_role("document", name="Brief")
    expect(brief).to_contain_text(f"/ ann_b: member. Lens: {MARKUP}")
    expect(brief).to_contain_text("Use Postgres, in C:\\_data\\__init__.py.")
    expect(brief.locator("> p").last).to_contain_text("authorises nothing")
    assert not page.locator("#forged").count()
    assert_accessible(page)
    page.keyboard.press("Escape")
    with page.expect_download() as download:
        press(page, "Download the brief")
    assert "/ ann\\_b: member" in download.value.path().read_text()


def test_a_gates_link_leads_to_its_move_and_an_approved_revisit_is_drawn(page, room, ann, bob, person):
    council = Council(room.standing("lead"), ann, bob, agenda=GATED)
    request = up_to_the_gate(council, ann, bob, "the load figure was wrong")
    ann.publish("Another thread.")
    page.set_viewport_size({"width": 375, "height": 800})
    borrow(page, person)
    page.evaluate(f"location.hash = 'entry={request}'")
    expect(gate(page).get_by_role("heading")).to_have_text("bob moves REVISIT propose")
    expect(gate(page)).to_contain_text("the load figure was wrong")
    expect(gate(page).get_by_role("button", name="Approve")).to_be_in_viewport()
    expect(page.locator(".revisit")).to_have_count(0)
    assert_accessible(page)
    gate(page).get_by_role("button", name="Approve").press("Enter")
    expect(steps(page)).to_contain_text(["propose.1", "check.1", "propose.2", "check", "decide"])
    arrow = page.locator(".revisit").bounding_box()
    for end, row in zip((arrow["y"], arrow["y"] + arrow["height"]), steps(page).all()[:2], strict=True):
        assert 0 < end - row.bounding_box()["y"] < row.bounding_box()["height"]
    assert_accessible(page)

    panel(page).get_by_role("link", name="propose.2").click()
    page.get_by_role("link", name=f"This is a step of council {council.id}").click()
    press(page, "Cancel the council", confirm="End the council")
    expect(panel(page)).to_contain_text("cancelled")
    assert council.get()["cancelled"]


def test_a_stale_page_cannot_approve_another_move(page, room, ann, bob, person):
    council = Council(room.standing("lead"), ann, bob, agenda=GATED)
    up_to_the_gate(council, ann, bob, "the first reason")
    borrow(page, person)
    expect(gate(page)).to_contain_text("the first reason")
    page.route(f"**/councils/{council.id}", lambda route: route.abort())
    council.rule(person)
    second = up_to_the_gate(council, ann, bob, "the second reason")
    press(page, "Approve")
    expect(page.locator("#toasts")).to_contain_text("Another move awaits a ruling now")
    assert council.get()["gate"]["request_entry_id"] == second
    page.unroute(f"**/councils/{council.id}")
    expect(gate(page)).to_contain_text("the second reason")
    press(page, "Refuse")
    expect(steps(page).nth(3)).to_contain_text("refused")


def test_a_childs_gate_shows_in_its_parent_and_only_a_person_who_moderates_may_rule(page, room, ann, bob):
    lead = room.standing("lead")
    room.mark_person(pat := room.standing("pat"))
    council = Council(
        lead, ann, bob, agenda=agenda(step("ask", "chair", may=["council", "finish"], gate=True))
    )
    reply(ann, "COUNCIL: Which index?")
    council.until(lambda found: "gate" in found)
    council.rule(pat)
    reply(ann, "FINISH: A B-tree.")
    child = council.until(lambda found: "gate" in found)["gate"]["council_id"]
    borrow(page, lead)
    page.evaluate(f"location.hash = 'thread={council.id}'")
    expect(gate(page)).to_contain_text(f"ann_b moves FINISH in council {child}")
    expect(gate(page)).to_contain_text("first mark yourself as a person")
    expect(gate(page).get_by_role("button", name="Approve")).to_have_count(0)
    press(page, "Mark as person: lead")
    press(page, "Approve")
    expect(steps(page)).to_contain_text(["ask.1", "ask/council.1", "ask.2"])
    press(page, "ask/council.1")
    page.get_by_role("link", name=f"Open council {child}").click()
    expect(panel(page)).to_contain_text(f"Part of council {council.id}")


def test_a_very_long_brief_says_that_it_is_cut(page, room, ann, bob):
    lead = room.standing("lead")
    council = Council(lead, ann, bob, agenda=agenda(*(step(f"s{n}") for n in range(4))))
    for member in (ann, bob) * 4:
        reply(member, "word " * 12_000)
    council.ended()
    borrow(page, lead)
    press(page, "Read the brief")
    expect(page.get_by_role("dialog")).to_contain_text("Download the brief for the rest")


def test_on_a_phone_the_chair_and_the_critic_each_have_a_line(new_page, room):
    page = new_page(viewport={"width": 375, "height": 700})
    borrow(page, room.standing("lead"))
    press(page, "Hold a council")
    expect(page.get_by_role("combobox", name="Critic")).to_be_visible()
    chair, critic = (page.get_by_role("combobox", name=role).bounding_box() for role in ("Chair", "Critic"))
    assert chair["y"] + chair["height"] < critic["y"]


def test_a_councils_advice_is_among_the_decisions_until_it_is_decided(page, room, ann, bob):
    lead = room.standing("lead")
    council = Council(lead, ann, bob, agenda=agenda(step("one")))
    council.answer(ann, f"Recommendation: Postgres. {MARKUP}")
    bob.machine.post(f"{council.own(bob)}/decline", {"entry_id": council.id, "failure": "rate_limited"})
    council.ended()
    borrow(page, lead)
    expect(panel(page)).to_contain_text("It is rate limited.")
    press(page, "Decisions")
    listed = page.get_by_role("list", name="Decisions")
    expect(listed).to_contain_text("advice, not decided")
    expect(listed).to_contain_text(f"Postgres. {MARKUP}")
    assert_accessible(page)
    page.keyboard.press("Escape")

    press(page, "Record the decision")
    page.get_by_role("textbox", name="Decision").fill("Redis.")
    press(page, "Record")
    expect(panel(page)).to_contain_text("See the decision")
    press(page, "Decisions")
    expect(listed).to_contain_text("Redis.")
    expect(listed).not_to_contain_text("advice")


def test_on_a_phone_a_council_opens_at_its_gate_and_later_at_its_recommendation(page, room, ann, bob, person):
    council = Council(room.standing("lead"), ann, bob, agenda=GATED, content="Which queue?\n\n" * 40)
    up_to_the_gate(council, ann, bob, "the load figure was wrong\n\n" * 40)
    ann.publish("Another thread.")
    page.set_viewport_size({"width": 390, "height": 844})
    borrow(page, person)
    page.evaluate(f"location.hash = 'thread={council.id}'")
    state = panel(page).get_by_role("heading", name=f"Council {council.id}")
    expect(gate(page).get_by_role("button", name="Refuse")).to_be_in_viewport()
    expect(state).to_be_in_viewport()
    press(page, "Refuse")
    reply(ann, "## Recommendation\n\nUse Postgres.\n\n## Dissent\n\n" + "Bob prefers Redis.\n\n" * 40)
    council.ended()
    page.reload()
    advice = page.get_by_role("group", name="Recommendation")
    expect(advice).to_contain_text("Bob prefers Redis.")
    expect(advice.get_by_text("Use Postgres.")).to_be_in_viewport()
    expect(state).to_be_in_viewport()
    expect(panel(page)).to_contain_text("Cost: unknown")
    room.owner.post(f"{room.relay_path}/entries/{council_answer(council)}/redact")
    expect(advice).to_contain_text("[redacted]")
    expect(panel(page)).not_to_contain_text("Use Postgres.")


def test_a_councils_entries_are_rendered_with_no_command_and_with_answers_as_quotations(
    room, ann, bob, person
):
    council = Council(room.standing("lead"), ann, bob, agenda=GATED)
    up_to_the_gate(council, ann, bob, "the load figure was wrong")
    council.rule(person, False)
    reply(ann, f"Use **Postgres**.\n\n## Dissent\n\n> Bob said\n\n```\n{MARKUP}")
    council.ended()
    entries = room.owner.get(f"{room.relay_path}/rendered", thread_id=council.id, order="oldest")["entries"]
    request, ending = entries[1], entries[-1]
    assert "relay approve" in request["content"] and "relay approve" not in request["html"]
    assert "relay brief" in ending["content"] and "relay brief" not in ending["html"]
    assert request["html"].endswith('"answer"><p>the load figure was wrong</p>\n</blockquote>')
    own, answer = ending["html"].split('<blockquote class="answer">')
    assert "Postgres" not in own and "<strong>Postgres</strong>" in answer and "Dissent</h3>" in answer
    assert answer.count("<blockquote") == 1 and "Bob said" in answer and MARKUP not in answer


def council_answer(council):
    last = council.room.owner.get(
        f"{council.room.relay_path}/rounds/{council.get()['steps'][-1]['round_id']}"
    )
    return last["members"][0]["reply_entry_id"]


def test_a_reviews_findings_are_under_their_lines_and_a_large_diff_is_folded(page, room, ann, bob):
    def added(name, lines):
        return f"--- a/{name}\n+++ b/{name}\n@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{x}\n" for x in lines)

    diff = (
        f"--- a/pay.py\n+++ b/pay.py\n@@ -11,2 +11,2 @@\n net = 1\n-return net\n+return {MARKUP}\n"
        + added("big.py", [f"row_{n} = {n}" for n in range(1, 30_001)])
        + "".join(added(f"more/{n}.py", [f"more = {n}"]) for n in range(60))
    )
    lead = room.standing("lead")
    review = Council(
        lead, ann, bob, agenda="review", attachments=uploads(lead, {"change.diff": diff.encode()})
    )
    borrow(page, lead)
    expect(panel(page)).to_contain_text("The review is still running.")
    said = (
        f"FINDING high pay.py:12 Cents are lost. {MARKUP}\nFINDING low big.py:20000 Unused.\n"
        "FINDING low pay.py:90 Far away.\nFINDING medium no.py:1 Unreal."
    )
    usage = {"model": "opus", "input_tokens": 1200, "cost_usd": 0.25}
    ann.machine.post(
        f"{review.own(ann)}/reply",
        {"entry_id": review.question()["entry_id"], "content": said, "usage": usage},
    )
    reply(bob, "It smells.")
    reply(ann, "## Recommendation\n\nMend the rounding first.")
    review.ended()
    expect(panel(page)).not_to_contain_text("The review is still running.")

    def finding(place):
        return page.get_by_role("group", name=f"Finding at {place}", exact=True)

    for place, code in (("pay.py:12", f"12+return {MARKUP}"), ("big.py:20000", "20000+row_20000 = 20000")):
        expect(finding(place).locator("xpath=preceding-sibling::*[1]")).to_have_text(code)
    expect(finding("pay.py:12")).to_contain_text(f"Cents are lost. {MARKUP}")
    expect(finding("pay.py:90")).to_contain_text("no such line")
    expect(finding("no.py:1")).to_contain_text("no such file")
    expect(page.get_by_role("link", name="Read the answer of bob")).to_be_visible()
    lines = panel(page).locator(".line")
    expect(lines).to_have_count(10)
    expect(panel(page)).to_contain_text("Cost: $0.25, and unknown for 1 member and 1 other answer")
    page.get_by_text("Cost: $0.25").press("Enter")
    expect(page.get_by_role("group", name="Usage")).to_contain_text("opusunknown1,200unknown$0.25 or more")
    assert_accessible(page)
    page.get_by_role("button", name="Show 200 of 9,997 more lines").press("Enter")
    expect(lines).to_have_count(210)
    expect(panel(page).locator(":focus")).to_contain_text("row_20004")
    press(page, "Show 10 more files")
    page.get_by_text("more/59.py").click()
    expect(lines.last).to_have_text("1+more = 59")

    room.owner.post(f"{room.relay_path}/entries/{review.id}/redact")
    expect(lines).to_have_count(0)
    expect(finding("pay.py:12")).to_contain_text("no diff")
