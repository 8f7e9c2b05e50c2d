"""Signed links. Each opens one kind of thing, for one subject, until it expires or is revoked."""

import secrets
from datetime import datetime

from itsdangerous import Signer
from sqlalchemy import Index, delete
from sqlmodel import Session, col

from watchdog.store.row import Row


class Link(Row, table=True):
    __tablename__ = "links"
    __table_args__ = (Index("ix_links_subject", "scope", "subject"),)

    scope: str
    subject: str
    key: str  # its own, so that a later link with the same id honours none of this one's tokens
    expires_at: datetime


def issue(tx: Session, scope: str, subject: str, expires_at: datetime) -> str:
    link = Link(scope=scope, subject=subject, key=secrets.token_hex(32), expires_at=expires_at)
    link.insert(tx)
    return Signer(link.key, salt=scope).sign(str(link.id)).decode()


def subject_of(tx: Session, scope: str, token: str, now: datetime) -> str | None:
    """What the token opens, or None if it is forged, expired, revoked or meant for something else."""
    number = token.partition(".")[0]
    link = tx.get(Link, int(number)) if number.isdecimal() and len(number) < 18 else None
    if link is None or link.scope != scope or link.expires_at <= now:
        return None
    return link.subject if Signer(link.key, salt=scope).validate(token) else None


def revoke(tx: Session, scope: str, subject: str) -> None:
    tx.exec(delete(Link).where(col(Link.scope) == scope, col(Link.subject) == subject))
