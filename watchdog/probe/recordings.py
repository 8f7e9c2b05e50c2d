"""A probe's recording: fetched, heard and deleted at Twilio. No trouble with it counts against the agent."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.errors import OutsideError, UserError
from watchdog.core.hearing import Hearing
from watchdog.core.probe import Pickup, Tape
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import jobs, probe_audio, probes
from watchdog.store.jobs import RestingPeer
from watchdog.store.probe_audio import ProbeAudio
from watchdog.store.probes import Probe
from watchdog.vendors.twilio.api import Twilio

log = logging.getLogger(__name__)

WAIT_AT_MOST = timedelta(seconds=60)  # after the call, before the verdict goes without it
LISTED_WITHIN = timedelta(seconds=10)  # a recording is normally listed from the answer on
MOST_BYTES = 10_000_000  # three times the longest probe
MAY_APPEAR_FOR = timedelta(minutes=30)
ACCOUNT_MAY_RETURN_FOR = timedelta(days=30)
SPEECH_MODEL, MODEL_RESTS_FOR = "/speech-model", timedelta(hours=1)


def fetch_recording(context: Context, twilio: Twilio, probe: Probe) -> None:
    """One try. It is made off the audio pool, whose only thread must never wait for one account."""
    assert probe.sid and probe.ended_at
    wav = None
    try:
        recording = next(iter(twilio.recordings.of_call(probe.sid)), None)
        if recording.is_pending if recording else context.clock.now() < probe.ended_at + LISTED_WITHIN:
            return
        if recording and recording.has_audio:
            wav = twilio.recordings.wav(recording.sid, both_sides=True)
    except OutsideError as error:
        if error.temporary or error.status == 404:
            return
        log.warning("The recording of a probe of %s could not be had. %s", probe.line, error)
    with context.db.write() as tx:
        now, probe = context.clock.now(), tx.get_one(Probe, probe.id)
        probe.tape = Tape.DONE
        if wav and len(wav) <= MOST_BYTES:
            probe.tape = Tape.FETCHED
            tx.merge(ProbeAudio(probe_id=probe.id, at=now, wav=wav))
            enqueue(tx, Kind.HEAR_PROBE, probe.id, now)


def hear_probe(context: Context, probe_id: str) -> datetime | None:
    with context.db.write() as tx:
        probe, audio = tx.get(Probe, int(probe_id)), tx.get(ProbeAudio, int(probe_id))
        if probe is None or probe.done_at or probe.tape is Tape.DONE:
            return None
        is_first_try, probe.tape = probe.tape is Tape.FETCHED, Tape.PLAYING
    hearing = _hear(context, probe, audio.wav) if audio and is_first_try else None
    with context.db.write() as tx:
        probe = tx.get_one(Probe, probe.id)
        if not probe.done_at:
            probe.tape, probe.hearing = Tape.DONE, hearing
            enqueue(tx, Kind.STEP_PROBE, probe.id, context.clock.now(), peer=probe.account or "")
    return None


def _hear(context: Context, probe: Probe, wav: bytes) -> Hearing | None:
    from watchdog.probe.audio import listen, transcriber  # a command that hears nothing need not load them

    line, now = context.settings.lines.get(probe.line), context.clock.now()
    with context.db.read() as tx:
        rest = tx.get(RestingPeer, SPEECH_MODEL)
    if line is None:
        return None
    wants_words = line.probe.transcribe and not (rest and rest.until > now)
    try:
        return listen.hear(
            wav,
            question=None if probe.greeting_only else probe.question,
            greeting_only=probe.greeting_only,
            language=line.probe.language,
            transcribe=transcriber.transcriber() if wants_words else None,
        )
    except transcriber.SpeechModelError as error:
        log.warning("Probes are judged without their words for an hour. %s %s", error.message, error.cause)
        with context.db.write() as tx:
            jobs.rest_peer(tx, SPEECH_MODEL, now + MODEL_RESTS_FOR)
        return _hear(context, probe, wav)
    except UserError as error:
        log.warning("The recording of a probe of %s could not be judged. %s", probe.line, error.message)
        return None


def put_away(tx: Session, probe: Probe, now: datetime, *, keep_a_copy: bool) -> None:
    """Every probe ends here, in the transaction that closes it."""
    # A person may have picked up, and their words must not outlive the audio.
    probe.heard = ("",) * len(probe.heard)
    if probe.hearing:
        probe.hearing = replace(probe.hearing, words=None)
    if not keep_a_copy:
        probe_audio.remove(tx, probe.id)
    if probe.tape and probe.dialled_at and probe.pickup in (None, Pickup.ANSWERED):
        enqueue(tx, Kind.DELETE_RECORDING, probe.id, now, peer=probe.account or "")


def delete_recording(context: Context, probe_id: str) -> datetime | None:
    with context.db.read() as tx:
        probe = tx.get(Probe, int(probe_id))
    if not (probe and probe.dialled_at):
        return None
    now = context.clock.now()
    age = now - probe.dialled_at
    renamed = (name for name, number in context.settings.probers.items() if number == probe.from_number)
    if (twilio := context.vendors.twilios.get(next(renamed, probe.account or ""))) is None:
        log.warning(
            "The recording of call %s is left at Twilio: %s is not in the config.", probe.sid, probe.account
        )
        return now + timedelta(days=1) if age < ACCOUNT_MAY_RETURN_FOR else None
    found = [each for sid in _calls_of(context, twilio, probe) for each in twilio.recordings.of_call(sid)]
    for recording in found:
        if not recording.is_pending:
            twilio.recordings.delete(recording.sid)
    is_to_come = any(each.is_pending for each in found) if found else age < MAY_APPEAR_FOR
    return now + max(age, timedelta(minutes=1)) if is_to_come else None


def _calls_of(context: Context, twilio: Twilio, probe: Probe) -> list[str]:
    """Twilio may have placed a call that it never confirmed, and listed it only after we gave up."""
    if probe.sid:
        return [probe.sid]
    assert probe.dialled_at and probe.to_number and probe.from_number
    sids = twilio.placed_since(probe.dialled_at, to=probe.to_number, from_=probe.from_number)
    with context.db.read() as tx:
        return [sid for sid in sids if not probes.is_adopted(tx, sid)]
