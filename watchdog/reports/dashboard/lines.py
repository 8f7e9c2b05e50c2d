"""All of somebody's lines, worst first."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.reports.dashboard.access import Access
from watchdog.reports.dashboard.paging import PER_PAGE, Paging
from watchdog.reports.leftovers import leftovers
from watchdog.reports.status import LineStatus, State, line_statuses, states
from watchdog.store import backlog


@dataclass(frozen=True)
class Overview:
    counts: dict[State, int]  # of those that match the search
    rows: list[LineStatus]
    paging: Paging
    leftovers: list[str]  # of lines that have left the config


def overview(tx: Session, access: Access, now: datetime, *, search: str, only: str, page: int) -> Overview:
    found = [line for line in access.lines.values() if not search or _matches(line, search)]
    state = states(tx, access.settings, found, now)
    waiting, rank = backlog.count_open(tx), {each: place for place, each in enumerate(State)}
    listed = [line for line in found if only not in rank or state[line.id] == only]
    listed.sort(key=lambda line: (rank[state[line.id]], -waiting.get(line.id, 0), line.name.casefold()))
    paging, counts = Paging(page, len(listed)), Counter(state.values())
    rows = line_statuses(tx, access.settings, listed[paging.skip :][:PER_PAGE], now)
    left = list(leftovers(tx, access.settings).values()) if access.is_operator else []
    return Overview({each: counts[each] for each in State if counts[each]}, rows, paging, left)


def _matches(line: Line, search: str) -> bool:
    """Every word, in the name or the key; or a number, however it is written."""
    numbers = f"{line.public_number} {line.agent_number}"
    digits = re.sub(r"[\s()+./-]", "", search).lstrip("0")
    if digits and digits in numbers:
        return True
    known = f"{line.name} {line.id} {numbers}".casefold()
    return all(word in known for word in search.casefold().split())
