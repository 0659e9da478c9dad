"""What the command line says of a task that waits for another."""

from tests.cli.test_tasks import add, coder, join, lead  # noqa: F401


def test_a_task_that_cannot_begin_says_why_wherever_it_is_shown(lead, coder):  # noqa: F811
    cart = add(lead, "Cart API")
    page = add(lead, "Cart page", "--to", "coder", "--after", cart)
    assert f"task #{page} [waits for #{cart}] Cart page" in lead.text("status")
    lead.text("task", "cancel", cart)
    assert f"task #{page} [stuck: " in lead.text("status")
    assert "was cancelled. Ask its requester to assign it again." in coder.failure("task", "take", page)
