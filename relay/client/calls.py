"""Calls that one name makes in one room: they keep the name, and outlast a relay that restarts."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar
from uuid import uuid4

from relay.client.connection import Connection
from relay.client.errors import Busy, Conflict, Forbidden, Refused, Unreachable
from relay.client.home import Home, SavedName
from relay.shared.errors import Cause
from relay.shared.headers import EXTRAS, RENEW
from relay.shared.keys import is_key

T = TypeVar("T")

PAGE = 50

WRITING_PATIENCE_SECONDS = 15
_RENEW_AFTER_SECONDS = 3600
# Well within the connection's timeout.
_HOLD_SECONDS = 20
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 3.0
_MACHINE_ENDED = "The relay no longer knows this machine. Join with a new invitation."
_KEY_ENDED = "To give an agent a new key, repeat the command that set it up."


def _log(notice: str) -> None:
    import logging

    logging.getLogger("relay.client").warning(notice)


def given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


class Calls:
    """Paths are within the room's routes under /relay/v1."""

    def __init__(
        self, home: Home, credential: str, saved: SavedName, *, is_saved: bool, fingerprint: str | None = None
    ) -> None:
        self.connection = Connection(saved.origin, credential, home=home, fingerprint=fingerprint)
        self.has_key = is_key(credential)
        # What to do once the relay no longer takes the credential.
        self.if_ended = _KEY_ENDED if self.has_key else _MACHINE_ENDED
        self.on_notice: Callable[[str], None] = _log
        # Why another room may have been meant, until that has been said.
        self.doubt: str | None = None
        # Whether to ask for what is shown beside an answer, and the latest of each that has come.
        self.wants_extras = False
        self.extras: dict[str, Any] = {}
        # Set while a key does not know whose it is. The first answer's extras say.
        self.on_key: Callable[[Any], None] | None = None
        self.saved = saved
        self._home = home
        self._is_saved = is_saved
        self._renewal_due = saved.renewed_at + _RENEW_AFTER_SECONDS
        self._has_called = False
        self._deadline = 0.0
        self._guard: Callable[[], AbstractContextManager[None]] = nullcontext

    @property
    def own(self) -> str:
        return f"/participants/{self.saved.session_id}"

    def path(self, path: str) -> str:
        return f"/relay/v1/rooms/{self.saved.room_id}{path}"

    @contextmanager
    def patiently(self, seconds: float) -> Iterator[None]:
        """For this long, repeat calls that an outage defeats. They must all be safe to repeat."""
        before = self._deadline
        self._deadline = max(before, time.monotonic() + seconds)
        try:
            yield
        finally:
            self._deadline = before

    @contextmanager
    def guarded(self, guard: Callable[[], AbstractContextManager[None]]) -> Iterator[None]:
        before, self._guard = self._guard, guard
        try:
            yield
        finally:
            self._guard = before

    def get(self, path: str, **query: object) -> Any:
        return self.call("GET", path, query=query)

    def write(self, path: str, key: str | None, **fields: object) -> Any:
        """Post what is stored once, however often it is sent."""
        with self.patiently(WRITING_PATIENCE_SECONDS):
            return self.change("POST", path, given(**fields, idempotency_key=key or str(uuid4())))

    def change(self, method: str, path: str, body: object = None, **query: object) -> Any:
        """A call that the room's members will notice."""
        self.say_where()
        return self.call(method, path, body, query=query)

    def say_where(self) -> None:
        if self.doubt:
            self.on_notice(self.doubt)
            self.doubt = None

    def pages(self, path: str, cursor: str, key: str = "entry_id", **query: object) -> Iterator[Any]:
        """Every item of a listing, whose parameter `cursor` goes on from the last item's `key`."""
        while True:
            page = self.get(path, **query)
            yield from page["entries"]
            if not page["has_more"]:
                return
            query[cursor] = page["entries"][-1][key]

    def hold(
        self,
        path: str,
        done: Callable[[Any], object],
        timeout: float | None,
        *,
        extras: bool = False,
        **query: object,
    ) -> Any:
        """Ask until the answer is `done`, or `timeout` has passed, and give the last answer."""
        patience = math.inf if timeout is None else timeout
        until = time.monotonic() + patience
        with self.patiently(patience):
            while True:
                seconds = math.ceil(max(0, min(_HOLD_SECONDS, until - time.monotonic())))
                # A key that is not the one meant must be told so before any wait.
                headers = {"Prefer": f"wait={0 if self.on_key else seconds}"}
                answer = self.call("GET", path, query=query, headers=headers | self.asking(extras))
                if done(answer) or time.monotonic() >= until:
                    return answer
                time.sleep(0.1)  # A relay that is stopping answers at once.

    def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        whole, sent = self.path(path), {**(headers or {}), **self.asking()}

        def request(**more: str) -> Any:
            return self.connection.call(method, whole, body, query=query, headers=sent | more)

        with self.patiently(WRITING_PATIENCE_SECONDS) if self.on_key else nullcontext():
            answer = self._repeat(lambda: self._renewing(request))
        return self.without_extras(answer)

    def asking(self, extras: bool = False) -> dict[str, str]:
        return {EXTRAS: "1"} if extras or self.wants_extras else {}

    def without_extras(self, answer: Any) -> Any:
        if isinstance(answer, dict):
            self.extras |= answer.pop("extras", {})
        if self.on_key and "key" in self.extras:
            self.on_key(self.extras["key"])
        return answer

    def again(self, request: Callable[[], T]) -> T:
        """Make a request, as often as patience allows."""
        return self._repeat(lambda: self._as_name(request))

    def _repeat(self, attempt: Callable[[], T]) -> T:
        pause = _FIRST_PAUSE
        while True:
            try:
                with self._guard():
                    return attempt()
            except (Busy, Unreachable) as error:
                delay = max(pause, error.retry_after if isinstance(error, Busy) else 0)
                if time.monotonic() + delay > self._deadline or self.connection.aborted:
                    raise
                if pause == _FIRST_PAUSE:
                    self.on_notice(f"{error} Trying again.")
            time.sleep(delay)
            pause = min(pause * 2, _LONGEST_PAUSE)

    def _renewing(self, request: Callable[..., T]) -> T:
        """The first request renews the name on its way, and so does one an hour."""
        is_due = time.time() >= self._renewal_due
        if self.has_key or (self._has_called and not is_due):
            return self._as_name(request)
        try:
            answer = request(**{RENEW: self.saved.session_id})
        except Refused as refusal:
            is_name = refusal.cause == Cause.RENEWAL or isinstance(refusal, Forbidden)
            if isinstance(refusal, Busy) or not is_name:
                raise
            self._has_called = True
            return self._as_name(request)
        self._has_called = True
        if is_due:
            self._note_renewal()
        return answer

    def _as_name(self, request: Callable[[], T]) -> T:
        """Renew the name first if it is old, and afterwards if it had lapsed. A key's use renews it."""
        try:
            if self.has_key:
                return request()
            self._renew_if_due()
            try:
                return request()
            except Forbidden as refusal:
                if refusal.status != 403:
                    raise
            self.renew()
            return request()
        except Forbidden as refusal:
            if refusal.status == 401:
                refusal.add_note(self.if_ended)
            raise

    def renew(self) -> None:
        saved = self.saved
        if self.has_key:
            self.again(lambda: self.connection.get("/relay/v1/key"))
            return
        if self._is_saved:
            # A name that was given up meanwhile, in another process, must not come back.
            self._home.load().name(saved.session_id)
        try:
            self.connection.call("PUT", self.path(f"/standing/{saved.session_id}"), {"name": saved.name})
        except Conflict as refusal:
            if refusal.code == "conflict":
                refusal.add_note(f"Run `relay join {saved.room_id} --as NAME`. It needs no new invitation.")
            raise
        self._note_renewal()

    def _note_renewal(self) -> None:
        self._renewal_due = time.time() + _RENEW_AFTER_SECONDS
        with self._home.if_writable(), self._home.changing() as state:
            state.name(self.saved.session_id).renewed_at = time.time()

    def _renew_if_due(self) -> None:
        if time.time() < self._renewal_due:
            return
        try:
            self.renew()
        except Conflict as refusal:
            # Reading needs no name, so it goes on.
            self._renewal_due = time.time() + _RENEW_AFTER_SECONDS
            self.on_notice(f"The name {self.saved.name} has lapsed. {refusal}")
