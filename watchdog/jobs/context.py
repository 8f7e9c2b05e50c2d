"""What a job's handler is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.clock import Clock
from watchdog.store.ailments import Ailment
from watchdog.store.database import Database
from watchdog.vendors.accounts import Vendors


@dataclass
class Context:
    """The daemon's follows the config. Each job gets a copy, which holds still while it runs."""

    settings: Settings
    db: Database
    clock: Clock
    vendors: Vendors
    started_at: datetime
    serving: bool  # a daemon with its HTTP server up, rather than a command that will soon exit
    ailment: Callable[[], Ailment | None] = lambda: None  # what is wrong with the database
    receipts: dict[str, Callable[[Session], None]] = field(default_factory=dict)  # see receipts.py


# Takes the job's subject, and returns when to run again, if ever. It may be run twice for one request,
# and never retries by itself: it raises.
Handler = Callable[[Context, str], datetime | None]


def per_line(handle: Callable[[Context, Line], datetime | None]) -> Handler:
    """A handler whose subject is a line. The job ends when the line leaves the config."""

    @wraps(handle)
    def handler(context: Context, subject: str) -> datetime | None:
        line = context.settings.lines.get(subject)
        return handle(context, line) if line else None

    return handler
