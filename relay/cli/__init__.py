"""The `relay` command. A command imports the server only when it runs, so that the others start quickly."""
