"""How a room reaches a result: moderation, rounds and councils."""
