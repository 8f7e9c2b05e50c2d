"""All of somebody's lines, worst first."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.reports.dashboard.access import Access
from watchdog.reports.dashboard.paging import PER_PAGE, Paging
from watchdog.reports.status import LineStatus, State, line_statuses, states
from watchdog.store import backlog


@dataclass(frozen=True)
class Overview:
    counts: dict[State, int]  # of those that match the search
    rows: list[LineStatus]
    paging: Paging


def overview(tx: Session, access: Access, now: datetime, *, search: str, only: str, page: int) -> Overview:
    found = [line for line in access.lines.values() if not search or _matches(line, search)]
    state = states(tx, access.settings, found, now)
    waiting, rank = backlog.count_open(tx), {each: place for place, each in enumerate(State)}
    listed = [line for line in found if only not in rank or state[line.id] == only]
    listed.sort(key=lambda line: (rank[state[line.id]], -waiting.get(line.id, 0), line.name.casefold()))
    paging, counts = Paging(page, len(listed)), Counter(state.values())
    rows = line_statuses(tx, access.settings, listed[paging.skip :][:PER_PAGE], now)
    return Overview({each: counts[each] for each in State if counts[each]}, rows, paging)


def _matches(line: Line, search: str) -> bool:
    """Every word, in the name or the key; or a number, however it is written."""
    numbers = f"{line.public_number} {line.agent_number}"
    if re.fullmatch(r"[\d\s()+./-]+", search) and re.sub(r"\D", "", search).lstrip("0") in numbers:
        return bool(re.search("[1-9]", search))
    known = f"{line.name} {line.id} {numbers}".casefold()
    return all(word in known for word in search.casefold().split())
