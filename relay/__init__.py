"""Council Relay: a server for Council rooms."""
