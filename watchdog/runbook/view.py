"""The runbook as one page that needs nothing beside it."""

import re
from base64 import b64encode
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from zoneinfo import ZoneInfo

from markupsafe import Markup, escape

from watchdog.core.words import local_time
from watchdog.reports.views import render
from watchdog.runbook.content import Runbook
from watchdog.runbook.sheet import has_many_people, lay_out
from watchdog.runbook.wording import length, moment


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
        sheet=lay_out(book),
        has_many_people=has_many_people(book),
        moment=whole,
        unbroken=_numbers_unbroken,
        when=whole if is_saved else partial(local_time, zone=zone, now=book.made_at),
        length=length,
    )


def _numbers_unbroken(text: str) -> Markup:
    return Markup(re.sub(r"[(+]?\d[\d ()-]{5,18}\d", r'<span class="whole">\g<0></span>', str(escape(text))))
