"""The backlog, with as much of each caller as the link may show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.capture.listing import Listed, describe
from watchdog.capture.notice_wording import HEADLINES
from watchdog.config.settings import Line, Notices
from watchdog.reports.dashboard.access import Access
from watchdog.reports.dashboard.paging import PER_PAGE, Paging
from watchdog.store import backlog
from watchdog.store.backlog import Entry

DONE_SHOWN, DONE_SHOWN_FOR = 10, timedelta(days=1)


@dataclass(frozen=True)
class Callers:
    waiting: list[Listed]
    done: list[Listed]
    withheld: int  # waiting on lines whose callers this link may only count
    paging: Paging


def callers(tx: Session, access: Access, only: Line | None, page: int, now: datetime) -> Callers:
    counts, asked = waiting_by_line(tx, access), [only.id] if only else list(access.lines)
    hidden = {key for key in asked if access.told_of(key) is Notices.COUNT}
    lines = None if access.is_operator and not only else [key for key in asked if key not in hidden]
    paging = Paging(page, sum(counts.get(key, 0) for key in (counts if lines is None else lines)))
    return Callers(
        waiting=_shown(tx, access, backlog.waiting(tx, lines, skip=paging.skip, limit=PER_PAGE)),
        done=_shown(tx, access, backlog.last_closed(tx, lines, now - DONE_SHOWN_FOR, DONE_SHOWN)),
        withheld=sum(counts.get(key, 0) for key in hidden),
        paging=paging,
    )


def waiting_by_line(tx: Session, access: Access) -> dict[str, int]:
    return {key: amount for key, amount in backlog.count_open(tx).items() if access.covers(key)}


def _shown(tx: Session, access: Access, entries: Sequence[Entry]) -> list[Listed]:
    return [
        each if access.told_of(each.line) is Notices.EVERYTHING else _contact_only(each)
        for each in describe(tx, access.settings, entries)
    ]


def _contact_only(entry: Listed) -> Listed:
    calls = [replace(call, reason=None, what_happened="") for call in entry.calls]
    happened = f"{HEADLINES[entry.why].capitalize()}."
    return replace(entry, reason=None, note=None, what_happened=happened, calls=calls)
