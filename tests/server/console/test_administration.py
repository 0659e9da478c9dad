import json

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import MARKUP, assert_accessible, go, press, sign_in
from tests.support.api import Caller, refused
from tests.support.builders import Machine, make_machine, make_room, new_id, new_secret
from tests.support.tenants import ADMIN, Tenant, listed

pytestmark = pytest.mark.slow


def test_a_token_is_kept_only_for_its_tab_and_an_empty_tenant_is_shown_the_next_step(page, api):
    sign_in(page, api, new_secret())
    expect(page.get_by_role("alert")).to_contain_text("valid admin token")
    assert_accessible(page)
    tenant = Tenant(api)
    sign_in(page, api, tenant.token)
    page.reload()
    expect(page.get_by_label("The relay's address", exact=True)).to_have_value(api.url)
    expect(page.get_by_role("button", name="New tenant")).to_have_count(0)
    assert tenant.token not in str(page.context.storage_state()) + page.url
    other_tab = page.context.new_page()
    other_tab.goto(f"{api.url}/admin")
    expect(other_tab.get_by_role("button", name="Sign in")).to_be_visible()


def test_the_operator_creates_limits_suspends_exports_and_deletes_a_tenant(page, api):
    name = f"{MARKUP} {new_id()[:8]}"
    sign_in(page, api, api.admin.token)
    press(page, "New tenant")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Rooms", exact=True).fill("2")
    press(page, "Create")
    token = page.get_by_label("Token", exact=True).input_value()
    (created,) = listed(Caller(api, token), "tenants")
    make_room(
        api, owner=make_machine(api, can_create_rooms=True, admin=Caller(api, token))
    ).session().publish()
    press(page, "Close")
    page.get_by_role("combobox", name="Tenant").select_option(created["tenant_id"])
    expect(page.locator("#view")).to_contain_text("1 entry in 14 days")
    expect(page.locator("tbody")).to_contain_text("1 of 2")
    assert_accessible(page)

    press(page, f"Change {name}")
    page.get_by_role("dialog").get_by_label("Rooms", exact=True).fill("")
    page.get_by_label("Days to keep").fill("30")
    press(page, "Save", confirm="Delete old threads")
    expect(page.locator("tbody")).to_contain_text("30 days")
    expect(page.locator("meter")).to_have_count(0)
    with page.expect_download() as download:
        press(page, f"Export {name}")
    assert json.loads(download.value.path().read_text().splitlines()[0])["name"] == name
    press(page, f"Suspend {name}", confirm="Suspend")
    press(page, f"Resume {name}")
    press(page, f"Delete {name}")
    expect(page.get_by_role("dialog")).to_contain_text("1 machine, 1 room and 1 entry are deleted for good")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator("#view")).not_to_contain_text(name)
    with refused(403, "forbidden"):
        Caller(api, token).get(f"{ADMIN}/self")


def test_a_tenants_admin_handles_a_stolen_laptop_a_pasted_secret_and_a_leaked_link(page, api):
    tenant = Tenant(api)
    room = tenant.room(MARKUP, members=1)
    entry = room.session().publish(f"sk-live-1 {MARKUP}")
    room.admit(Machine(api, MARKUP))
    sign_in(page, api, tenant.token)
    go(page, "Machines")
    press(page, "Suspend laptop", confirm="Suspend")
    expect(page.locator("tbody")).to_contain_text("suspended")
    go(page, "Rooms")
    press(page, f"Members {MARKUP}")
    press(page, "Transfer to desktop", confirm="Transfer")
    expect(page.get_by_role("button", name="Remove laptop")).to_be_visible()
    press(page, "Close")
    expect(page.locator("tbody")).to_contain_text("desktop")
    press(page, f"Redact {MARKUP}")
    page.get_by_label("The entry's number").fill(str(entry["entry_id"] + 10**9))
    press(page, "Show it")
    expect(page.get_by_role("alert")).to_contain_text("No such entry")
    page.get_by_label("The entry's number").fill(f" #{entry['entry_id']}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("group", name=f"Entry {entry['entry_id']}")).to_contain_text(
        f"sk-live-1 {MARKUP}"
    )
    assert listed(tenant, "audit", action="entry.redact") == []
    assert_accessible(page)
    press(page, "Redact")
    go(page, "Invitations")
    page.get_by_role("button", name="Revoke").last.click()
    page.get_by_label(f"Also remove {MARKUP}").check()
    press(page, "Revoke")
    expect(page.locator("tbody")).to_contain_text(f"{MARKUP} (gone)")
    go(page, "Tokens")
    press(page, "New token")
    page.get_by_label("Name").fill(MARKUP)
    press(page, "Create")
    press(page, "Close")
    press(page, f"Revoke {MARKUP}", confirm="Revoke")
    expect(page.locator("tbody")).to_contain_text("revoked")
    go(page, "Audit")
    actions = [
        "token.revoke",
        "token.create",
        "member.remove",
        "invite.revoke",
        "entry.redact",
        "room.transfer",
    ]
    assert page.locator("tbody code").all_inner_texts()[:7] == [*actions, "machine.suspend"]
    transfer = page.locator("tbody tr").filter(has_text="room.transfer")
    for words in (f"token first of {tenant.name}", "new owner desktop", "former owner laptop"):
        expect(transfer).to_contain_text(words)
    assert page.locator("#forged").count() == 0
    assert_accessible(page)
