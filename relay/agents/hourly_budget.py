"""So many in any hour. `spent` is when each was, and its keeper saves it after a call."""

import time

_HOUR = 3600


def has_room(spent: list[float], per_hour: int) -> bool:
    now = time.time()
    # The clock may have been set back.
    spent[:] = sorted(min(each, now) for each in spent if each > now - _HOUR)
    return len(spent) < per_hour


def spend(spent: list[float], per_hour: int) -> bool:
    if allowed := has_room(spent, per_hour):
        spent.append(time.time())
    return allowed


def turn(spent: list[float], per_hour: int, ahead: int) -> float:
    """When a budget that is used up has room for the one that has so many ahead of it."""
    hours, place = divmod(ahead, per_hour)
    return spent[place - per_hour] + (hours + 1) * _HOUR
