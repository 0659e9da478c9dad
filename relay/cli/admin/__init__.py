"""`relay admin`: the client of the administration API, one module a noun."""
