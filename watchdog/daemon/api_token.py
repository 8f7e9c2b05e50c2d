"""The API is never open: where the config has no token, one is made and kept beside the database."""

import logging
import secrets

from pydantic import SecretStr

from watchdog.config.settings import Settings
from watchdog.core.errors import UserError

log = logging.getLogger(__name__)


def with_api_token(settings: Settings) -> Settings:
    if settings.api_token:
        return settings
    file = settings.database.with_suffix(".token")
    try:
        file.touch(mode=0o600)
        if not (token := file.read_text().strip()):
            file.write_text(f"{(token := secrets.token_urlsafe(32))}\n")
            log.info("The config has no api_token, so one was made in %s.", file)
    except OSError as error:
        raise UserError(f"Could not use {file}.", cause=f"{error.strerror}.", fix="Set api_token.") from None
    return settings.model_copy(update={"api_token": SecretStr(token)})
