"""Sessions and their leases."""
