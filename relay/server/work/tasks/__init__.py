"""Tasks: threads with a state, a holder, and others that they wait for."""
