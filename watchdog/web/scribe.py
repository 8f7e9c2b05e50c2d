"""Use the database for a live call, without making the caller wait for it."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from sqlalchemy.exc import OperationalError
from sqlmodel import Session

from watchdog.store.ailments import ailment_in
from watchdog.store.database import Database

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
Result = TypeVar("Result")


class Scribe:
    """It has threads of its own: when the database is stuck, so are all of the web server's."""

    def __init__(self, db: Database) -> None:
        self._db, self._stopping = db, threading.Event()
        self._writer = ThreadPoolExecutor(1, "live-writer")
        self._readers = ThreadPoolExecutor(2, "live-reader")

    async def write(self, work: Callable[[Session], None], seconds: float) -> None:
        await _if_in_time(self._writer.submit(self._write, work), seconds)

    async def read(self, work: Callable[[], Result], seconds: float) -> Result | None:
        return await _if_in_time(self._readers.submit(work), seconds)

    def close(self) -> None:
        self._stopping.set()
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()

    def _write(self, work: Callable[[Session], None]) -> None:
        """The one retry outside the jobs table, which is in the database that has failed."""
        while True:
            try:
                with self._db.write() as tx:
                    work(tx)
                return
            except Exception as error:
                if not (isinstance(error, OperationalError) or ailment_in(getattr(error, "orig", None))):
                    log.exception("News of a live call could not be stored.")
                    return
                if self._stopping.wait(RETRY_SECONDS):
                    log.error("News of a live call could not be stored. It is still in the vendor's log.")
                    self._writer.shutdown(wait=False, cancel_futures=True)
                    return


async def _if_in_time(work: Future[Result], seconds: float) -> Result | None:
    """Work that is late goes on without us."""
    waiting = asyncio.wrap_future(work)
    waiting.add_done_callback(lambda done: done.cancelled() or done.exception())  # or asyncio logs it as lost
    await asyncio.wait([waiting], timeout=seconds)
    return waiting.result() if waiting.done() and not (waiting.cancelled() or waiting.exception()) else None
