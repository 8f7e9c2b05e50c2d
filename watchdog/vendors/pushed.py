"""What a pushed event can tell, whoever sent it."""

from dataclasses import dataclass
from datetime import datetime

from watchdog.core.call import Call
from watchdog.core.error_log import Mishap


@dataclass(frozen=True)
class Reported:
    mishap: Mishap
    key: str | None = None  # the sender's id for it, if it has one


@dataclass(frozen=True)
class Pushed:
    line: str | None = None
    workflow: tuple[str, ...] = ()  # its id and name, which may say whose it is
    at: datetime | None = None
    call_id: str | None = None
    errors: tuple[Reported, ...] = ()
    worked: tuple[str, ...] = ()  # steps
    call: Call | None = None
