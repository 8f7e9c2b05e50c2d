"""The settings that route a Twilio account's numbers."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from twilio.rest import Client

from watchdog.core.errors import OutsideError
from watchdog.core.route import Entry, Handler, Number, Script, host_of
from watchdog.vendors.loose import flag, text
from watchdog.vendors.twilio.scripts import read_studio

PAGE_SIZE = 1000
NOT_ACTIVE = (10001, 20005)
_STUDIO_URL = re.compile(r"https://webhooks\.twilio\.com/v1/Accounts/\w+/Flows/(FW\w+)")
# The fields for each handler's URL and method.
_FIELDS = {
    "voice": ("voice_url", "voice_method"),
    "fallback": ("voice_fallback_url", "voice_fallback_method"),
    "status_callback": ("status_callback", "status_callback_method"),
}
_RECOVERY = ("disaster_recovery_url", "disaster_recovery_method")


@dataclass(frozen=True)
class Balance:
    amount: float
    currency: str


@dataclass(frozen=True)
class Owned:
    routing: Number
    label: str
    has_voice: bool
    takes_texts: bool

    @property
    def takes_calls(self) -> bool:
        return bool(self.routing.trunk or self.routing.app or _is_set_up(self.routing.voice.url))


class Numbers:
    def __init__(self, sdk: Client, reading: Callable[[], AbstractContextManager[None]]) -> None:
        self._sdk, self._reading = sdk, reading

    def all(self) -> dict[str, Number]:
        return {number: each.routing for number, each in self.owned().items()}

    def owned(self) -> dict[str, Owned]:
        with self._reading():
            listed = map(_owned, self._sdk.incoming_phone_numbers.stream(page_size=PAGE_SIZE))
            return {each.routing.number: each for each in listed}

    def verified(self) -> list[str]:
        """Numbers held elsewhere that the account may call from."""
        with self._reading():
            return [
                str(row.phone_number) for row in self._sdk.outgoing_caller_ids.stream(page_size=PAGE_SIZE)
            ]

    def by_id(self, number_id: str) -> Number:
        with self._reading():
            return _number(self._sdk.incoming_phone_numbers(number_id).fetch())

    def trunk(self, sid: str) -> Entry:
        with self._reading():
            trunk = self._sdk.trunking.v1.trunks(sid)
            origins = sorted(
                (each for each in trunk.origination_urls.list() if each.enabled and each.sip_url),
                key=lambda each: (each.priority or 0, -(each.weight or 0)),
            )
            recovery = _handler(trunk.fetch(), _RECOVERY)
            return Entry("trunk", sid, Handler(), recovery, tuple(each.sip_url for each in origins))

    def app(self, sid: str) -> Entry:
        with self._reading():
            app = self._sdk.applications(sid).fetch()
            return Entry(
                "TwiML App", sid, _handler(app, _FIELDS["voice"]), _handler(app, _FIELDS["fallback"])
            )

    def studio_flow(self, sid: str) -> Script | None:
        """The revision that takes calls, which is not the latest while somebody has a draft."""
        with self._reading():
            flow = self._sdk.studio.v2.flows(sid)
            if (latest := flow.fetch()).status == "published":
                return read_studio(latest.definition)
            published = [each for each in flow.revisions.list(limit=200) if each.status == "published"]
            if not published:
                return None
            newest = max(published, key=lambda each: each.revision)
            return read_studio(newest.definition or flow.revisions(str(newest.revision)).fetch().definition)

    def is_suspended(self) -> bool:
        try:
            with self._reading():
                return self._sdk.api.v2010.account.fetch().status in ("suspended", "closed")
        except OutsideError as error:
            if error.code in NOT_ACTIVE:
                return True
            raise

    def balance(self) -> Balance:
        with self._reading():
            balance = self._sdk.balance.fetch()
            return Balance(float(balance.balance), str(balance.currency).upper()[:3])

    def step_towards(self, now: Number, wanted: Number) -> None:
        """Make one write. What takes calls next is in place before what takes them now is removed."""
        changes = {"voice_application_sid": wanted.app} if now.app != wanted.app else {}
        for part, fields in _FIELDS.items():
            changes |= _changes(getattr(now, part), getattr(wanted, part), fields)
        # Twilio does not promise that empty text clears a field, so no new value rides on that.
        new = {name: value for name, value in changes.items() if value}
        with self._reading():
            if wanted.trunk and now.trunk != wanted.trunk:
                self._sdk.trunking.v1.trunks(wanted.trunk).phone_numbers.create(phone_number_sid=now.id)
            elif now.trunk != wanted.trunk and not new:
                self._sdk.trunking.v1.trunks(now.trunk).phone_numbers(now.id).delete()
            else:
                self._sdk.incoming_phone_numbers(now.id).update(**(new or changes))

    def set_fallback(self, entry: Entry, wanted: Handler) -> None:
        resource, fields = {
            "trunk": (self._sdk.trunking.v1.trunks, _RECOVERY),
            "TwiML App": (self._sdk.applications, _FIELDS["fallback"]),
            "number": (self._sdk.incoming_phone_numbers, _FIELDS["fallback"]),
        }[entry.kind]
        with self._reading():
            resource(entry.id).update(**dict(zip(fields, (wanted.url, wanted.method), strict=True)))


def studio_flow_of(url: str) -> str | None:
    return found[1] if (found := _STUDIO_URL.match(url)) else None


def is_bin(url: str) -> bool:
    return bool(re.match(r"https://handler\.twilio\.com/twiml/EH\w+", url))


def _is_set_up(url: str | None) -> bool:
    """The console points a new number at Twilio's own demo."""
    return host_of(url or "") not in ("", "demo.twilio.com")


def _owned(row: Any) -> Owned:
    takes_texts = bool(row.sms_application_sid) or _is_set_up(row.sms_url)
    has_voice = flag(row.capabilities, "voice") is not False
    return Owned(_number(row), text(row.friendly_name) or "", has_voice, takes_texts)


def _number(row: Any) -> Number:
    if not (isinstance(row.sid, str) and isinstance(row.phone_number, str)):
        raise ValueError("no number in the reply")
    handlers = {part: _handler(row, fields) for part, fields in _FIELDS.items()}
    return Number(
        row.sid, row.phone_number, **handlers, app=row.voice_application_sid or "", trunk=row.trunk_sid or ""
    )


def _handler(resource: Any, fields: tuple[str, str]) -> Handler:
    """Twilio spells "unset" as null or as empty text."""
    url, method = (getattr(resource, name) for name in fields)
    return Handler(str(url or ""), str(method or "POST"))


def _changes(now: Handler, wanted: Handler, fields: tuple[str, str]) -> dict[str, str]:
    pairs = zip(fields, (now.url, now.method), (wanted.url, wanted.method), strict=True)
    return {name: new for name, old, new in pairs if old != new}
