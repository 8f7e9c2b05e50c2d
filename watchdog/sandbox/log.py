"""A vendor's call log, kept in time order so that a page costs the same however long the history."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

from watchdog.sandbox.api import Refusal


class Entry(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def at(self) -> datetime: ...


E = TypeVar("E", bound=Entry)
_time, _order = attrgetter("at"), attrgetter("at", "id")


class Log(Generic[E]):
    def __init__(self) -> None:
        self._entries: list[E] = []
        self._by_id: dict[str, E] = {}

    def __iter__(self) -> Iterator[E]:
        return iter(self._entries)

    def add(self, entry: E) -> None:
        insort(self._entries, entry, key=_order)
        self._by_id[entry.id] = entry

    def get(self, entry_id: str) -> E:
        if entry_id not in self._by_id:
            raise Refusal(404, f"{entry_id} was not found.")
        return self._by_id[entry_id]

    def page(
        self,
        size: int,
        *,
        since: datetime | None = None,
        before: datetime | None = None,
        cursor: str | None = None,
        newest_first: bool = True,
        where: Callable[[E], bool] = lambda entry: True,
    ) -> tuple[list[E], str | None]:
        """Entries with `since <= at < before`, and the cursor of the next page if there is one."""
        entries = self._entries
        low = bisect_left(entries, since, key=_time) if since else 0
        high = bisect_left(entries, before, key=_time) if before else len(entries)
        if cursor and newest_first:
            high = min(high, bisect_left(entries, _order(self._by_id[cursor]), key=_order))
        elif cursor:
            low = max(low, bisect_right(entries, _order(self._by_id[cursor]), key=_order))
        positions = range(low, high)[:: -1 if newest_first else 1]
        found = list(islice(filter(where, (entries[position] for position in positions)), size + 1))
        return found[:size], found[size - 1].id if found[size:] else None
