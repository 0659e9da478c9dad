"""Who else has changed a file. The relay compares hashes, and learns no path."""
