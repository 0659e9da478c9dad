"""What admins see and do, under /relay/v1."""
