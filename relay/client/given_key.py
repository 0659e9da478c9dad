"""A key that the user gives, in RELAY_KEY or as text. No error quotes one."""

import os

from relay.client.errors import RelayError
from relay.shared.keys import KeyText, read_key
from relay.shared.names import name_key

VARIABLE = "RELAY_KEY"


def is_set() -> bool:
    """An empty one counts: a secret that did not reach a job must not leave it acting as the machine."""
    return VARIABLE in os.environ


def read(text: str | None) -> KeyText:
    """With no `text`, the variable's."""
    source = VARIABLE if text is None else "The key"
    text = os.environ.get(VARIABLE, "") if text is None else text
    if not text.strip().strip("'\""):
        raise RelayError(f"{source} is empty. Give what `relay key create` printed, or unset {VARIABLE}.")
    try:
        key = read_key(text)
    except ValueError as error:
        raise RelayError(f"{source} {error}.") from None
    if key is None:
        raise RelayError(
            f"{source} is cut short, or is no key. Copy all that `relay key create` printed, from relaykey."
        )
    return key


def check_is_unset(action: str) -> None:
    if is_set():
        raise RelayError(
            f"{VARIABLE} is set, and a key is one name in one room. To {action}, you need this machine's "
            f"own credential: unset {VARIABLE}."
        )


def check_means(own_name: str, room_id: str, room_name: str, name: str | None, room: str | None) -> None:
    """What was typed is not repeated, since it may be a key in the wrong place."""
    is_other_name = name is not None and name_key(name) != name_key(own_name)
    if is_other_name or (room is not None and name_key(room) not in (room_id, name_key(room_name))):
        raise RelayError(
            f"{VARIABLE} acts only as {own_name} in {room_name}. "
            f"Leave out {'--as' if is_other_name else '--room'}, or unset {VARIABLE}."
        )
