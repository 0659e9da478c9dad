"""The console has no board, but a person sees what needs them, and takes part in words."""

import pytest
from playwright.sync_api import expect

from tests.server.console.steps import borrow
from tests.server.console.test_composer import box, effect, me, send
from tests.support.tasks import Worker
from tests.support.waiting import wait_until

__all__ = ["me"]

pytestmark = pytest.mark.slow


def test_a_person_takes_a_task_in_words_and_sees_one_that_needs_them(page, room, me):
    scout = Worker(room, "scout")
    offered = scout.add("Review the cart", to=me.id)
    given = me.machine.post(f"{room.relay_path}/participants/{me.id}/tasks", {"content": "Cart API"})
    scout.change("take", given["task_id"])
    scout.change("block", given["task_id"], "No schema.")
    borrow(page, me)
    expect(page.locator("#needs-list a", has_text="Cart API: blocked: No schema.")).to_contain_text("Task")
    page.locator("#needs-list a", has_text="Review the cart").click()
    box(page).fill("Take")
    expect(effect(page)).to_contain_text("Takes this task.")
    send(page)
    wait_until(lambda: scout.task(offered)["state"] == "working")
