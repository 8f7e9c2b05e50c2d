"""What the commands that need a config share."""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError, did_you_mean

if TYPE_CHECKING:
    from sqlmodel import Session

    from watchdog.config.settings import Line, Settings
    from watchdog.daemon.daemon import Daemon
    from watchdog.store.database import Database

DEFAULT_CONFIG = Path("watchdog.yaml")


def _unless_given_earlier(context: typer.Context, path: Path) -> Path:
    return context.obj if isinstance(context.obj, Path) else path


ConfigOption = Annotated[
    Path,
    typer.Option(
        "--config", envvar="WATCHDOG_CONFIG", callback=_unless_given_earlier, help="The config file."
    ),
]
LineArgument = Annotated[str, typer.Argument(help="The line's key in the config.")]


def settings_from(path: Path) -> "Settings":
    from watchdog.config.load import load_settings

    return load_settings(path)


def line_named(settings: "Settings", name: str) -> "Line":
    if name not in settings.lines:
        raise UserError(f"The config has no line named {name!r}.", fix=did_you_mean(name, settings.lines))
    return settings.lines[name]


@contextmanager
def opened_database(settings: "Settings") -> Iterator["Database"]:
    from watchdog.store.database import Database, failures_explained

    with failures_explained(settings.database), closing(Database(settings.database)) as db:
        yield db


@contextmanager
def reading(settings: "Settings") -> Iterator["Session"]:
    with opened_database(settings) as db, db.read() as tx:
        yield tx


@contextmanager
def opened_daemon(settings: "Settings", *, serving: bool, opened: bool = True) -> Iterator["Daemon"]:
    from watchdog.daemon.daemon import Daemon
    from watchdog.store.database import failures_explained

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("watchdog").setLevel(logging.INFO)  # only ours: libraries log whole URLs at this level
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # a tick that is skipped under load is no news
    with (
        failures_explained(settings.database),
        closing(Daemon(settings, SystemClock(), serving=serving, opened=opened)) as daemon,
    ):
        yield daemon


def stop_on_signal() -> threading.Event:
    """An event that SIGTERM or Ctrl-C sets, so that work in hand is finished first."""
    stopped = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopped.set())
    return stopped


def glancing(stopped: threading.Event) -> Callable[[], bool]:
    """How a command that will end by itself waits between looks at its work."""
    return lambda: not stopped.wait(0.1)
