"""`relay doctor`: checks of an installation."""
