"""Moderators and people, speaking policies, pause and the ping budget."""
