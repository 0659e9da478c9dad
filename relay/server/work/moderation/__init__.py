"""Moderators and people, speaking policies, and pause."""
