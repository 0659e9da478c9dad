"""`relay demo`: two machines meet in a room, ask, answer and hold a round."""

from relay.stopping import exit_on_stop_signal


def demo() -> None:
    """Show two machines asking, answering and holding a sealed round, on a throwaway relay."""
    exit_on_stop_signal(1)
    from relay.cli.conversation import converse
    from relay.cli.throwaway import throwaway_relay

    print("Starting a throwaway relay ...", flush=True)
    with throwaway_relay() as operator:
        converse(operator)
    print("\nThe relay and its data are gone. Run one that lasts with `relay serve`.")
