"""What a page's link opens: the incident, what to do about it, and a button to take it on."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.incident import FELT_BY_CALLERS
from watchdog.core.words import local_time
from watchdog.incidents.acknowledge import up_for_taking
from watchdog.reports.incidents import describe
from watchdog.reports.views import render
from watchdog.store import backlog
from watchdog.store.incidents import Incident


def page_view(tx: Session, settings: Settings, person: str, about: Sequence[Incident], now: datetime) -> str:
    line, waiting = settings.lines[about[0].line], backlog.count_open(tx)
    return render(
        "page.html",
        settings=settings,
        person=person,
        line=line,
        first=describe(tx, about[0]),
        about=about,
        to_take=up_for_taking(about, person),
        has_a_switch=about[0].concern in FELT_BY_CALLERS,
        to_ring_back=sum(waiting.get(key, 0) for key in {each.line for each in about}),
        when=partial(local_time, zone=line.timezone, now=now),
    )
