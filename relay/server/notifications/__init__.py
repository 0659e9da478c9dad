"""Telling participants and bots outside the relay: subscriptions, their formats, and the calls."""
