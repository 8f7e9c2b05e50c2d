"""Go through a call log page by page, without trusting the vendor to come to an end."""

from collections import Counter
from datetime import datetime

from watchdog.core.call import Call
from watchdog.core.errors import OutsideError
from watchdog.vendors.source import Listing

MOST_REPEATS = 2  # Vapi sends a page twice when all of it was made in one millisecond
MOST_EMPTY = 200  # a page of Twilio's that holds only outbound calls is empty to us


class Pass:
    """What one way through a log has come across."""

    def __init__(self, began_at: datetime) -> None:
        self.began_at = began_at
        self.newest: tuple[datetime, str] | None = None  # a finished call, and its id
        self._pages = Counter[int]()
        self._cursors: set[str] = set()

    def turn(self, cursor: str | None, listing: Listing) -> None:
        """Raises if the pages are going round, or nowhere."""
        self.newest = max(filter(None, (self.newest, *map(_place_in_the_log, listing.calls))), default=None)
        if not listing.cursor:
            return
        self._cursors.add(cursor or "")
        self._pages[page := hash(frozenset(call.vendor_id for call in listing.calls))] += 1
        if listing.cursor in self._cursors or (listing.calls and self._pages[page] > MOST_REPEATS):
            raise OutsideError("The vendor keeps sending the same page of calls.", temporary=False)
        if self._pages[page] > MOST_EMPTY:
            raise OutsideError("The vendor keeps sending empty pages of calls.", temporary=False)


def _place_in_the_log(call: Call) -> tuple[datetime, str] | None:
    return (call.created_at or call.started_at, call.vendor_id) if call.finished and call.started_at else None
