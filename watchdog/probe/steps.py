"""A probe, one stored step at a time. No thread waits out a call."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from watchdog.config.settings import Line, PlatformAccount
from watchdog.core.errors import OutsideError
from watchdog.core.observation import Outcome
from watchdog.core.probe import Purpose, Stage
from watchdog.jobs.context import Context
from watchdog.jobs.queue import request_poll
from watchdog.probe import conversation
from watchdog.probe.evidence import gather_evidence, worth_waiting
from watchdog.probe.finish import abandon, finish, give_up, make_room
from watchdog.probe.judge import judge
from watchdog.probe.start import within_cap
from watchdog.probe.target import number_to_dial, staff_ring_first
from watchdog.store import probes
from watchdog.store.probes import Probe
from watchdog.vendors.twilio.api import Twilio

RING_FOR, RING_PAST_STAFF_FOR = timedelta(seconds=25), timedelta(seconds=60)
PROBES_AT_ONCE = 2
CLOCK_SKEW = timedelta(seconds=30)
SEARCH_FOR = timedelta(seconds=45)  # in Twilio's log, for a call whose creation went unanswered
PATIENCE = timedelta(minutes=5)


def step_probe(context: Context, probe_id: str) -> datetime | None:
    with context.db.read() as tx:
        probe = tx.get(Probe, int(probe_id))
    if probe is None or probe.stage is Stage.DONE:
        return None
    line = context.settings.lines.get(probe.line)
    twilio = context.vendors.twilios.get(probe.account or (line and context.settings.prober_for(line)) or "")
    if line is None or twilio is None:
        with context.db.write() as tx:
            abandon(tx, tx.get_one(Probe, probe.id), context.clock.now())
        return None
    return _STEPS[probe.stage](context, twilio, line, probe)


def _dial(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    settings = context.settings
    with context.db.write() as tx:
        now, probe = context.clock.now(), tx.get_one(Probe, probe.id)
        if probe.stage is not Stage.PLANNED:
            return now
        platform = settings.accounts.get(line.agent.account or "")
        at_once = platform.probes_at_once if isinstance(platform, PlatformAccount) else PROBES_AT_ONCE
        if probes.count_in_flight(tx, probe.crowd or "") >= at_once:
            return now + PATIENCE  # sooner, when one of them ends
        last_public = probes.latest(tx, line.id, to_number=line.public_number, done=True)
        number = number_to_dial(line, last_public, now, confirming=probe.follows is not None)
        if number is None or not within_cap(tx, line, probe.purpose, now):
            why = (
                f"The line has had its {line.probe.daily_cap} probes for today."
                if number
                else "It would ring staff."
            )
            if probe.purpose in (Purpose.CONFIRMATION, Purpose.MANUAL):
                give_up(tx, settings, line, probe, why, now)
            else:
                abandon(tx, probe, now)
            return None
        account = probe.account = settings.prober_for(line) or ""
        probe.from_number, probe.to_number, probe.question = (
            settings.probers[account],
            number,
            line.probe.question,
        )
        probe.scripted = probe.scripted or not (context.serving and settings.public_url)
        script = conversation.opening(tx, settings, line, probe, probes.latest(tx, line.id, done=True), now)
        probe.stage, probe.dialled_at = Stage.DIALLING, now

    ring_for = RING_PAST_STAFF_FOR if staff_ring_first(line) and number == line.public_number else RING_FOR
    try:
        sid = twilio.dial(
            to=number,
            from_=settings.probers[account],
            twiml=script,
            ring_for=ring_for,
            at_most=conversation.LONGEST_CALL,
        )
    except OutsideError as error:
        if error.maybe_done:
            raise  # it stays DIALLING, so the retry looks for the call instead of placing it
        with context.db.write() as tx:
            now, probe = context.clock.now(), tx.get_one(Probe, probe.id)
            probe.stage, probe.dialled_at = Stage.PLANNED, None
            if error.status != 429 or now - probe.created_at > PATIENCE:
                give_up(tx, settings, line, probe, str(error), now)
                return None
        raise
    return _adopt(context, probe, [sid])


def _find_call(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    """We crashed while dialling, or got no clear reply."""
    assert probe.dialled_at and probe.to_number and probe.from_number
    overdue = context.clock.now() - probe.dialled_at > SEARCH_FOR
    try:
        sids = twilio.placed_since(probe.dialled_at - CLOCK_SKEW, to=probe.to_number, from_=probe.from_number)
    except OutsideError as error:
        if not overdue:
            raise
        return _give_up(context, line, probe, str(error))
    if look_again_at := _adopt(context, probe, sids):
        return look_again_at
    if overdue:
        return _give_up(context, line, probe, "Twilio did not confirm the call, and it is not in its log.")
    return _after_a_while(context, probe.dialled_at)


def _adopt(context: Context, probe: Probe, sids: list[str]) -> datetime | None:
    with context.db.write() as tx:
        probe = tx.get_one(Probe, probe.id)
        if probe.stage is Stage.DIALLING:
            if (sid := next((sid for sid in sids if not probes.is_adopted(tx, sid)), None)) is None:
                return None
            probe.sid, probe.stage = sid, Stage.CALLING
    return _after_a_while(context, context.clock.now())


def _await_end(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    assert probe.dialled_at and probe.sid
    overdue = context.clock.now() - probe.dialled_at > PATIENCE
    try:
        call = twilio.placed_call(probe.sid)
    except OutsideError as error:
        if not overdue:
            raise
        return _give_up(context, line, probe, str(error))
    if call.pickup is None:
        if not overdue:
            return _after_a_while(context, probe.dialled_at)
        with suppress(OutsideError):  # its time limit will end it
            twilio.hang_up(probe.sid)
        return _give_up(context, line, probe, "Twilio never reported the end of the call.")
    with context.db.write() as tx:
        now, probe = context.clock.now(), tx.get_one(Probe, probe.id)
        probe.stage, probe.pickup, probe.seconds = Stage.ENDED, call.pickup, call.seconds
        probe.ended_at = min(call.ended_at or now, now)
        make_room(tx, probe, now)
    return now


def _await_record(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    assert probe.ended_at
    with context.db.write() as tx:
        now = context.clock.now()
        evidence = gather_evidence(tx, line, probe)
        # A log that is down holds nothing up for long; but after a restart, let it catch up.
        if not evidence.complete and now < max(probe.ended_at, context.started_at) + worth_waiting(
            line, probe, evidence
        ):
            for account in filter(None, (line.agent.account, line.telephony)):
                request_poll(tx, account, now)
            return _after_a_while(context, probe.ended_at)
    verdict = judge(line, evidence)
    if verdict.observation.outcome is Outcome.FAIL:
        with suppress(OutsideError):  # an API key may not read the account; the failure then stands
            if twilio.is_trial():  # whose notice, played to the far end, would pass for the agent's fault
                return _give_up(context, line, probe, "The Twilio account is a trial account.")
    with context.db.write() as tx:
        finish(
            tx,
            context.settings,
            line,
            tx.get_one(Probe, probe.id),
            verdict,
            evidence.record,
            context.clock.now(),
        )
    return None


def _give_up(context: Context, line: Line, probe: Probe, why: str) -> datetime | None:
    with context.db.write() as tx:
        give_up(tx, context.settings, line, tx.get_one(Probe, probe.id), why, context.clock.now())
    return None


def _after_a_while(context: Context, since: datetime) -> datetime:
    """Look often at first, and less often as the wait goes on."""
    now = context.clock.now()
    return now + min(max((now - since) / 2, timedelta(seconds=1)), timedelta(seconds=6))


_STEPS: dict[Stage, Callable[[Context, Twilio, Line, Probe], datetime | None]] = {
    Stage.PLANNED: _dial,
    Stage.DIALLING: _find_call,
    Stage.CALLING: _await_end,
    Stage.ENDED: _await_record,
}
