"""Telling those who wait that a room has changed."""
