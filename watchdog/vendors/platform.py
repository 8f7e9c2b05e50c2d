"""The part of a voice platform's client that is the same for all three."""

from collections.abc import Callable
from typing import ClassVar

from watchdog.config.settings import PlatformAccount
from watchdog.core.call import Call
from watchdog.core.route import Binding
from watchdog.vendors.http import Http
from watchdog.vendors.loose import Json, mappings
from watchdog.vendors.source import MalformedEvent


class Platform:
    name: ClassVar[str]
    host: ClassVar[str]

    def __init__(self, account: PlatformAccount) -> None:
        self.api_key = account.api_key.get_secret_value()
        self.webhook_secret = account.webhook_secret.get_secret_value() if account.webhook_secret else None
        self.http = Http(
            self.name, account.base_url or self.host, secret=self.api_key, headers=self.credentials()
        )

    def credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.api_key}"}

    def fetch_agent(self, agent_id: str) -> dict[str, str]:
        """The live agent as the text of exports, by name."""
        raise NotImplementedError

    def bindings(self) -> dict[str, Binding]:
        """By number."""
        raise NotImplementedError

    def runs_a_draft(self, agent_id: str, version: str) -> bool:
        """Only Retell lets a number do that."""
        return False

    def listed(self, items: object) -> list[Json]:
        if not isinstance(items, list):
            raise self.http.garbled()
        return mappings(items)

    def close(self) -> None:
        self.http.close()

    def read_calls(self, records: object, read: Callable[[Json], Call]) -> list[Call]:
        """A record without an id is skipped, so that it cannot hold up the rest for ever."""
        if not isinstance(records, list):
            raise self.http.garbled()
        calls = []
        for record in mappings(records):
            try:
                calls.append(read(record))
            except MalformedEvent:
                continue
        if records and not calls:
            raise self.http.garbled()
        return calls
