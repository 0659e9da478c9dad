"""A room's log: entries, their files, history, and telling others of them."""
