"""Keys, each of which acts as one participant in one room."""
