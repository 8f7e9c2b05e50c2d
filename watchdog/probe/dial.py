"""Place a probe's call exactly once, or find the one that may have been placed."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import PROBES_AT_ONCE, Line, PlatformAccount
from watchdog.core.errors import OutsideError
from watchdog.core.probe import Purpose, Stage, Tape
from watchdog.jobs.context import Context
from watchdog.probe import conversation
from watchdog.probe.depth import greeting_will_do
from watchdog.probe.finish import abandon, give_up
from watchdog.probe.start import cap_reached, placed_today, within_cap
from watchdog.probe.target import number_to_dial
from watchdog.store import pages, probes
from watchdog.store.probes import Probe
from watchdog.vendors.twilio.api import Twilio

log = logging.getLogger(__name__)

RING_FOR, RING_PAST_STAFF_FOR = timedelta(seconds=25), timedelta(seconds=60)
CLOCK_SKEW = timedelta(seconds=30)
SEARCH_FOR = timedelta(seconds=45)  # in Twilio's log, for a call whose creation went unanswered
PATIENCE = timedelta(minutes=5)
FOLLOWS_WITHIN = timedelta(minutes=30)
SHORTLY = timedelta(seconds=1)
RINGS_GO_FIRST_FOR = timedelta(seconds=30)
MOST_QUEUED = 5  # Twilio starts one call a second, and a call to on-call would queue behind ours


def dial(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    placed_anyway = _placed_though_throttled(twilio, probe)
    with context.db.write() as tx:
        probe = tx.get_one(Probe, probe.id)
        if probe.stage is not Stage.PLANNED:
            return context.clock.now()
        platform = context.settings.accounts.get(line.agent.account or "")
        at_once = platform.probes_at_once if isinstance(platform, PlatformAccount) else PROBES_AT_ONCE
        if len(probes.in_flight(tx, probe.crowd)) >= at_once:
            return context.clock.now() + PATIENCE  # sooner, when one of them ends
        if turn_at := _later_turn(tx, context, line, probe):
            return turn_at
        if not _commit_to_dialling(tx, context, line, probe):
            return None
        script = conversation.opening(tx, context, line, probe)

    if placed_anyway and _adopt(context, probe, placed_anyway):
        return context.clock.now()
    assert probe.to_number and probe.from_number
    ring_for = (
        RING_PAST_STAFF_FOR if line.staff_ring_first and probe.to_number == line.public_number else RING_FOR
    )
    digits = line.probe.digits if probe.to_number == line.public_number else None
    log.info("Ringing %s at %s (%s probe).", line.id, probe.to_number, probe.purpose)
    try:
        sid = twilio.dial(
            probe.to_number,
            probe.from_number,
            script,
            ring_for,
            conversation.LONGEST_CALL + timedelta(seconds=len(digits or "")),
            digits=digits,
            record=probe.tape is not None,
        )
    except OutsideError as error:
        if error.maybe_done:
            raise  # it stays DIALLING, so the retry looks for the call instead of placing it
        with context.db.write() as tx:
            probe = tx.get_one(Probe, probe.id)
            probe.stage, probe.dialled_at = Stage.PLANNED, None
            if error.status != 429 or context.clock.now() - probe.created_at > PATIENCE:
                give_up(tx, context, line, probe, str(error))
                return None
        raise
    _adopt(context, probe, [sid])
    return context.clock.now() + SHORTLY


def find_call(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    """We crashed while dialling, or got no clear reply."""
    assert probe.dialled_at and probe.to_number and probe.from_number
    now, why = context.clock.now(), "Twilio did not confirm the call, and it is not in its log."
    overdue = now - probe.dialled_at > SEARCH_FOR
    try:
        sids = twilio.placed_since(probe.dialled_at - CLOCK_SKEW, to=probe.to_number, from_=probe.from_number)
    except OutsideError as error:
        if not overdue:
            raise
        sids, why = [], str(error)
    if _adopt(context, probe, sids):
        return now
    if not overdue:
        return now + 5 * SHORTLY
    with context.db.write() as tx:
        give_up(tx, context, line, tx.get_one(Probe, probe.id), why)
    return None


def _placed_though_throttled(twilio: Twilio, probe: Probe) -> list[str]:
    """Only after a 429 is a probe dialled again, and Twilio does not promise that a 429 places no call."""
    if probe.to_number and probe.from_number:
        with suppress(OutsideError):
            return twilio.placed_since(probe.created_at, to=probe.to_number, from_=probe.from_number)
    return []


def _later_turn(tx: Session, context: Context, line: Line, probe: Probe) -> datetime | None:
    now, account = context.clock.now(), context.settings.prober_for(line) or ""
    if pages.any_ring_waiting(tx, now - RINGS_GO_FIRST_FOR):
        return now + 2 * SHORTLY
    if probes.count_just_dialled(tx, account, now - MOST_QUEUED * SHORTLY) < MOST_QUEUED:
        return None
    # Routine probes come back one by one, or thousands would all ask again every second.
    ahead = probes.count_planned_before(tx, probe.id) if probe.purpose is Purpose.ROUTINE else 0
    return now + min((1 + ahead) * SHORTLY, PATIENCE)


def _commit_to_dialling(tx: Session, context: Context, line: Line, probe: Probe) -> bool:
    """Fix who rings whom, or end the probe if what has happened since it was planned forbids it."""
    now = context.clock.now()
    if probe.follows and now - probe.created_at > FOLLOWS_WITHIN:  # what it was to confirm is old news
        probe.purpose, probe.follows = Purpose.ROUTINE, None
    number = number_to_dial(tx, line, now, confirming=probe.follows is not None)
    if probe.purpose is Purpose.DIAGNOSIS:
        number = line.agent_number if number and line.is_forwarded else None
    if number and within_cap(line, probe.purpose, placed_today(tx, line, now)):
        probe.account = context.settings.prober_for(line) or ""
        probe.from_number, probe.to_number = context.settings.probers[probe.account], number
        probe.greeting_only = greeting_will_do(tx, line, probe, now) and not conversation.doubts_turns(
            tx, context, line
        )
        probe.stage, probe.dialled_at, probe.question = Stage.DIALLING, now, line.probe.question
        probe.tape = Tape.AT_TWILIO if line.probe.record else None
    elif probe.purpose in (Purpose.CONFIRMATION, Purpose.MANUAL):
        give_up(tx, context, line, probe, cap_reached(line) if number else "It would ring staff.")
    else:
        abandon(tx, probe, now)
    return probe.stage is Stage.DIALLING


def _adopt(context: Context, probe: Probe, sids: list[str]) -> bool:
    with context.db.write() as tx:
        probe = tx.get_one(Probe, probe.id)
        free = [sid for sid in sids if not probes.is_adopted(tx, sid)]
        if free and probe.stage is Stage.DIALLING:  # Twilio's first callback may have beaten us to it
            probe.sid, probe.stage = free[0], Stage.CALLING
        return probe.stage is not Stage.DIALLING
