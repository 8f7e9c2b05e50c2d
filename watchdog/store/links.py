"""Signed links. Each opens one kind of thing, for one subject, until it expires or is revoked."""

import secrets
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from itsdangerous import Signer
from sqlalchemy import Index, delete
from sqlmodel import Session, col, select

from watchdog.store.row import Row

DASHBOARD = "dashboard"
IN_A_MESSAGE_LASTS = timedelta(days=7)
NEVER, _LONG_AGO = datetime(9000, 1, 1, tzinfo=UTC), datetime(1970, 1, 1, tzinfo=UTC)


class Kind(StrEnum):
    """The scopes that open the dashboard, each with what its subject is."""

    OPERATOR = "operator"  # the name for timelines
    PERSON = "person"  # their key
    RUNBOOK = "runbook"  # the line
    NOTICE = "notice"  # the backlog owner and the line, as `notice_subject` writes them


class Link(Row, table=True):
    __tablename__ = "links"
    __table_args__ = (Index("ix_links_subject", "scope", "subject"),)

    scope: str
    subject: str
    key: str  # its own, so that a later link with the same id honours none of this one's tokens
    expires_at: datetime
    made_at: datetime | None = None  # of those that open the dashboard

    @property
    def token(self) -> str:
        return Signer(self.key, salt=self.scope).sign(str(self.id)).decode()

    def seal(self, text: str) -> str:
        """Proof that a page which this link opened said so. The link's holder cannot work it out."""
        return Signer(self.key, salt="seal").get_signature(text).decode()

    def end(self) -> None:
        """The row stays, so that an id which somebody has noted never comes to mean another link."""
        self.expires_at = _LONG_AGO


def issue(tx: Session, scope: str, subject: str, expires_at: datetime) -> str:
    return _add(tx, scope, subject, expires_at).token


def make(tx: Session, kind: Kind, subject: str, now: datetime, lasts: timedelta | None = None) -> Link:
    return _add(tx, kind, subject, now + lasts if lasts and lasts < NEVER - now else NEVER, now)


def address(origin: str, link: Link) -> str:
    return f"{origin}/{DASHBOARD}/{link.token}"


def notice_subject(person: str, line: str) -> str:
    return f"{person}\n{line}"


def notice_parts(subject: str) -> tuple[str, str]:
    person, _, line = subject.partition("\n")
    return person, line


def _add(tx: Session, scope: str, subject: str, expires_at: datetime, now: datetime | None = None) -> Link:
    link = Link(scope=scope, subject=subject, key=secrets.token_hex(32), expires_at=expires_at, made_at=now)
    link.insert(tx)
    return link


def opened(tx: Session, token: str, now: datetime) -> Link | None:
    """None if the token is forged, expired or revoked."""
    number = token.partition(".")[0]
    link = tx.get(Link, int(number)) if number.isdecimal() and len(number) < 10 else None
    is_good = link and link.expires_at > now and secrets.compare_digest(link.token.encode(), token.encode())
    return link if is_good else None


def subject_of(tx: Session, scope: str, token: str, now: datetime) -> str | None:
    """What the token opens, or None if it is no good or is meant for something else."""
    link = opened(tx, token, now)
    return link.subject if link and link.scope == scope else None


def in_force(tx: Session, scopes: Collection[str], now: datetime) -> Sequence[Link]:
    query = select(Link).where(col(Link.scope).in_(scopes), Link.expires_at > now)
    return tx.exec(query.order_by(col(Link.id))).all()


def revoke(tx: Session, scope: str, subject: str) -> None:
    tx.exec(delete(Link).where(col(Link.scope) == scope, col(Link.subject) == subject))
