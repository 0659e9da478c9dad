from tests.server.participants.conftest import ann, bob

__all__ = ["ann", "bob"]
