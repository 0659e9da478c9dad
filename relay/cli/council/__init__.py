"""Councils, rounds and moderation from a shell."""
