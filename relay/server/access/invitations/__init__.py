"""Invitations, and joining a room with one."""
