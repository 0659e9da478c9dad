"""The Postgres that a relay runs for itself."""
