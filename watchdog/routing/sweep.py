"""Where lines are too many to prove every few minutes, read their accounts' lists and prove what changed."""

from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, proof_peer, request_proof
from watchdog.routing.watch import has_changed, is_swept, listing_of, look_every, shared_lookout
from watchdog.store import glance, routes
from watchdog.store.routes import StoredProof


def ask_for_sweeps(tx: Session, settings: Settings, now: datetime) -> None:
    if is_swept(settings):
        accounts = {proof_peer(line) for line in settings.lines.values() if line.accounts}
        for account in accounts:
            enqueue(tx, Kind.SWEEP_ROUTES, account, now, peer=account)


def sweep_routes(context: Context, account: str) -> datetime | None:
    settings, now = context.settings, context.clock.now()
    lines = [line for line in settings.lines_on(account) if proof_peer(line) == account]
    if not (lines and is_swept(settings)):
        return None
    lookout = shared_lookout(context, now)
    listings = {line.id: listing_of(lookout, line) for line in lines}
    with context.db.read() as tx:
        proved = glance.by_line(tx, listings, StoredProof.line, StoredProof.listing)
    # One that has no listing has a proof on its way.
    if changed := [key for key, row in proved.items() if has_changed(listings[key], since=row.listing)]:
        with context.db.write() as tx:
            routes.clear_listings(tx, changed)
            for line_id in changed:
                request_proof(tx, settings.lines[line_id], now)
    return now + min(look_every(settings, line) for line in lines)
