"""The few rules that both a member's machine and the server need."""
