"""Stage the agency in a folder that goes away with it."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from watchdog.demo.keep import month
from watchdog.demo.keep.agency import Agency
from watchdog.demo.simulation import Simulation


@contextmanager
def staged(stopped: threading.Event | None = None) -> Iterator[Agency]:
    with (
        tempfile.TemporaryDirectory(prefix="watchdog-demo-") as folder,
        Simulation(Path(folder), month.BEGINNING, stopped) as world,
    ):
        agency = Agency(world)
        month.live_through(agency)
        yield agency
