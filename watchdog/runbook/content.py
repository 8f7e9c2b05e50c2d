"""A line's runbook: all that its JSON and its page say."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlmodel import Session

from watchdog.config.settings import Line, Settings, Wake
from watchdog.core.finding import Finding, Level
from watchdog.core.incident import Severity
from watchdog.core.observation import Outcome
from watchdog.core.route import Proof
from watchdog.jobs.context import Context
from watchdog.reports.status import LineStatus, State, line_statuses
from watchdog.routing.thrift import thrifty_lookout
from watchdog.runbook.brand import Brand, Phone, brand_for, logo_trouble
from watchdog.runbook.checklist import Inspection, Item, inspect, inspect_stored, live_proof
from watchdog.runbook.notes import Note, read_notes
from watchdog.runbook.route import Route, route_of
from watchdog.runbook.switch import DEFEATS_THE_SWITCH, Switch, switch_of
from watchdog.runbook.wording import what_happened
from watchdog.store import bypasses, routes


class Working(StrEnum):
    YES = "working"
    PARTLY = "partly-working"
    NO = "not-working"
    SWITCHED = "switched-to-staff"
    UNKNOWN = "not-confirmed"


@dataclass(frozen=True)
class Trouble:
    what: str
    since: datetime
    taken_by: str | None


@dataclass(frozen=True)
class Health:
    """At the moment when the runbook was made."""

    state: Working
    troubles: list[Trouble]
    last_call_at: datetime | None
    last_test_at: datetime | None
    last_test: Outcome | None
    muted_until: datetime | None


@dataclass(frozen=True)
class Contact:
    name: str
    phone: Phone | None


@dataclass(frozen=True)
class Alerted:
    person: Contact
    by_message: bool
    by_call: bool


@dataclass(frozen=True)
class Alert:
    after_seconds: int
    people: list[Alerted]


@dataclass(frozen=True)
class ForOperator:
    checklist: list[Item]
    warnings: list[str]
    findings: list[Finding]


@dataclass(frozen=True)
class Runbook:
    line: str
    name: str
    timezone: str
    made_at: datetime
    route_read_at: datetime | None  # at Twilio. Earlier than `made_at` where it is the stored one
    agency: Brand
    public_number: Phone
    agent_number: Phone
    staff_ring_first: bool
    is_at_twilio: bool
    health: Health
    ring_for_help: Contact | None
    alerts: list[Alert]
    alerts_wait_for_opening: bool
    backlog_owner: Contact | None
    backlog_owner_is_told: bool
    switch: Switch
    route: Route
    notes: list[Note]
    operator: ForOperator | None


def stored_runbook(
    tx: Session, settings: Settings, line: Line, now: datetime, *, for_operator: bool = False
) -> Runbook:
    """Waits on no vendor."""
    inspection = inspect_stored(tx, settings, line, now) if for_operator else None
    return _runbook(tx, settings, line, now, routes.proof_of(tx, line.id), inspection)


def live_runbook(context: Context, line: Line, *, for_operator: bool) -> tuple[Runbook, list[str]]:
    """Also returns what the operator should know of it: what could not be read, and what was left out."""
    settings, lookout = context.settings, thrifty_lookout(context)
    inspection = inspect(context, lookout, line) if for_operator else None
    proof = inspection.proof if inspection else live_proof(context, lookout, line)[0]
    with context.db.read() as tx:
        book = _runbook(tx, settings, line, lookout.now, proof, inspection)
    unread = [f"Could not check: {why}" for why in (proof.unread if proof else ())]
    return book, [*unread, *logo_trouble(settings), *read_notes(settings, line).left_out]


def _runbook(
    tx: Session, settings: Settings, line: Line, now: datetime, proof: Proof | None, seen: Inspection | None
) -> Runbook:
    agency, alerts, owner = brand_for(settings, line), list(_alerts(settings, line)), line.backlog_owner
    helpers = [Contact(agency.name or "support", agency.phone)]
    helpers += [_contact(settings, line, name) for step in settings.steps_for(line) for name in step.people]
    return Runbook(
        line=line.id,
        name=line.name,
        timezone=line.timezone.key,
        made_at=now,
        route_read_at=proof.wiring.read_at if proof and proof.wiring else None,
        agency=agency,
        public_number=Phone.on(line, line.public_number),
        agent_number=Phone.on(line, line.agent_number),
        staff_ring_first=line.staff_ring_first,
        is_at_twilio=line.telephony is not None,
        health=_health(settings, line_statuses(tx, settings, [line], now)[0], proof),
        ring_for_help=next((each for each in helpers if each.phone), None),
        alerts=alerts,
        alerts_wait_for_opening=line.wake is Wake.OPEN_HOURS,
        backlog_owner=_contact(settings, line, owner) if owner else None,
        backlog_owner_is_told=bool(settings.owners_addresses(line)),
        switch=switch_of(settings, line, proof, bypasses.open_on(tx, line.id)),
        route=route_of(settings, line, proof),
        notes=read_notes(settings, line).shown,
        operator=_for_operator(settings, seen) if seen else None,
    )


def _health(settings: Settings, line: LineStatus, proof: Proof | None) -> Health:
    felt = [(each, what) for each in line.incidents if (what := what_happened(each.cause))]
    felt.sort(key=lambda pair: pair[0].severity is not Severity.DOWN)
    # The agent's outage stays open during a bypass, but callers no longer meet it.
    is_served = line.bypass and not any(each.cause in DEFEATS_THE_SWITCH for each in line.incidents)
    if line.state is State.DOWN and not is_served:
        state = Working.NO
    elif line.bypass:
        state = Working.SWITCHED
    elif felt:
        state = Working.PARTLY
    else:
        # The route may have been read since the last call got through.
        is_proven = line.state is State.OK and not (proof and proof.skips_the_agent)
        state = Working.YES if is_proven else Working.UNKNOWN
    return Health(
        state=state,
        troubles=[
            Trouble(what, each.opened_at, each.acknowledged_by and _name(settings, each.acknowledged_by))
            for each, what in felt
        ],
        last_call_at=line.last_call_at,
        last_test_at=line.last_probe.at if line.last_probe else None,
        last_test=line.last_probe.outcome if line.last_probe else None,
        muted_until=line.muted_until,
    )


def _alerts(settings: Settings, line: Line) -> Iterator[Alert]:
    """Only those who can really be reached in the way that the policy says."""
    for step in settings.steps_for(line):
        people = (
            Alerted(
                _contact(settings, line, name),
                by_message=name in step.notify and bool(settings.people[name].notify),
                by_call=name in step.call and settings.can_ring(name),
            )
            for name in step.people
        )
        if reached := [each for each in people if each.by_message or each.by_call]:
            yield Alert(round(step.after.total_seconds()), reached)


def _contact(settings: Settings, line: Line, person: str) -> Contact:
    phone = settings.people[person].phone
    return Contact(_name(settings, person), Phone.on(line, phone) if phone else None)


def _name(settings: Settings, person: str) -> str:
    """A key such as front_desk is read as Front desk."""
    name = settings.name_of(person)
    return name if name != person else name[:1].upper() + name[1:].replace("_", " ")


def _for_operator(settings: Settings, seen: Inspection) -> ForOperator:
    unread = [f"Could not check: {why}" for why in (seen.proof.unread if seen.proof else ())]
    return ForOperator(
        seen.checklist.items,
        [*unread, *seen.checklist.warnings, *logo_trouble(settings)],
        sorted(dict.fromkeys(seen.findings), key=lambda each: list(Level).index(each.level)),
    )
