"""Backups that any later release restores, on any Postgres that it supports."""
