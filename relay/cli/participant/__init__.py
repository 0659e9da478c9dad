"""Taking part in a room from a shell."""
