"""Entries that every agent in a room should know of."""
