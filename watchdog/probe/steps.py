"""A probe, one stored step at a time. No thread waits out a call."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.core.observation import Outcome
from watchdog.core.probe import Pickup, Stage, Tape
from watchdog.jobs.context import Context
from watchdog.jobs.queue import request_poll
from watchdog.probe import recordings
from watchdog.probe.dial import CLOCK_SKEW, PATIENCE, dial, find_call
from watchdog.probe.evidence import Evidence, gather_evidence
from watchdog.probe.finish import abandon, finish, give_up, make_room
from watchdog.probe.judge import judge
from watchdog.store import routes
from watchdog.store.probes import Probe
from watchdog.vendors.twilio.api import Twilio

STUCK_AFTER = timedelta(minutes=20)  # longer than all of a probe's waits together


def step_probe(context: Context, probe_id: str) -> datetime | None:
    with context.db.read() as tx:
        probe = tx.get(Probe, int(probe_id))
    if probe is None or probe.stage is Stage.DONE:
        return None
    line = context.settings.lines.get(probe.line)
    account = context.settings.prober_for(line) if line and probe.stage is Stage.PLANNED else probe.account
    if line and _is_stuck(context, probe):
        return _give_up(context, line, probe, "The watchdog failed while judging it; its log says how.")
    if line and account in context.vendors.twilios:
        return _STEPS[probe.stage](context, context.vendors.twilios[account], line, probe)
    with context.db.write() as tx:  # the config has changed under it
        abandon(tx, tx.get_one(Probe, probe.id), context.clock.now())
    return None


def _is_stuck(context: Context, probe: Probe) -> bool:
    """A step that always raises would otherwise end the line's probing, since it has one probe at a time."""
    since = max(probe.dialled_at, context.started_at) if probe.dialled_at else None
    return since is not None and context.clock.now() - since > STUCK_AFTER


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
        if call.pickup is not Pickup.ANSWERED:
            probe.tape = None
        make_room(tx, probe, now)
    return now


def _await_record(context: Context, twilio: Twilio, line: Line, probe: Probe) -> datetime | None:
    assert probe.ended_at
    ended_at = probe.ended_at
    if probe.tape is Tape.AT_TWILIO:
        recordings.fetch_recording(context, twilio, probe)
    with context.db.write() as tx:
        now, probe = context.clock.now(), tx.get_one(Probe, probe.id)
        # A log that is down holds nothing up for long; but after a restart, let it catch up.
        evidence, waited = gather_evidence(tx, line, probe), now - max(ended_at, context.started_at)
        if waited < evidence.worth_waiting:
            for account in line.accounts:
                request_poll(tx, account, now)
            return _after_a_while(context, ended_at)
    if probe.tape not in (None, Tape.DONE) and waited < recordings.WAIT_AT_MOST:
        return _after_a_while(context, ended_at)
    verdict = judge(line, evidence)
    if verdict.observation.outcome is not Outcome.PASS and not evidence.record:
        verdict = judge(line, _with_twilios_word(context, line, evidence))
    if verdict.observation.outcome is Outcome.FAIL:
        with suppress(OutsideError):  # if the account cannot be read, the failure stands
            if twilio.is_trial():  # whose notice, played to the far end, would pass for the agent's fault
                return _give_up(context, line, probe, "The Twilio account is a trial account.")
    with context.db.write() as tx:
        finish(tx, context, line, tx.get_one(Probe, probe.id), verdict, evidence.record)
    return None


def _with_twilios_word(context: Context, line: Line, evidence: Evidence) -> Evidence:
    """What became of a call that reached Twilio and not the platform. The verdict can do without it."""
    if not (line.telephony and (leg := evidence.leg)):
        return evidence
    twilio = context.vendors.twilios[line.telephony]
    with context.db.read() as tx:
        proof = routes.proof_of(tx, line.id)
    with suppress(OutsideError):
        evidence = replace(evidence, alert=twilio.alert_on(leg, evidence.dialled_at - CLOCK_SKEW))
    with suppress(OutsideError):  # a fallback that is not ours shows only as a call made from the probe's
        if proof and proof.may_ring_for_probes and twilio.rang_a_phone(leg):
            evidence = replace(evidence, fell_back=True)
    return evidence


def _give_up(context: Context, line: Line, probe: Probe, why: str) -> datetime | None:
    with context.db.write() as tx:
        give_up(tx, context, line, tx.get_one(Probe, probe.id), why)
    return None


def _after_a_while(context: Context, since: datetime) -> datetime:
    """Look often at first, and less often as the wait goes on."""
    now = context.clock.now()
    return now + min(max((now - since) / 2, timedelta(seconds=1)), timedelta(seconds=6))


_STEPS: dict[Stage, Callable[[Context, Twilio, Line, Probe], datetime | None]] = {
    Stage.PLANNED: dial,
    Stage.DIALLING: find_call,
    Stage.CALLING: _await_end,
    Stage.ENDED: _await_record,
}
