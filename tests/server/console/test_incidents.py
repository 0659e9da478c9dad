"""The admin console in an incident, and the truth of its warnings."""

import pytest
from playwright.sync_api import expect

from tests.server.administration.test_stolen_tokens import check_the_room_is_back, seize, steal
from tests.server.console.steps import assert_accessible, go, press, sign_in
from tests.support.api import refused
from tests.support.builders import Machine, make_room, new_secret
from tests.support.councils import Council
from tests.support.keys import Key
from tests.support.rounds import Round
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN, Tenant, listed

pytestmark = pytest.mark.slow


@pytest.fixture
def tenant(api):
    return Tenant(api)


def rows(page):
    return page.locator("tbody tr")


def question(page):
    return page.get_by_role("dialog").last


def search(page, words, finds):
    page.get_by_role("searchbox", name="Search", exact=True).fill(words)
    expect(rows(page)).to_have_count(finds)


def as_operator(page, api, tenant):
    sign_in(page, api, api.admin.token)
    page.get_by_role("combobox", name="Tenant").select_option(tenant.id)
    expect(rows(page)).to_have_count(1)


def test_among_300_namesakes_a_list_keeps_its_place_and_a_machine_is_found_by_its_user(page, api, tenant):
    machines = [tenant.machine("vm") for _ in range(300)]
    rooms = [make_room(api, f"project {at}", owner=owner) for at, owner in enumerate(machines[:150])]
    stolen = machines[149]
    rooms[149].standing("Ana")
    rooms[149].admit(machines[299])
    rooms[7].admit(stolen)
    sign_in(page, api, tenant.token)
    go(page, "Machines")
    for count in range(100, 301, 50):
        press(page, "Show more")
        expect(rows(page)).to_have_count(count)

    row = rows(page).filter(has_text=machines[270].id[:8])
    row.get_by_role("button", name="Suspend").focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(row.get_by_role("button", name="Resume")).to_be_focused()
    assert (rows(page).count(), page.evaluate("scrollY")) == (300, scrolled)

    search(page, "vm ana", finds=1)
    press(page, "Suspend vm")
    expect(question(page)).to_contain_text(f"{stolen.id[:8]}?Used by Ana. In project 149, project 7.")
    press(page, "Suspend")
    expect(rows(page)).to_contain_text(["suspended"])
    expect(rows(page)).to_have_count(1)
    assert_accessible(page)
    press(page, "Rooms vm")
    press(page, "Members of project 7")
    expect(question(page)).to_contain_text("suspended")
    expect(question(page).get_by_role("button", name="Transfer")).to_have_count(0)
    assert_accessible(page)
    page.keyboard.press("Escape")
    press(page, "Remove from project 7", confirm="Remove")
    press(page, "Members of project 149")
    page.get_by_label("Search members").fill(machines[299].id[:8])
    expect(question(page).get_by_role("listitem")).to_have_count(1)
    press(page, "Transfer to vm", confirm="Transfer")
    expect(question(page)).to_contain_text("owner")
    assert stolen.id not in rooms[7].member_ids()
    assert listed(tenant, "rooms", room_id=rooms[149].id)[0]["owner_machine_id"] == machines[299].id


def test_a_pasted_link_or_token_is_found_from_any_list_and_is_in_no_url(page, relay, api, tenant):
    room = tenant.room(members=2)
    leaked, stranger = room.invite(max_uses=5), Machine(api, "stranger")
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    sign_in(page, api, tenant.token)
    go(page, "Rooms")
    search(page, f"see <{leaked.answer['invite_url']}>", finds=1)
    expect(rows(page)).to_contain_text([leaked.id[:8]])
    stranger.join(leaked)
    press(page, f"Revoke {leaked.id[:8]}")
    page.get_by_label("Also remove stranger").check()
    press(page, "Revoke")
    expect(rows(page)).to_contain_text(["stranger (gone)"])
    assert_accessible(page)
    search(page, leaked.token, finds=0)
    expect(page.get_by_role("alert")).to_contain_text("admits nobody")
    long_name = tenant.room("Customer-Billing-Migration-Review-Room-2026").name
    go(page, "Rooms")
    search(page, long_name, finds=1)
    expect(rows(page)).to_contain_text([long_name])
    expect(page.get_by_role("alert")).to_have_count(0)
    search(page, tenant.token, finds=1)
    expect(page.get_by_role("button", name="Revoke first")).to_be_visible()
    kept = str([urls, page.url, page.context.storage_state(), relay.output()])
    assert leaked.token not in kept and tenant.token[-43:] not in kept


