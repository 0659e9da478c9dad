"""Lending a participant to a browser, by a one-time code."""
