"""`relay demo`: two machines meet in a room, ask, answer and hold a council."""

import signal
from typing import Annotated

import typer

from relay.shared.signals import exit_on_stop_signal


def demo(
    web: Annotated[
        bool, typer.Option("--web", help="Then leave the room open in a browser, until Ctrl-C.")
    ] = False,
) -> None:
    """Show two machines asking, answering and holding a council, on a throwaway relay."""
    exit_on_stop_signal(1)
    import webbrowser

    from relay.cli.demo_story import converse
    from relay.cli.open_console import room_address
    from relay.cli.throwaway_relay import throwaway_relay

    print("Starting a throwaway relay ...", flush=True)
    with throwaway_relay() as (operator, _):
        room = converse(operator)
        if web:
            exit_on_stop_signal(0)
            opened, spare = (room_address(room.owner, room.room_id, room.lead_session_id) for _ in range(2))
            print("\nThe room is open until Ctrl-C, and then its data is gone.")
            print(f"If no browser shows it, open this within 10 minutes:\n{spare}", flush=True)
            webbrowser.open(opened)
            while True:
                signal.pause()
    print("\nThe relay and its data are gone. Run one that lasts with `relay serve`.")
