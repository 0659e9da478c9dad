"""The record of every change of access."""
