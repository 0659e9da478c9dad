"""How `relay connect` reports the files that it changed, or would change."""

from relay.agents.adapters import Change
from relay.agents.settings_difference import difference
from relay.cli.output import report


def paths(changes: list[Change]) -> list[str]:
    return [str(each.path) for each in changes]


def changed(changes: list[Change]) -> list[str]:
    return [f"Changed {each.path}." for each in changes]


def show(changes: list[Change], as_json: bool) -> None:
    found = {str(each.path): difference(each) for each in changes}
    lines = [line for each in found.values() for line in each]
    report({"changes": found}, as_json, *lines, "Nothing was changed." if found else "Nothing would change.")
