"""What is run on the relay's own host: serve, backup, doctor and the private Postgres."""
