"""When the backlog owner is told: at once, in batches during an outage, and again when staff are next in."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.capture.listing import describe
from watchdog.capture.notice_wording import word_notice
from watchdog.config.settings import Line, Notices
from watchdog.core.backlog import Why
from watchdog.core.errors import OutsideError
from watchdog.jobs import receipts
from watchdog.jobs.context import Context, per_line
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, key
from watchdog.outbox.facts import BEFORE_IT_WAS_NOTICED
from watchdog.outbox.notify import notify
from watchdog.store import backlog, incidents, links
from watchdog.store.backlog import Entry, Miss, Notice

BATCH_EVERY = timedelta(minutes=10)
A_BURST = 3  # callers in that time, which is an outage whether or not an incident says so


@per_line
def tell_owner(context: Context, line: Line) -> datetime | None:
    """`told_at` is when the owner last heard of an entry, so the first opening after it is its reminder."""
    if not (places := len(context.settings.owners_addresses(line))):
        return None
    with context.db.write() as tx:
        now = context.clock.now()
        if (remind_at := _remind_at(tx, line)) and remind_at <= now:
            known = backlog.entries(tx, line=line.id, told=True)
            _owe(tx, line, known, places, now, is_reminder=True)
        held_until = _held_until(tx, line, now)
        if not held_until and (news := _worth_telling(tx, line, now)):
            _owe(tx, line, news, places, now, is_reminder=False)
        return min(filter(None, (held_until, _remind_at(tx, line))), default=None)


def send_notice(context: Context, notice_id: str) -> None:
    receipts.catch_up(context, job := key(Kind.SEND_NOTICE, notice_id))
    settings = context.settings
    with context.db.read() as tx:
        notice = tx.get(Notice, int(notice_id))
        if notice is None or notice.sent_at:
            return
        still_open = describe(tx, settings, backlog.entries(tx, ids=notice.entry_ids))
    if still_open and (line := settings.lines.get(notice.line)):
        if not (addresses := settings.owners_addresses(line)):
            raise OutsideError(f"{line.id} has no backlog_owner with a notify address.", temporary=False)
        address = addresses[min(notice.destination, len(addresses) - 1)]
        message = word_notice(line, notice, still_open, _link(context, line), context.clock.now())
        notify(address.get_secret_value(), message, to=line.backlog_owner or "")
    sent_at = context.clock.now()

    def receipt(tx: Session) -> None:
        if sent := tx.get(Notice, notice.id):
            sent.sent_at = sent_at

    receipts.record(context, job, receipt)


def _link(context: Context, line: Line) -> str | None:
    """None where a message may tell only a count, since its link would then have nothing to show."""
    origin = context.settings.public_url
    if not (origin and context.serving and line.backlog_owner) or line.backlog_notices is Notices.COUNT:
        return None
    subject = links.notice_subject(line.backlog_owner, line.id)
    with context.db.write() as tx:
        link = links.make(tx, links.Kind.NOTICE, subject, context.clock.now(), links.IN_A_MESSAGE_LASTS)
    return links.address(origin, link)


def _remind_at(tx: Session, line: Line) -> datetime | None:
    told_at = backlog.oldest_told_at(tx, line.id)
    return line.calendar.next_opening(told_at) if told_at else None


def _held_until(tx: Session, line: Line, now: datetime) -> datetime | None:
    if not (recent := backlog.notices_since(tx, line.id, now - BATCH_EVERY)):
        return None
    in_outage = any(end is None for _, end in incidents.outages(tx, line.id, now))
    is_burst = sum(len(each.entry_ids) for each in recent) >= A_BURST
    return recent[-1].owed_at + BATCH_EVERY if in_outage or is_burst else None


def _worth_telling(tx: Session, line: Line, now: datetime) -> list[Entry]:
    entries = backlog.entries(tx, line=line.id, told=False)
    misses = backlog.misses_of(tx, entries)
    outages = incidents.outages(tx, line.id, min((each.opened_at for each in entries), default=now))

    def is_idle(first: Miss, *more: Miss) -> bool:
        troubled = any(start - BEFORE_IT_WAS_NOTICED <= first.at <= (end or now) for start, end in outages)
        return not (more or troubled) and all(each.why is Why.HUNG_UP for each in first.grievances)

    settled = [each for each in entries if any(miss.settled for miss in misses[each.id])]
    return [each for each in settled if not is_idle(*misses[each.id])]


def _owe(
    tx: Session, line: Line, entries: Sequence[Entry], places: int, now: datetime, *, is_reminder: bool
) -> None:
    ids = tuple(each.id for each in entries)
    for place in range(places):
        notice = Notice(line=line.id, destination=place, entry_ids=ids, is_reminder=is_reminder, owed_at=now)
        notice.insert(tx)
        # A peer apart from the same person's pages, which must never queue behind notices.
        enqueue(tx, Kind.SEND_NOTICE, notice.id, now, peer=f"{line.backlog_owner}/{place}/notices")
    for entry in entries:
        entry.told_at = now
