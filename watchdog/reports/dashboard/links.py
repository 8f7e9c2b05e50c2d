"""The links that an operator makes, lists and revokes."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.errors import UserError
from watchdog.core.words import count
from watchdog.outbox.pages import PAGE_SCOPE
from watchdog.reports.dashboard.access import lines_of
from watchdog.store import links
from watchdog.store.links import Kind, Link
from watchdog.store.pages import Page

MOST_NAMED = 3
_BY_HAND = (Kind.OPERATOR, Kind.PERSON, Kind.RUNBOOK)
_ON_THIS_MACHINE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class LinkReport:
    id: int
    kind: str
    subject: str
    opens: str
    made_at: datetime | None
    expires_at: datetime | None
    url: str | None = None  # only when it is made


def make(
    tx: Session, settings: Settings, kind: Kind, subject: str, now: datetime, lasts: timedelta | None
) -> LinkReport:
    if kind is Kind.PERSON and not lines_of(settings, subject):
        raise UserError(
            f"{subject} has no lines, so the link would open nothing.",
            fix="Put them on call for a line, or make them its backlog_owner.",
        )
    link = links.make(tx, kind, subject, now, lasts)
    return replace(_describe(settings, link), url=links.address(_origin(settings), link))


def made_by_hand(tx: Session, settings: Settings, now: datetime) -> list[LinkReport]:
    return [_describe(settings, link) for link in links.in_force(tx, _BY_HAND, now)]


def revoke(tx: Session, settings: Settings, which: str, now: datetime) -> list[int]:
    """By id, by any address below the link, or by person: then also those in their pages and notices."""
    live, person = links.in_force(tx, (*Kind, PAGE_SCOPE), now), settings.person_called(which)
    parts = which.strip().partition("?")[0].split("/")
    ended = [link for link in live if link.scope in _BY_HAND and str(link.id) == which] or [
        link for link in live if link.token in parts or _holder(tx, settings, link) == person
    ]
    if not ended:
        raise UserError(
            "No such link is in force, so nothing was revoked.", fix="See `watchdog link --list`."
        )
    for link in ended:
        link.end()
    return [link.id for link in ended]


def _holder(tx: Session, settings: Settings, link: Link) -> str | None:
    if link.scope == PAGE_SCOPE:
        return page.person if (page := tx.get(Page, int(link.subject))) else None
    if link.scope == Kind.NOTICE:
        return links.notice_parts(link.subject)[0]
    if link.scope == Kind.OPERATOR:
        return settings.person_called(link.subject)
    return link.subject if link.scope == Kind.PERSON else None


def _describe(settings: Settings, link: Link) -> LinkReport:
    expires_at = None if link.expires_at == links.NEVER else link.expires_at
    return LinkReport(link.id, link.scope, link.subject, _opens(settings, link), link.made_at, expires_at)


def _opens(settings: Settings, link: Link) -> str:
    if link.scope == Kind.OPERATOR:
        return "every line"
    if link.scope == Kind.RUNBOOK:
        return f"the runbook of {link.subject}" if link.subject in settings.lines else "nothing"
    theirs = list(lines_of(settings, link.subject))
    return count(len(theirs), "line") if len(theirs) > MOST_NAMED else ", ".join(theirs) or "nothing"


def _origin(settings: Settings) -> str:
    host, port = settings.listen
    host = _ON_THIS_MACHINE.get(host, host)
    return settings.public_url or f"http://{f'[{host}]' if ':' in host else host}:{port}"