def test_revoking_a_token_shows_what_it_made_and_ends_what_is_ticked(page, api):
    theft = steal(api)
    sign_in(page, api, theft.tenant.token)
    go(page, "Tokens")
    press(page, "Revoke stolen")
    for name in ("last", "planted", "used by intruder"):
        expect(question(page)).to_contain_text(name)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert_accessible(page)
    page.get_by_label("made since").fill("2999-01-01T00:00")
    expect(question(page)).to_contain_text("Nothing that it made")
    page.get_by_label("made since").fill("")
    page.get_by_label("Also revoke 1 token").check()
    page.get_by_label("Also suspend 1 machine").check()
    press(page, "Revoke")
    expect(page.locator("#toasts")).to_have_text("Revoked 1 more token. Suspended 1 machine.")
    with refused(403, "forbidden"):
        theft.planted.room_ids()
    assert theft.intruder.id in theft.room.member_ids()
    press(page, "What it made stolen")
    page.get_by_label("Also revoke 1 invitation").check()
    press(page, "End these")
    expect(page.locator("#toasts")).to_have_text("Revoked 1 invitation. Ended 1 membership.")
    assert theft.intruder.id not in theft.room.member_ids()


def test_revoking_a_token_takes_back_a_room_that_it_gave_away(page, api):
    theft = seize(api)
    Key(theft.room, "sleeper", by=theft.accomplice)
    sign_in(page, api, theft.tenant.token)
    go(page, "Tokens")
    press(page, "Revoke stolen")
    for said in (
        "usurper owns review. It goes back to laptop",
        "desktop moderates",
        "accomplice has 127.0.0.1",
        "A key of sleeper",
    ):
        expect(question(page)).to_contain_text(said)
    assert_accessible(page)
    for box in question(page).get_by_role("checkbox").all():
        box.check()
    press(page, "Revoke")
    expect(page.locator("#toasts")).to_contain_text("Gave back 1 room.")
    check_the_room_is_back(theft)


def test_revoking_an_invitation_offers_to_remove_an_owner_only_by_taking_the_room_back(page, api):
    theft = seize(api)
    Key(theft.room, "sleeper", by=theft.accomplice)
    sign_in(page, api, theft.tenant.token)
    go(page, "Invitations")
    press(page, f"Revoke {theft.invitation.id[:8]}")
    expect(question(page)).to_contain_text("The room's owner, usurper, came of it. It stays")
    expect(question(page)).not_to_contain_text("Also remove")
    page.get_by_label("Also take the room back").check()
    expect(page.get_by_label("Also remove accomplice")).to_be_checked()
    expect(question(page)).to_contain_text("A key of sleeper")
    assert_accessible(page)
    press(page, "Revoke")
    expect(page.locator("#toasts")).to_contain_text("Gave back 1 room.")
    check_the_room_is_back(theft)


def test_redacting_a_quotation_offers_its_source(page, api, tenant):
    room = tenant.room()
    council = Council(*(room.standing(name) for name in ("lead", "ana", "bo")), content="Is hunter2 safe?")
    sign_in(page, api, tenant.token)
    go(page, "Rooms")
    press(page, "Redact review")
    page.get_by_label("The entry's number").fill(str(council.question()["entry_id"]))
    press(page, "Show it")
    expect(page.get_by_role("group", name=f"Entry {council.id}")).to_contain_text("Is hunter2 safe?")
    page.get_by_label(f"#{council.id}, by lead").check()
    press(page, "Redact")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "hunter2" not in council.brief()


def test_revoking_the_last_operator_token_warns(page, scratch, database):
    with RelayProcess(scratch, database, RELAY_ADMIN_TOKEN=None) as relay:
        sign_in(page, relay.api, (scratch / "data/admin-token").read_text().strip())
        go(page, "Tokens")
        press(page, "Revoke first")
        expect(page.get_by_role("alert")).to_contain_text("No operator token will be left")


def test_the_audit_log_is_filtered_by_pressing_a_name(page, api, tenant):
    room, _ = tenant.room("billing", members=1), tenant.room("other")
    sign_in(page, api, tenant.token)
    go(page, "Audit")
    page.get_by_role("button", name=f"room billing {room.id[:8]}").first.click()
    expect(page.locator("tbody code")).to_have_text(["member.join", "invite.create", "room.create"])
    rows(page).last.get_by_role("button", name="machine laptop").first.click()
    expect(page.locator("tbody code")).to_have_text(["invite.create", "room.create"])
    assert_accessible(page)
    page.get_by_role("button", name="Remove filter: About room billing").click()
    expect(page.get_by_role("button", name="Remove filter")).to_have_count(1)
    go(page, "Machines")
    press(page, "Audit desktop")
    expect(page.locator("tbody code")).to_have_text(["member.join"])


