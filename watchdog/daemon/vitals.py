"""Whether the watchdog itself works: scheduling, polling and delivery must each make progress."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.core.words import span
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import LOCAL, POLICIES, Kind
from watchdog.reports.status import POLL_MAY_LAG
from watchdog.store import jobs, pages, polls

STUCK_AFTER = timedelta(minutes=5)
_DUTIES = {
    **{kind: "Scheduling" for kind, policy in POLICIES.items() if policy.pool is LOCAL},
    Kind.POLL: "Polling",
    Kind.SEND_PAGE: "Delivery",
}


def stalls(context: Context) -> list[str]:
    """Empty while all is well. Anybody may read these, so they name nothing from the config."""
    return list(dict.fromkeys(_stalls(context)))


def _stalls(context: Context) -> Iterator[str]:
    now, accounts = context.clock.now(), context.settings.accounts

    def lasted(since: datetime | None) -> timedelta:
        return now - max(since or context.started_at, context.started_at)

    def unread_for(tx: Session, account: str) -> timedelta:
        """Our own downtime is no failure to read, but a failure outlasts a restart."""
        since = polls.synced_at(tx, account) or polls.watching_since(tx, account)
        return now - since if since and polls.is_failing(tx, account) else lasted(since)

    with context.db.read() as tx:
        for kind, since in jobs.waiting_since(tx, now).items():
            if kind in _DUTIES and lasted(since) > STUCK_AFTER:
                yield f"{_DUTIES[Kind(kind)]} has been stuck for over {span(STUCK_AFTER)}."
        # One log that cannot be read is an incident, which we page for ourselves. All of them is our trouble.
        polled = context.settings.polled_accounts
        if polled and all(unread_for(tx, name) > accounts[name].poll_every + POLL_MAY_LAG for name in polled):
            yield "No call log can be read."
        if (owed_at := pages.undeliverable_since(tx)) and now - owed_at > STUCK_AFTER:
            yield "An alert has reached nobody."
