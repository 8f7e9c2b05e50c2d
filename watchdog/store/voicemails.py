"""Our copy of each message left at a fallback, since Twilio's needs a login."""

from datetime import datetime, timedelta

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, Session, SQLModel, col, select

from watchdog.store import links
from watchdog.store.row import Row

PATH, SCOPE = "/voicemail", "voicemail"
_AS_LONG_AS_THE_AUDIO = timedelta(days=3650)


class Voicemail(Row, table=True):
    __tablename__ = "voicemails"
    __table_args__ = (UniqueConstraint("call_id"),)

    call_id: int = Field(foreign_key="calls.id", ondelete="CASCADE")
    token: str = ""


class Audio(SQLModel, table=True):
    __tablename__ = "audio"

    voicemail_id: int = Field(primary_key=True, foreign_key="voicemails.id", ondelete="CASCADE")
    wav: bytes


def of_call(tx: Session, call_id: int) -> Voicemail | None:
    return tx.exec(select(Voicemail).where(Voicemail.call_id == call_id)).first()


def add(tx: Session, call_id: int, now: datetime) -> Voicemail:
    voicemail = Voicemail(call_id=call_id)
    voicemail.insert(tx)
    voicemail.token = links.issue(tx, SCOPE, str(call_id), now + _AS_LONG_AS_THE_AUDIO)
    return voicemail


def wav_of(tx: Session, voicemail_id: int) -> bytes | None:
    audio = tx.get(Audio, voicemail_id)
    return audio.wav if audio else None


def opened_by(tx: Session, token: str, now: datetime) -> Voicemail | None:
    call_id = links.subject_of(tx, SCOPE, token, now)
    return of_call(tx, int(call_id)) if call_id else None


def remove(tx: Session, call_ids: list[int]) -> None:
    for voicemail in tx.exec(select(Voicemail).where(col(Voicemail.call_id).in_(call_ids))).all():
        links.revoke(tx, SCOPE, str(voicemail.call_id))
        tx.delete(voicemail)
