"""Our copy of a voicemail, whose audio only Twilio has."""

from datetime import datetime

from sqlmodel import Session

from watchdog.core.errors import OutsideError
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.store import voicemails
from watchdog.store.calls import StoredCall
from watchdog.store.voicemails import Audio, Voicemail


def keep_voicemail(tx: Session, leg: StoredCall, now: datetime) -> int | None:
    """Returns the id of our copy, whose audio may be yet to come."""
    if not leg.facts.voicemail_id:
        return None
    if (voicemail := voicemails.of_call(tx, leg.id)) is None:
        voicemail = voicemails.add(tx, leg.id, now)
        enqueue(tx, Kind.FETCH_VOICEMAIL, leg.id, now, peer=f"{leg.account}/voicemail")
    return voicemail.id


def fetch_voicemail(context: Context, call_id: str) -> None:
    with context.db.read() as tx:
        leg, voicemail = tx.get_one(StoredCall, int(call_id)), voicemails.of_call(tx, int(call_id))
    twilio = context.vendors.twilios.get(leg.account)
    if not (twilio and voicemail and leg.facts.voicemail_id):
        return
    try:
        wav = twilio.voicemail(leg.facts.voicemail_id)
    except OutsideError as error:  # a 404 too is tried again: the audio trails the call
        raise OutsideError(f"A voicemail could not be fetched. {error}", temporary=True) from None
    with context.db.write() as tx:
        if tx.get(Voicemail, voicemail.id):
            tx.merge(Audio(voicemail_id=voicemail.id, wav=wav))
