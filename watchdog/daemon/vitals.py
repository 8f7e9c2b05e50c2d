"""Whether the watchdog itself works: scheduling, polling and delivery must each make progress."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.words import span
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import LOCAL, POLICIES, URGENT, Kind
from watchdog.reports.status import POLL_MAY_LAG
from watchdog.store import jobs, pages, polls

STUCK_AFTER = timedelta(minutes=5)
_DUTIES = {
    **{kind: "Scheduling" for kind, policy in POLICIES.items() if policy.pool in (LOCAL, URGENT)},
    Kind.POLL: "Polling",
    Kind.SEND_PAGE: "Delivery",
}


def stalls(context: Context) -> list[str]:
    """Empty while all is well. Anybody may read these, so they name nothing from the config."""
    if ailment := context.ailment():
        return [ailment.sentence]
    return [*stuck_work(context), *_out_of_touch(context)]


def stuck_work(context: Context) -> list[str]:
    with context.db.read() as tx:
        waiting = jobs.waiting_since(tx, context.clock.now())
    stuck = (kind for kind, since in waiting.items() if _lasted(context, since) > STUCK_AFTER)
    duties = dict.fromkeys(_DUTIES[Kind(kind)] for kind in stuck if kind in _DUTIES)
    return [f"{duty} has been stuck for over {span(STUCK_AFTER)}." for duty in duties]


def _out_of_touch(context: Context) -> Iterator[str]:
    now, accounts = context.clock.now(), context.settings.accounts

    def unread_for(tx: Session, account: str) -> timedelta:
        """Our own downtime is no failure to read, but a failure outlasts a restart."""
        since = polls.synced_at(tx, account) or polls.watching_since(tx, account)
        return now - since if since and polls.is_failing(tx, account) else _lasted(context, since)

    with context.db.read() as tx:
        # One log that cannot be read is an incident, which we page for ourselves. All of them is our trouble.
        polled = context.settings.polled_accounts
        if polled and all(unread_for(tx, name) > accounts[name].poll_every + POLL_MAY_LAG for name in polled):
            yield "No call log can be read."
        if (owed_at := pages.undeliverable_since(tx)) and now - owed_at > STUCK_AFTER:
            yield "An alert has reached nobody."


def _lasted(context: Context, since: datetime | None) -> timedelta:
    return context.clock.now() - max(since or context.started_at, context.started_at)
