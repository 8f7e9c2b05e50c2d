"""The runbook as one page that needs nothing beside it."""

from base64 import b64encode
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from hashlib import sha256
from zoneinfo import ZoneInfo

from markupsafe import Markup

from watchdog.core.words import local_time, span
from watchdog.reports.views import render
from watchdog.runbook.content import Runbook
from watchdog.runbook.wording import moment

# Characters of names and steps, up to which each size of print leaves the sheet room to spare.
_PRINT_SIZES = ((900, "roomy"), (1700, "close"), (2800, "tight"))
_CHARACTERS_IN_A_ROW = 30  # what a step or a person costs besides its words


@dataclass(frozen=True)
class Links:
    """Where the buttons lead. Each is a page that asks before it acts."""

    bypass: str
    done_by_hand: str
    restore: str
    backlog: str | None = None
    home: str | None = None


@cache
def stylesheet() -> str:
    """The exact text of a client page's one style element."""
    return render("client/style.css")


def client_page(template: str, **values: object) -> str:
    digest = b64encode(sha256(stylesheet().encode()).digest()).decode()
    return render(f"client/{template}", stylesheet=Markup(stylesheet()), style_digest=digest, **values)


def runbook_view(book: Runbook, links: Links | None = None, *, is_saved: bool = False) -> str:
    """A page that `is_saved` will be read long after it was made, and speaks accordingly."""
    zone = ZoneInfo(book.timezone)
    whole = partial(moment, zone=zone)
    return client_page(
        "runbook.html",
        book=book,
        agency=book.agency,
        links=links,
        is_saved=is_saved,
        print_size=_print_size(book),
        moment=whole,
        when=whole if is_saved else partial(local_time, zone=zone, now=book.made_at),
        delay=lambda seconds: span(timedelta(seconds=seconds)),
    )


def _print_size(book: Runbook) -> str:
    """A page has no script with which to measure itself."""
    rows = [book.name, book.agency.name or "", book.backlog_owner.name if book.backlog_owner else ""]
    rows += [each.person.name for alert in book.alerts for each in alert.people]
    rows += [each.what for each in book.health.troubles]
    rows += [step.text + step.value for way in book.switch.by_hand for step in (*way.off, *way.back)]
    length = sum(len(row) + _CHARACTERS_IN_A_ROW for row in rows)
    return next((name for most, name in _PRINT_SIZES if length <= most), "tiny")
