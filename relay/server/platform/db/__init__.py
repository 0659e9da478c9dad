"""Connections, transactions, migrations and the private Postgres."""
