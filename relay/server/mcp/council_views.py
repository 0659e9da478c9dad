"""Councils as a model reads them."""

from typing import Any

from relay.server.mcp import views
from relay.server.mcp.context import Context
from relay.server.mcp.results import Paged, Result, Shown, few
from relay.server.work.councils import view
from relay.server.work.councils.brief import Brief
from relay.server.work.councils.schemas import CouncilSummary, CouncilView


def summary(council: CouncilSummary) -> dict[str, Any]:
    return views.compact(
        council_id=council["council_id"],
        title=council["title"],
        convener=council["convener_title"],
        state=council["state"],
        outcome=council.get("outcome"),
        cancelled=council["cancelled"],
    )


def progress(council: CouncilView) -> dict[str, Any]:
    seats = council["open_round"]["members"] if "open_round" in council else []
    return summary(council) | views.compact(
        steps=[
            f"{each['name']}.{each['revision']}: {each.get('outcome', 'open')}" for each in council["steps"]
        ],
        still_thinking=few([each["display_name"] for each in seats if each["status"] == "owed"]),
        a_person_must_rule_on="gate" in council and council["gate"]["request_entry_id"],
        failed=few(
            [
                f"{seat['name']}, in {each['step']}: {each['reason']}"
                for seat in council["seats"]
                for each in seat["failures"]
            ]
        ),
        paused=council["paused"],
    )


async def brief(context: Context, council_id: int, offset: int = 0) -> Paged:
    parts = Brief(context.call, await context.read(view.get_for, council_id)).parts()
    return await views.page_of_brief(parts, council_id, offset)


async def with_brief(context: Context, council: CouncilView) -> Result | Paged:
    state, council_id = progress(council), council["council_id"]
    if council["state"] != "ended":
        return state
    text = await brief(context, council_id)

    def first(count: int) -> Result:
        rest = count < text.most and f"Call brief with round_id {council_id} and offset {count}."
        return state | views.compact(brief=text.first(count)["markdown"], cut=rest)

    return Paged(text.most, first, lambda count: Shown(council_id=council_id if count == text.most else None))
