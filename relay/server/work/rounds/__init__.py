"""Rounds: one question to several members, closed by a barrier, revisited and decided."""
