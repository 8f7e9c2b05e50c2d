"""The API is never open: where the config has no token, one is made and kept with the data."""

import logging
import secrets
from pathlib import Path

from pydantic import SecretStr
from sqlmodel import Session, select

from watchdog.config.settings import Settings
from watchdog.core.errors import UserError
from watchdog.store.api_token import ApiToken, token_file
from watchdog.store.database import Database

log = logging.getLogger(__name__)


def with_api_token(settings: Settings, db: Database) -> Settings:
    if settings.api_token:
        return settings
    return settings.model_copy(update={"api_token": SecretStr(made_token(db))})


def made_token(db: Database) -> str:
    with db.write() as tx:
        return _in_file(tx, token_file(db.file)) if db.file else _in_database(tx)


def _in_database(tx: Session) -> str:
    if not (row := tx.exec(select(ApiToken)).first()):
        tx.add(row := ApiToken(token=secrets.token_urlsafe(32)))
        log.info("The config has no api_token, so one was made. `watchdog db token` shows it.")
    return row.token


def _in_file(tx: Session, file: Path) -> str:
    """A token that came in a backup moves out to the file."""
    if restored := tx.exec(select(ApiToken)).first():
        tx.delete(restored)
    try:
        file.touch(mode=0o600)
        if not (token := file.read_text().strip()):
            file.write_text(f"{(token := restored.token if restored else secrets.token_urlsafe(32))}\n")
            log.info("The config has no api_token, so one is kept in %s.", file)
    except OSError as error:
        raise UserError(f"Could not use {file}.", cause=f"{error.strerror}.", fix="Set api_token.") from None
    return token
