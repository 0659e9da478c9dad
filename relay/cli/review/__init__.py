"""`relay review`."""
