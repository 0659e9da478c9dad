"""The log: entries, threads and deliveries."""
