"""Work that no request waits for: rows that any worker leases, and does in bounded pieces."""
