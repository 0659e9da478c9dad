"""Machine identities."""
