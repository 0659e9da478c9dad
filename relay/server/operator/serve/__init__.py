"""Running a relay: its socket, database, first token and workers."""
