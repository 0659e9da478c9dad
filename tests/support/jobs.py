"""Having the relay do its due jobs now. By itself it looks for some only every 5 or 30 seconds."""

from relay.server.housekeeping import FINDERS
from tests.support.waiting import wait_until


def after_jobs(relay, condition, timeout=20):
    """As `wait_until`, with the relay's own statements for finding work run before each look."""

    def look():
        relay.database.execute("; COMMIT; ".join(each.text for each in FINDERS))
        return condition()

    return wait_until(look, timeout)
