"""`watchdog`, on a machine whose clock is wrong by the seconds in a file. The real clock is left alone."""

import sys
from datetime import datetime, timedelta, tzinfo
from importlib import import_module
from pathlib import Path

from watchdog.cli.main import main

READERS_OF_THE_CLOCK = (
    "watchdog.core.clock",
    "watchdog.daemon.ticker",
    "apscheduler.schedulers.base",
    "apscheduler.executors.base",
    "apscheduler.triggers.interval",
)


class WrongClock:
    @staticmethod
    def now(zone: tzinfo | None = None) -> datetime:
        return datetime.now(zone) + timedelta(seconds=float(Path(sys.argv[1]).read_bytes()))


if __name__ == "__main__":
    for name in READERS_OF_THE_CLOCK:
        import_module(name).datetime = WrongClock  # type: ignore[attr-defined]
    main(sys.argv[2:])
