"""Making and ending keys."""
