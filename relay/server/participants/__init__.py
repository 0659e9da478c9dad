"""What a participant does, decided once for every client: names, replies and what is unread."""
