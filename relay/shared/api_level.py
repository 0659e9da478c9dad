"""How a client knows that a relay has all that it needs. Every answer under /relay/v1 gives its level."""

PREFIX = "/relay/v1/"
HEADER = "relay-api-level"
# Raise it in each release whose client needs something new. A relay that names no level is at 0.
LEVEL = 3
# A write's query may begin with this and the level that it needs. A relay below that refuses it untouched,
# as one at 0 does any parameter that it does not know.
NEEDS = "needs_level="
