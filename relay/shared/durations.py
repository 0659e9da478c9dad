"""Lengths of time as people type them."""

import re

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def duration(typed: str) -> int | None:
    """The seconds in 90s, 10m, 8h, 2d or 1h30m."""
    spelt = "".join(typed.lower().split())
    if not re.fullmatch(r"[0-9]{1,7}|([0-9]{1,7}[smhdw]){1,5}", spelt):
        return None
    return sum(int(count) * _UNITS[unit] for count, unit in re.findall(r"([0-9]+)([smhdw]?)", spelt))
