"""Making, listing and revoking keys. A key acts as one participant in one room."""

from collections.abc import Sequence

from relay.client.calls import WRITING_PATIENCE_SECONDS, Calls, given
from relay.client.home import Home, SavedRoom
from relay.client.shapes import DeviceLink, Key, NewKey


class Keys:
    def __init__(self, calls: Calls, home: Home, room: SavedRoom, machine_id: str) -> None:
        self._calls, self._home, self._room, self._machine_id = calls, home, room, machine_id

    def create(self, name: str, *, expires_in_seconds: int | None = None, moderator: bool = False) -> NewKey:
        """For a name of yours, or a new one, which is an agent's. Only this answer has the `key`."""
        import secrets

        from relay.client import join_room

        terms = given(expires_in_seconds=expires_in_seconds, moderator=moderator or None)
        body = {"name": join_room.own_name(name), "secret": secrets.token_urlsafe(32), **terms}
        with self._calls.patiently(WRITING_PATIENCE_SECONDS):
            made = NewKey.read(self._calls.change("POST", "/keys", body))
        if not self._calls.has_key:
            with self._home.if_writable(), self._home.changing() as state:
                state.add_name(self._room, made.session_id, made.name, default=False)
        return made

    def list(self) -> Sequence[Key]:
        """Those of this machine in the room, with its devices."""
        return [Key.read(each) for each in self._calls.get("/keys")]

    def revoke(self, key_id: str) -> None:
        """It also ends the keys, subscriptions and invitations that were made with it."""
        self._calls.change("DELETE", f"/keys/{key_id}")

    def device_link(self, *, label: str | None = None, expires_in_seconds: int | None = None) -> DeviceLink:
        """A link that works once, and makes the browser or computer that takes it this same participant."""
        # A machine's names all have its role, whether or not they are people, so their devices do too.
        moderates = not self._calls.has_key and self._machine_id in self._calls.get("")["moderators"]
        body = given(label=label, expires_in_seconds=expires_in_seconds, moderator=moderates or None)
        return DeviceLink.read(self._calls.change("POST", f"{self._calls.own}/device-links", body))
