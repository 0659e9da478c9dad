"""How a client knows that a relay has all that it needs. Every answer under /relay/v1 gives its level."""

PREFIX = "/relay/v1/"
HEADER = "relay-api-level"
# Raise it in each release whose client needs something new. A relay that names no level is at 0.
LEVEL = 1
