"""Freeing one long transaction, such as a backup or a migration, from the server's limits on time."""


def lifted(major: int) -> list[str]:
    """The statements that do so on this version of Postgres. None of them fixes a snapshot."""
    names = ["transaction_timeout"] if major >= 17 else []
    names += ["statement_timeout", "idle_in_transaction_session_timeout"]
    return [f"SET LOCAL {name} = 0" for name in names]
