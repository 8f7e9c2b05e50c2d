"""What the outside world saw, and the promises that it is checked against."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from watchdog.sandbox.crm import CrmEvent
from watchdog.sandbox.inbox import Page

Report = list[dict[str, Any]]
A_MOMENT = timedelta(seconds=5)


@dataclass(frozen=True)
class Outage:
    """Of the database, and too long for a blip."""

    name: str
    began_at: datetime
    ended_at: datetime
    healthz: int | None
    fallback_answered: bool


@dataclass
class Ledger:
    cap: int
    # What was asked of the watchdog, and what it agreed to.
    events: list[str] = field(default_factory=list)  # answered 2xx; their calls are in no vendor's log
    messages: dict[str, datetime] = field(default_factory=dict)  # by caller: when it could be on disk
    broken: list[str] = field(default_factory=list)  # lines, each with a person of the same name
    acknowledged: list[str] = field(default_factory=list)
    # What was done to it.
    kills: list[datetime] = field(default_factory=list)
    held_in_memory: set[str] = field(default_factory=set)  # callers, at a kill
    outages: list[Outage] = field(default_factory=list)
    # The sandbox's own records.
    logged: list[str] = field(default_factory=list)  # customers' calls, by the platform's id
    placed: int = 0
    pages: list[Page] = field(default_factory=list)
    relayed: list[CrmEvent] = field(default_factory=list)
    # What the watchdog says in the end.
    calls: Report = field(default_factory=list)
    backlog: Report = field(default_factory=list)
    incidents: Report = field(default_factory=list)
    admits_to_placing: int = 0
    healthz: int | None = None

    def broken_promises(self) -> dict[str, list[str]]:
        return {check.__name__: found for check in CHECKS if (found := list(check(self)))}


def no_call_is_lost(ledger: Ledger) -> Iterator[str]:
    stored = [call["seen_by"].get("platform") for call in ledger.calls]
    relayed = {each.call_id for each in ledger.relayed}
    for call in (*ledger.events, *ledger.logged):
        if stored.count(call) != 1:
            yield f"{call} is stored {stored.count(call)} times"
        if call not in relayed:
            yield f"{call} never reached the automation"


def no_message_is_lost(ledger: Ledger) -> Iterator[str]:
    listed = {entry["number"] for entry in ledger.backlog}
    yield from sorted(ledger.messages.keys() - ledger.held_in_memory - listed)


def no_acknowledgement_is_lost(ledger: Ledger) -> Iterator[str]:
    taken = {each["line"] for each in ledger.incidents if each["acknowledged_by"]}
    yield from (line for line in ledger.acknowledged if line not in taken)


def every_outage_is_paged(ledger: Ledger) -> Iterator[str]:
    paged = {page.to for page in ledger.pages if page.title.startswith("DOWN")}
    yield from (line for line in ledger.broken if line not in paged)


def spend_stays_under_the_cap(ledger: Ledger) -> Iterator[str]:
    if ledger.placed > ledger.cap:
        yield f"{ledger.placed} probes, with a cap of {ledger.cap}"
    if ledger.placed > ledger.admits_to_placing:
        yield f"{ledger.placed} calls for {ledger.admits_to_placing} probes"


def only_a_kill_repeats_a_send(ledger: Ledger) -> Iterator[str]:
    pages = (((each.to, each.title), each.at) for each in ledger.pages if each.to in ledger.broken)
    events = ((each.headers["idempotency-key"], each.at) for each in ledger.relayed)
    for what, at in _repeats((*pages, *events)):
        if not any(at - A_MOMENT <= kill <= at + A_MOMENT for kill in ledger.kills):
            yield f"{what}, first sent at {at:%T}"


def the_agent_is_not_blamed(ledger: Ledger) -> Iterator[str]:
    for each in ledger.incidents:
        if each["line"] not in ledger.broken and each["concern"] != "blindness":
            yield f"{each['line']}: {each['summary']}. {each['evidence']}"


def it_reports_its_own_trouble(ledger: Ledger) -> Iterator[str]:
    alarms = [page for page in ledger.pages if page.title.startswith(("WATCHDOG DOWN", "WATCHDOG RECOVERED"))]
    for outage in ledger.outages:
        told = [page.title for page in alarms if page.at <= outage.ended_at]
        if not (told and "DOWN" in told[-1]):
            yield f"nobody knew of the {outage.name} at {outage.ended_at:%T}"
        if outage.healthz != 503 or not outage.fallback_answered:
            yield f"wrong answers during the {outage}"
    if len(alarms) > 2 * len(ledger.outages) + len(ledger.kills):
        yield f"{len(alarms)} alarms for {len(ledger.outages)} outages"


def it_recovers_by_itself(ledger: Ledger) -> Iterator[str]:
    alarms = [page.title for page in ledger.pages if page.title.startswith("WATCHDOG ")]
    if alarms and "RECOVERED" not in alarms[-1]:
        yield f"the last word was {alarms[-1]!r}"
    if ledger.healthz != 200:
        yield f"/healthz answers {ledger.healthz}"


def _repeats(sends: Iterable[tuple[Hashable, datetime]]) -> Iterator[tuple[Hashable, datetime]]:
    """Each send that was made again later."""
    times = defaultdict[Hashable, list[datetime]](list)
    for what, at in sends:
        times[what].append(at)
    return ((what, first) for what, every in times.items() for first, _ in pairwise(every))


CHECKS: tuple[Callable[[Ledger], Iterator[str]], ...] = (
    no_call_is_lost,
    no_message_is_lost,
    no_acknowledgement_is_lost,
    every_outage_is_paged,
    spend_stays_under_the_cap,
    only_a_kill_repeats_a_send,
    the_agent_is_not_blamed,
    it_reports_its_own_trouble,
    it_recovers_by_itself,
)
