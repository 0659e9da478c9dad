"""Rounds: one question to several members, closed once, revisited and decided."""
