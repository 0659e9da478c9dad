"""The one seam for time: the relay reads the clock only through the SQL function `relay_now()`."""

_REAL_TIME = "floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint"


class Clock:
    """Moves the time of every relay on a database, and puts it back when the `with` block ends."""

    def __init__(self, database):
        self._database = database
        self._origin = _REAL_TIME
        self._offset_ms = 0

    def __enter__(self):
        self._original = self._database.value("SELECT pg_get_functiondef('relay_now'::regproc)")
        return self

    def __exit__(self, *exception):
        self._database.execute(self._original)

    def now(self):
        """The relay's time, in Unix milliseconds."""
        return self._database.value("SELECT relay_now()")

    def freeze(self, at=None):
        """Stop time, so that only `advance` moves it, and return it. This is for testing exact bounds."""
        now = at or self.now()
        self._origin, self._offset_ms = f"{now}::bigint", 0
        self.advance(0)
        return now

    def resume(self):
        """Let time run on from where it was stopped."""
        self._origin, self._offset_ms = _REAL_TIME, self._database.value(f"SELECT relay_now() - {_REAL_TIME}")
        self.advance(0)

    def advance(self, seconds):
        self._offset_ms += round(seconds * 1000)
        self._database.execute(
            "CREATE OR REPLACE FUNCTION relay_now() RETURNS bigint LANGUAGE sql STABLE"
            f" AS $$ SELECT {self._origin} + {self._offset_ms} $$"
        )
