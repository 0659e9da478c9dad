"""Files that members hand over with an entry."""
