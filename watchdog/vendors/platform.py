"""The part of a voice platform's client that is the same for all three."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import ClassVar

from watchdog.config.settings import PlatformAccount
from watchdog.core.call import Call
from watchdog.core.errors import OutsideError
from watchdog.core.phones import reported_number
from watchdog.core.route import Binding
from watchdog.vendors import payloads
from watchdog.vendors.http import Http
from watchdog.vendors.loose import Json, at, flag, mapping, mappings, text
from watchdog.vendors.source import Delivery, Event, MalformedEvent

log = logging.getLogger(__name__)

MOST_PAGES = 500


@dataclass(frozen=True)
class ListedNumber:
    number: str | None  # as the platform spells it; one that is only a SIP address has none
    label: str | None
    binding: Binding


class Platform:
    name: ClassVar[str]
    host: ClassVar[str]
    closing_events: ClassVar[tuple[str, ...]]  # each comes once for a finished call, in this order
    live_events: ClassVar[tuple[str, ...]] = ()
    largest_event_bytes: ClassVar[int | None] = None

    def __init__(self, account: PlatformAccount) -> None:
        self.api_key = account.api_key.get_secret_value()
        self.webhook_secret = account.webhook_secret.get_secret_value() if account.webhook_secret else None
        self.http = Http(
            self.name, account.base_url or self.host, secret=self.api_key, headers=self.credentials()
        )
        self._bindings: dict[str, Binding] | None = None  # as last read

    def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.api_key}"}

    def fetch_agent(self, agent_id: str, answering: str) -> dict[str, str]:
        """The agent as the text of exports, by name: in the version that is answering that number."""
        raise NotImplementedError

    def agent_names(self) -> dict[str, str]:
        """Of all that can answer a call, by id."""
        raise NotImplementedError

    def listed_numbers(self) -> Iterator[ListedNumber]:
        raise NotImplementedError

    def numbers(self) -> dict[str, ListedNumber]:
        return {number: each for each in self.listed_numbers() if (number := reported_number(each.number))}

    def bindings(self) -> dict[str, Binding]:
        self._bindings = {number: each.binding for number, each in self.numbers().items()}
        return self._bindings

    def as_bound(self, agent_id: str, answering: str, fetch: Callable[[str, str], Json]) -> Json:
        """Without a version, a platform gives the newest, which may be a draft that no caller hears."""
        try:
            # The route proof lists the numbers every few minutes, so each audit need not.
            known = self.bindings() if self._bindings is None else self._bindings
            if answering in known and (version := known[answering].agents.get(agent_id)):
                return fetch(agent_id, version)
        except OutsideError as error:
            if error.temporary:
                raise
        return fetch(agent_id, "")

    def runs_a_draft(self, agent_id: str, version: str) -> bool:
        """Only Retell lets a number do that."""
        return False

    def without_credentials(self, body: bytes) -> bytes:
        """A webhook's body as it may be stored. Only Vapi's can hold any."""
        return body

    def open(self, body: bytes) -> Event:
        try:
            name, call = self.name_and_call(payloads.envelope(body))
        except MalformedEvent:
            name, call = "", Call("")
        once = name in self.closing_events and call.vendor_id
        key = self.event_key(name, call.vendor_id) if once else sha256(body).hexdigest()
        return Event(name, call, key, name in self.live_events)

    def event_key(self, name: str, vendor_id: str) -> str:
        return sha256(f"{self.name}/{vendor_id}/{name}".encode()).hexdigest()

    def rebuild(self, name: str, vendor_id: str, now: datetime) -> bytes:
        """A closing event that never came, made from the call as the API has it now, and marked as such."""
        if not (record := mapping(self.fetch_record(vendor_id))):
            raise self.http.garbled()
        event = self.as_event(name, record, now) | {"watchdog": {"rebuilt": True}}
        # Compact, since receivers often check a signature against the body as they would write it.
        return json.dumps(event, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")

    def name_and_call(self, event: Json) -> tuple[str, Call]:
        raise NotImplementedError

    def fetch_record(self, vendor_id: str) -> object:
        raise NotImplementedError

    def as_event(self, name: str, record: Json, now: datetime) -> Json:
        raise NotImplementedError

    def is_authentic(self, delivery: Delivery, now: datetime) -> bool:
        raise NotImplementedError

    def is_its_tool(self, delivery: Delivery, now: datetime) -> bool:
        """Whether a request to our tool comes from the platform."""
        return self.is_authentic(delivery, now)

    def signing_of(self, delivery: Delivery) -> str | None:
        """Only Vapi has more than one way."""
        return None

    def sign(self, body: bytes, now: datetime, signing: str | None) -> dict[str, str]:
        """The headers with which the platform itself would send this now."""
        raise NotImplementedError

    def listed(self, items: object) -> list[Json]:
        if not isinstance(items, list):
            raise self.http.garbled()
        return mappings(items)

    def paged(self, read: Callable[[str | None], object], items: str, following: str) -> Iterator[Json]:
        """Every row of a list. One that breaks off or goes round must not pass for the whole."""
        cursors: list[str | None] = [None]
        while len(cursors) <= MOST_PAGES:
            page = read(cursors[-1])
            yield from self.listed(at(page, items))
            if (cursor := self.next_cursor(page, following)) is None:
                return
            if cursor in cursors:
                break
            cursors.append(cursor)
        raise self.http.garbled()

    def next_cursor(self, page: object, key: str) -> str | None:
        """None only on the last page."""
        if not flag(page, "has_more"):
            return None
        if (cursor := text(page, key)) is None:
            raise self.http.garbled()
        return cursor

    def fetch_object(self, path: str, **query: object) -> Json:
        """An empty reply must not pass for an agent with no settings."""
        if not (found := mapping(self.http.json("GET", path, params=query))):
            raise self.http.garbled()
        return found

    def close(self) -> None:
        self.http.close()

    def read_calls(self, records: object, read: Callable[[Json], Call]) -> list[Call]:
        """A record that cannot be read is skipped, so that it cannot hold up the rest for ever."""
        if not isinstance(records, list):
            raise self.http.garbled()
        calls = []
        for record in mappings(records):
            try:
                calls.append(read(record))
            except MalformedEvent:
                continue
            except OutsideError:
                raise
            except Exception:
                log.exception("A record of a call could not be read.")
        if records and not calls:
            raise self.http.garbled()
        return calls


def names_by_id(rows: Iterable[Json], id_key: str, name_key: str) -> dict[str, str]:
    return {found: text(row, name_key) or "" for row in rows if (found := text(row, id_key))}


def call_if_named(read: Callable[[], Call]) -> Call:
    try:
        return read()
    except MalformedEvent:
        return Call("")
