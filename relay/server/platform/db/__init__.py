"""Connections, transactions, batches and migrations."""
