"""How a random secret is kept: as a hash, never as itself."""

import hashlib


def digest(secret: str) -> bytes:
    """SHA-256 is enough for 256 random bits, which no dictionary holds."""
    return hashlib.sha256(secret.encode()).digest()
