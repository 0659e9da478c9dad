"""Tenants and the admin tokens that act for them."""
