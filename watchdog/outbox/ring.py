"""Ring a person through Twilio, and read them a page. Only a key press shows that they heard it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from watchdog.core.errors import OutsideError
from watchdog.core.incident import News
from watchdog.core.probe import Pickup
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox.message import Message
from watchdog.outbox.owed import delivered, not_delivered, note
from watchdog.store import pages
from watchdog.store.pages import Page
from watchdog.vendors.twilio import paging

RING_SCOPE = "ring"
RING_FOR, LONGEST_CALL = timedelta(seconds=40), timedelta(minutes=3)
TRY_FOR, FOLLOW_FOR = timedelta(minutes=2), timedelta(minutes=6)
LOOK_EVERY, CLOCK_SKEW = timedelta(seconds=5), timedelta(seconds=30)


def ring(context: Context, owed: Sequence[Page], message: Message, action: str | None) -> None:
    first, ids = owed[0], [page.id for page in owed]
    account = next(iter(context.settings.probers))
    try:
        sid = _place(context, account, first, paging.read_out(message.spoken, action))
    except OutsideError as error:
        with context.db.write() as tx:
            now = context.clock.now()
            is_late = now - (first.failing_since or now) >= TRY_FOR  # the next step has long since gone
            for_good = is_late or not error.temporary or first.news is News.TEST
            why = f"{first.person} could not be rung. {error}"
            not_delivered(tx, pages.by_id(tx, ids), why, now, for_good=for_good)
        if not for_good:
            raise
        return
    with context.db.write() as tx:
        now, placed = context.clock.now(), pages.by_id(tx, ids)
        delivered(tx, placed, "on their phone", now)
        for page in placed:
            page.call_sid = sid
        enqueue(tx, Kind.FOLLOW_RING, first.id, now + LOOK_EVERY, peer=f"{account}/rings")


def follow_ring(context: Context, page_id: str) -> datetime | None:
    """Twilio takes a call to any number, so only its end shows whether a phone rang."""
    with context.db.read() as tx:
        page = tx.get(Page, int(page_id))
    account = next(iter(context.settings.probers), None)
    if (
        not (account and page and page.call_sid and page.sent_at)
        or context.clock.now() - page.sent_at > FOLLOW_FOR
    ):
        return None
    if (pickup := context.vendors.twilios[account].placed_call(page.call_sid).pickup) is None:
        return context.clock.now() + LOOK_EVERY
    with context.db.write() as tx:
        now, rung = context.clock.now(), pages.of_call(tx, page)
        for each in rung:
            each.pickup = pickup
        if pickup in (Pickup.ANSWERED, Pickup.RANG_OUT):
            happened = "was picked up, by them or their voicemail" if pickup is Pickup.ANSWERED else pickup
            for each in rung:
                note(tx, each, f"The call to {page.person} {happened}.", now)
        else:
            not_delivered(tx, rung, f"The call to {page.person} {pickup}.", now, for_good=True)
    return None


def _place(context: Context, account: str, page: Page, script: str) -> str:
    """After a crash or an unclear reply, the call may exist already."""
    twilio, from_ = context.vendors.twilios[account], context.settings.probers[account]
    to = context.settings.people[page.person].phone or ""
    if page.dialled_at and (sids := twilio.placed_since(page.dialled_at - CLOCK_SKEW, to=to, from_=from_)):
        return sids[0]
    with context.db.write() as tx:
        tx.get_one(Page, page.id).dialled_at = context.clock.now()
    return twilio.dial(to, from_, script, RING_FOR, LONGEST_CALL)
