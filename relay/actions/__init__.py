"""What spans features, composed in one transaction."""
