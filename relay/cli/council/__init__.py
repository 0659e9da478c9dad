"""Rounds and moderation from a shell."""
