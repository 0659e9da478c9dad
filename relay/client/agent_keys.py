"""The keys that this machine gives its agents. RELAY_HOME keeps one for each name and purpose."""

import secrets
from contextlib import suppress
from typing import Literal

from relay.client.calls import Calls
from relay.client.errors import NotFound
from relay.client.home import Home, SavedKey

Purpose = Literal["agent", "mcp-config", "mcp-config --moderator"]


def _slot(session_id: str, purpose: Purpose) -> str:
    return session_id if purpose == "agent" else f"{session_id} {purpose}"


def kept(home: Home, calls: Calls, purpose: Purpose, moderator: bool | None, check: bool) -> SavedKey:
    """`calls` are the name's own, and make the key if need be."""
    slot = _slot(calls.saved.session_id, purpose)
    old = home.load().agent_keys.get(slot)
    wanted = bool(old and old.moderator) if moderator is None else moderator
    if old and old.key_id and old.moderator == wanted and (not check or _works(calls, old)):
        return old
    home.check_writable()
    # The secret is saved first, so that commands which are killed, or run side by side, make one key.
    with home.changing() as state:
        now = state.agent_keys.get(slot)
        if now and now != old and now.key_id and now.moderator == wanted:
            return now
        new = state.unmade_keys.setdefault(slot, SavedKey(secrets.token_urlsafe(32), moderator=wanted))
        if new.moderator != wanted:
            new = state.unmade_keys[slot] = SavedKey(secrets.token_urlsafe(32), moderator=wanted)
    body = {"name": calls.saved.name, "label": purpose, "moderator": wanted, "secret": new.secret}
    made = calls.call("POST", "/keys", body)
    new.key_id, new.machine_id = made["key_id"], made["machine_id"]
    if old:
        _revoke(calls, old)
    with home.changing() as state:
        state.agent_keys[slot] = new
        state.unmade_keys.pop(slot, None)
    return new


def drop(home: Home, calls: Calls) -> None:
    if old := home.load().agent_keys.get(calls.saved.session_id):
        _revoke(calls, old)
        with home.changing() as state:
            state.agent_keys.pop(calls.saved.session_id, None)


def _works(calls: Calls, key: SavedKey) -> bool:
    return any(each["key_id"] == key.key_id for each in calls.get("/keys"))


def _revoke(calls: Calls, key: SavedKey) -> None:
    """One that the user gave may be in use elsewhere."""
    if not key.is_given:
        with suppress(NotFound):
            calls.call("DELETE", f"/keys/{key.key_id}")
