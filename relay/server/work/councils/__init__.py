"""Councils: rounds in the order of an agenda, ending in a brief."""
