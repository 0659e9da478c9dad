"""The relay itself. Nothing on a member's machine imports it, but the commands that run a relay."""