def test_a_reload_keeps_the_tenant_the_search_and_the_filters_but_no_secret(page, api, tenant):
    for name in ("billing-old", "billing", "other"):
        tenant.room(name)
    urls, secret = [], new_secret()
    page.on("request", lambda request: urls.append(request.url))
    as_operator(page, api, tenant)
    go(page, "Audit")
    page.get_by_role("button", name="room.create").first.click()
    expect(rows(page)).to_have_count(3)
    go(page, "Machines")
    search(page, secret, finds=0)
    go(page, "Rooms")
    search(page, "billing", finds=2)
    page.reload()
    expect(rows(page).locator("strong")).to_have_text(["billing", "billing-old"])
    expect(page.get_by_role("combobox", name="Tenant")).to_have_value(tenant.id)
    expect(page.get_by_role("searchbox")).to_have_value("billing")
    go(page, "Audit")
    expect(page.locator("tbody code")).to_have_text(["room.create"] * 3)
    assert "billing" not in str(urls)
    assert secret not in str(urls) + page.evaluate("JSON.stringify(sessionStorage)")
    press(page, "Sign out")
    assert page.evaluate("sessionStorage.length") == 0


def test_warnings_read_fresh_figures_and_tell_of_sealed_answers(page, api, tenant):
    as_operator(page, api, tenant)
    room = tenant.room()
    convener, members = room.standing("lead"), [room.standing(name) for name in "ab"]
    Round(convener, *members).answer(members[0])
    press(page, f"Export {tenant.name}")
    expect(question(page)).to_contain_text("will lack 1 sealed answer")
    with page.expect_download():
        press(page, "Export")
    for tab, name in {"Overview": tenant.name, "Rooms": "review", "Machines": "laptop"}.items():
        go(page, tab)
        expect(page.get_by_role("button", name=f"Delete {name}")).to_be_visible()
        convener.publish()
        press(page, f"Delete {name}")
        expect(question(page)).to_contain_text(f"{tenant.usage()['entries']} entries")
        expect(question(page)).to_contain_text("1 sealed answer of open rounds, which no export has")
        press(page, "Cancel")
    tenant.delete(room.owner.path)
    press(page, "Delete laptop")
    expect(page.locator("#toasts")).to_have_text("That no longer exists.")


def test_a_form_sends_only_what_was_changed_and_reads_sizes(page, api, clock):
    tenant = Tenant(api, retention_days=5, max_rooms=3)
    as_operator(page, api, tenant)
    tenant.change(max_rooms=4)
    press(page, f"Change {tenant.name}")
    expect(question(page).get_by_label("Rooms", exact=True)).to_have_value("4")
    tenant.change(retention_days=None)
    page.get_by_label("Storage").fill("10 gigs")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("a size such as 10MB")
    assert_accessible(page)
    page.get_by_label("Storage").fill("10GB")
    press(page, "Save")
    expect(rows(page)).to_contain_text(["of 10 GB"])
    assert (tenant.usage()["max_bytes"], tenant.usage().get("retention_days")) == (10**10, None)

    tenant.room().session().publish()
    clock.advance(3 * 86_400)
    press(page, f"Change {tenant.name}")
    expect(page.get_by_label("Storage")).to_have_value("10GB")
    page.get_by_label("Days to keep").press_sequentially("2 weeks")
    press(page, "Save")
    expect(page.locator("dialog input:invalid")).to_have_value("2 weeks")
    page.get_by_label("Days to keep").fill("2")
    press(page, "Save")
    expect(question(page)).to_contain_text("Now that is 1 thread with 1 entry, in 1 room.")
    question(page).get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_have_text("Nothing was changed.")
    assert "retention_days" not in tenant.usage()


def test_a_save_under_way_does_not_pretend_to_be_cancelled(page, api, tenant):
    sign_in(page, api, tenant.token)
    go(page, "Tokens")
    held = []
    page.route(f"**{ADMIN}/tokens", lambda route: held.append(route))
    press(page, "New token")
    page.get_by_label("Name").fill("slow")
    press(page, "Create")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(question(page)).to_contain_text("Waiting for the relay")
    held[0].continue_()
    expect(question(page)).to_contain_text("Keep this token")


def test_invitations_keep_up_by_themselves_and_say_when_they_cannot(page, api, tenant):
    room = tenant.room()
    invitation = room.invite(max_uses=2)
    sign_in(page, api, tenant.token)
    go(page, "Invitations")
    expect(rows(page)).to_contain_text("0 of 2")
    revoke = rows(page).get_by_role("button")
    revoke.focus()
    page.route("**/admin/invites?*", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(rows(page)).to_contain_text("0 of 2")
    Machine(api).join(invitation)
    page.unroute("**/admin/invites?*")
    expect(rows(page)).to_contain_text("1 of 2")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(revoke).to_be_focused()


def test_a_page_opened_in_an_outage_comes_back_by_itself(page, api, tenant):
    page.route("**/v1/admin/**", lambda route: route.abort())
    sign_in(page, api, tenant.token)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/v1/admin/**")
    expect(page.locator("#view")).to_contain_text(tenant.name)
