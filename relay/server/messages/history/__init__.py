"""The log as people read it: with the names of its authors."""
