"""The daemon proves each route every few minutes, and tells of what has changed."""

from collections.abc import Callable
from datetime import datetime, timedelta
from hashlib import sha256
from weakref import WeakKeyDictionary

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.errors import OutsideError
from watchdog.core.finding import Level
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, failed, passed
from watchdog.core.outline import differences
from watchdog.core.route import Proof
from watchdog.incidents.changes import note_change
from watchdog.incidents.observe import DEFEATS_A_BYPASS, observe
from watchdog.incidents.retire import checks_on
from watchdog.jobs import pace
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, request_proof
from watchdog.routing.binding import BOUND_TO, UNLISTED
from watchdog.routing.lookout import Lookout, Readings
from watchdog.routing.proof import prove
from watchdog.routing.wiring import with_last_wiring
from watchdog.store import bypasses, checks, incidents, routes
from watchdog.store.routes import StoredAgent, StoredProof
from watchdog.vendors.accounts import Vendors

LOOK_EVERY = timedelta(minutes=5)
SHARED_FOR = timedelta(minutes=1)  # lines that fall due together read their account's lists once
# The findings that mean an outage now, rather than a risk of one.
_OUTAGES = {
    "account-suspended": (Cause.ACCOUNT_SUSPENDED, Layer.TELEPHONY),
    "bypass-broken": (Cause.BYPASS_BROKEN, Layer.FALLBACK),
    "no-route": (Cause.NO_ROUTE, Layer.TELEPHONY),
    "unbound-number": (Cause.UNBOUND_NUMBER, Layer.PLATFORM),
    "wrong-agent": (Cause.WRONG_AGENT, Layer.PLATFORM),
}
_UNREAD = "?"

_readings: WeakKeyDictionary[Vendors, Readings] = WeakKeyDictionary()


@per_line
def prove_route(context: Context, line: Line) -> datetime | None:
    now = context.clock.now()
    with context.db.read() as tx:
        agent, changed_at = tx.get(StoredAgent, line.id), routes.last_change_at(tx, line.id)
        bypass = bypasses.open_on(tx, line.id)
        stored = tx.get(StoredProof, line.id)
        is_routine = stored and stored.listing and not incidents.every_open_on(tx, line.id)
    # The sweep keeps the lists fresh enough for a line that is only having its turn.
    shared_for = LOOK_EVERY if is_routine and is_swept(context.settings) else SHARED_FOR
    lookout = shared_lookout(context, max(filter(None, (now - shared_for, changed_at))))
    # The audit asks for another proof when it finds a signpost, and says so itself if it cannot read.
    until_audited = () if Check.AUDIT in checks_on(context, line) else None
    proof = prove(lookout, line, agent.signposts if agent else until_audited, bypass)
    listing = listing_of(lookout, line)
    with context.db.write() as tx:
        if routes.last_change_at(tx, line.id) != changed_at:
            return now  # somebody flipped the switch meanwhile
        was_rebound = _keep(tx, line, proof, listing, now, is_bypassed=bypass is not None)
        if seen := _observation(
            tx, line, proof, now, was_rebound=was_rebound, is_bypassed=bypass is not None
        ):
            observe(tx, context, line, seen)
        if bypass and bypass.is_manual:
            enqueue(tx, Kind.PLAN_PROBE, line.id, now)  # which waits to hear where agent_number now goes
    if not line.accounts:
        return None
    return pace.next_look(context.settings, line, now, look_every(context.settings, line))


def look_every(settings: Settings, line: Line) -> timedelta:
    """An account that is polled seldom is spared these requests too."""
    return max(LOOK_EVERY, min(settings.accounts[account].poll_every for account in line.accounts))


def is_swept(settings: Settings) -> bool:
    return pace.round_length(settings) > LOOK_EVERY


def shared_lookout(context: Context, fresh_since: datetime) -> Lookout:
    readings, now = _readings.setdefault(context.vendors, {}), context.clock.now()
    return Lookout(context.settings, context.vendors, now, readings, fresh_since, is_serving=context.serving)


def listing_of(lookout: Lookout, line: Line) -> str:
    """A digest of what each read that a whole account shares says of the line."""
    twilio, platform = line.telephony, line.agent.account
    reads: list[Callable[[], object]] = [
        lambda: twilio and lookout.is_suspended(twilio),
        lambda: lookout.number_of(line),
        lambda: twilio and (number := lookout.number_of(line)) and lookout.entry(twilio, number),
        lambda: platform and lookout.bindings(platform).get(line.agent_number),
    ]
    return " ".join(map(_digest_of, reads))


def has_changed(listing: str, since: str) -> bool:
    """A read that fails is no change, or one bad reply would have every line of the account proved."""
    return any(now not in (_UNREAD, then) for now, then in zip(listing.split(), since.split(), strict=False))


def _digest_of(read: Callable[[], object]) -> str:
    try:
        return sha256(ascii(read()).encode()).hexdigest()[:16]
    except OutsideError:
        return _UNREAD


def changed_on_purpose(tx: Session, line: Line, text: str, now: datetime) -> None:
    """The next proof is then not told again as a change that nobody owns."""
    if stored := tx.get(StoredProof, line.id):
        stored.known = {label: value for label, value in stored.known.items() if label == BOUND_TO}
    note_change(tx, line, text, now)
    request_proof(tx, line, now)


def _keep(tx: Session, line: Line, proof: Proof, listing: str, now: datetime, *, is_bypassed: bool) -> bool:
    """Returns whether the number has been bound to another agent since it was last read."""
    last = tx.get(StoredProof, line.id)
    known = last.known if last else {}
    # What happens to the binding during a bypass is news only once that is over.
    read = {label: value for label, value in proof.outline.items() if not (is_bypassed and label == BOUND_TO)}
    if changed := differences(known, read, complete=False):
        note_change(tx, line, f"the routing had changed: {changed}", now)
    proof = with_last_wiring(proof, last.proof if last else None)
    tx.merge(StoredProof(line=line.id, proved_at=now, proof=proof, known=known | read, listing=listing))
    return BOUND_TO in known and BOUND_TO in read and known[BOUND_TO] != read[BOUND_TO]


def _observation(
    tx: Session, line: Line, proof: Proof, now: datetime, *, was_rebound: bool, is_bypassed: bool
) -> Observation | None:
    """What could not be read is left to `route` and `check`: polling tells of a vendor that is down."""
    standing = checks.standing(tx, line.id, Check.ROUTE)
    last_cause = standing.latest.cause if standing else None
    concerns = {
        rule: each for rule, each in _OUTAGES.items() if each[0] in DEFEATS_A_BYPASS or not is_bypassed
    }
    for rule, (cause, layer) in concerns.items():
        if finding := next((each for each in proof.findings if each.rule == rule), None):
            # If it was so from the start, the slip may be in our own config, and the first probe will tell.
            in_doubt = cause is Cause.WRONG_AGENT or finding.level is not Level.ERROR
            is_unlisted = cause is Cause.UNBOUND_NUMBER and proof.outline.get(BOUND_TO) == UNLISTED
            # Told once, so that a caller who gets through all the same has the last word.
            if last_cause is cause or ((in_doubt or is_unlisted) and not was_rebound):
                return None
            return failed(Check.ROUTE, now, finding.message, cause, layer)
    if proof.unread or last_cause not in [cause for cause, _ in concerns.values()]:
        return None
    return passed(
        Check.ROUTE, now, f"The number leads to its {'fallback' if is_bypassed else 'agent'} again."
    )
