"""Store what the fallback learns of a call, without making the caller wait for the database."""

import logging
import sqlite3
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from sqlalchemy.exc import SQLAlchemyError

from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.routing.desk import Hints, Turn, Visit, look_up
from watchdog.store import events

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Scribe:
    """It has threads of its own: when the database is stuck, so are all of the web server's."""

    def __init__(self, context: Context) -> None:
        self._context, self._stopping = context, threading.Event()
        self._writer = ThreadPoolExecutor(1, "fallback-writer")
        self._readers = ThreadPoolExecutor(2, "fallback-reader")

    def keep(self, visit: Visit) -> Future[None] | None:
        if visit.reached is None or not visit.report.form.get("CallSid"):
            return None
        event = visit.report.as_event(
            visit.reached, self._context.clock.now(), visit.line.agent_number if visit.line else None
        )
        return self._writer.submit(self._write, visit.account, event)

    def hints(self, visit: Visit) -> Future[Hints] | None:
        return (
            self._readers.submit(look_up, self._context, visit.line)
            if visit.line and visit.turn in (Turn.ARRIVED, Turn.DIALLED)
            else None
        )

    def close(self) -> None:
        self._stopping.set()
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()

    def _write(self, account: str, event: bytes) -> None:
        """The one retry outside the jobs table, which is in the database that has failed."""
        while True:
            try:
                with self._context.db.write() as tx:
                    events.keep(tx, account, event, now := self._context.clock.now())
                    enqueue(tx, Kind.READ_EVENTS, account, now)
                return
            except (SQLAlchemyError, sqlite3.Error):
                if self._stopping.wait(RETRY_SECONDS):
                    log.error("A call at the fallback could not be stored. It is still in Twilio's log.")
                    self._writer.shutdown(wait=False, cancel_futures=True)
                    return
