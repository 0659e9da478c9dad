"""What a client adds to a request to save another one. A round trip to a far relay is slow."""

RENEW = "Relay-Renew"
EXTRAS = "Relay-Extras"
# In a key's path, this id means its own room or session.
OWN_ID = "00000000-0000-0000-0000-000000000000"
