"""Those who take part in `test_participants.py`, one for each interface."""
