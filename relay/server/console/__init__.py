"""The web console. Its pages are shells, whose scripts call the same API as every other client."""
