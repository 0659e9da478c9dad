"""The protocol's operations that span features, each composed in one transaction."""
