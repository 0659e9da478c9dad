"""Being told at a URL of what needs this participant, or of its room's events."""

from collections.abc import Sequence
from typing import Literal

from relay.client.calls import Calls, given
from relay.client.shapes import Subscription

Format = Literal["json", "slack", "discord", "teams", "ntfy"]

# A URL is called once a second at most.
_TEST_PATIENCE_SECONDS = 3


class Notifications:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._own = f"{calls.own}/subscriptions"

    def add(
        self,
        url: str,
        *,
        format: Format | None = None,
        events: bool = False,
        with_text: bool = False,
        after_seconds: int | None = None,
    ) -> Subscription:
        """Only this answer has the `secret` that signs `json` notices."""
        body = given(url=url, format=format, events=events, with_text=with_text, after_seconds=after_seconds)
        return Subscription.read(self._calls.change("POST", self._own, body))

    def list(self) -> Sequence[Subscription]:
        return [Subscription.read(each) for each in self._calls.get(self._own)]

    def test(self, subscription_id: str) -> Subscription:
        """Send a notice now. The answer has an `error` if that failed."""
        with self._calls.patiently(_TEST_PATIENCE_SECONDS):
            return Subscription.read(self._calls.change("POST", f"{self._own}/{subscription_id}/test"))

    def remove(self, subscription_id: str) -> None:
        self._calls.change("DELETE", f"/subscriptions/{subscription_id}")
