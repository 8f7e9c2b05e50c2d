"""Write the config and the pager's address. No byte that is already on disk is changed."""

import os
from itertools import chain, count
from pathlib import Path

from watchdog.config.load import variables_beside
from watchdog.core.errors import UserError
from watchdog.onboarding.keys import PAGE_VARIABLE


def dotenv_beside(config: Path) -> Path:
    return config.parent / ".env"


def check_is_free(config: Path) -> None:
    """Before any question, so that no answer is given in vain."""
    if os.path.lexists(config):
        raise _exists(config)
    if not (config.parent.is_dir() and os.access(config.parent, os.W_OK | os.X_OK)):
        raise UserError(
            f"Could not write {config}.",
            cause=f"{config.parent.absolute()} is not a folder that you can write to.",
            fix="Make it, or name another place with --config.",
        )


def usual_database(config: Path) -> Path:
    return config.with_name(f"{config.stem}.db")


def unused_database(config: Path) -> Path:
    """One that is there may be another config's, whose incidents and callers this one would take over."""
    numbered = (config.with_name(f"{config.stem}-{number}.db") for number in count(2))
    names = chain([usual_database(config)], numbered)
    return next(each for each in names if each != config and not os.path.lexists(each))


def write_config(config: Path, text: str) -> None:
    """Whole, or not at all."""
    try:
        with open(config, "xb", opener=_private) as file:
            try:
                file.write(text.encode())
                file.flush()
            except BaseException:
                config.unlink()
                raise
    except FileExistsError:
        raise _exists(config) from None
    except OSError as error:
        raise UserError(f"Could not write {config}.", cause=f"{error.strerror}.") from None


def add_page_address(config: Path, url: str) -> None:
    """As one line at the end of the config's .env."""
    dotenv = dotenv_beside(config)
    quoted = url.replace("\\", "\\\\").replace("'", "\\'")
    try:
        with open(dotenv, "a+b", opener=_private) as file:
            file.seek(0)
            unended = file.read()[-1:] not in (b"", b"\n")
            file.write(b"\n" * unended + f"{PAGE_VARIABLE}='{quoted}'\n".encode())
    except OSError as error:
        raise UserError(f"Could not add to {dotenv}.", cause=f"{error.strerror}.") from None
    if variables_beside(config).get(PAGE_VARIABLE) != url:
        raise UserError(
            f"It was added to {dotenv}, but is not read from there.",
            cause=f"{PAGE_VARIABLE} is exported empty, or a quote in that file is not closed.",
            fix="Press Enter, and mend that afterwards.",
        )


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _exists(config: Path) -> UserError:
    return UserError(
        f"{config} already exists, and is never overwritten.",
        fix="Name a new file with --config, or move that one away.",
    )
