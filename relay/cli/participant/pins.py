"""`relay pin`, `unpin` and `pins`."""

from relay.cli.output import AsJson, moment, report, say, say_indented
from relay.cli.participant.actor import AsName, InRoom, chosen
from relay.cli.participant.options import EntryNumber
from relay.client.shapes import Pin


def _as_json(pins: list[Pin]) -> dict[str, object]:
    return {"entries": [each.json for each in pins]}


def pin(entry_id: EntryNumber, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Have every agent shown an entry, now and when its sessions start."""
    report(_as_json(chosen(room, name).room.pin(entry_id)), as_json, f"#{entry_id} is pinned.")


def unpin(entry_id: EntryNumber, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Take a pin down."""
    left = chosen(room, name).room.unpin(entry_id)
    # It may never have been pinned. What is left shows up a mistyped number.
    numbers = ", ".join(f"#{each.entry_id}" for each in left)
    rest = f"Still pinned: {numbers}." if left else "The room has no pins."
    report(_as_json(left), as_json, f"#{entry_id} is not pinned now. {rest}")


def pins(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """List the pins, the latest first."""
    found = chosen(room, name).room.pins()
    if as_json or not found:
        report(_as_json(found), as_json, "Nothing is pinned.")
        return
    for each in found:
        pinned = f"pinned by {each.pinned_by} | {moment(each.pinned_at)}"
        say(f"#{each.entry_id} {each.author_display_name} | {pinned}")
        say_indented(each.text + "…" * each.is_cut)
