"""The running watchdog: for good, for one round, or for one probe."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from watchdog.config.settings import PAGES_NOBODY, Line, Settings
from watchdog.core.clock import Clock
from watchdog.core.errors import UserError
from watchdog.core.probe import Purpose, Verdict
from watchdog.daemon.handlers import HANDLERS, ask_for_first_jobs
from watchdog.intake import polling
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import key
from watchdog.jobs.runner import Runner
from watchdog.probe.start import start_probe
from watchdog.probe.target import number_to_dial
from watchdog.store import bypasses, jobs, probes
from watchdog.store.database import Database
from watchdog.store.probes import Probe
from watchdog.vendors.accounts import Vendors

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
STALLED_AFTER = timedelta(seconds=30)
LONGEST_ROUND = timedelta(minutes=10)
STALE_PROBE = timedelta(minutes=2)
# How many retries one round stays for, before it leaves a job to the next round.
_RETRIES: dict[str, int] = {
    Kind.SEND_PAGE: 3,
    Kind.SEND_NOTICE: 3,
    Kind.POLL: 2,
    Kind.BACKFILL: 2,
    Kind.FETCH_CALL: 2,
    Kind.FETCH_OLD_CALL: 2,
}

# Lets time pass, and returns whether to go on. On the real clock it sleeps; on a stepped one it jumps.
Wait = Callable[[], bool]


class Daemon:
    def __init__(self, settings: Settings, clock: Clock, *, serving: bool) -> None:
        db = Database(settings.database)
        self.context = Context(settings, db, clock, Vendors(settings), clock.now(), serving)
        self.runner = Runner(self.context, HANDLERS)

    def close(self) -> None:
        self.context.vendors.close()
        self.context.db.close()

    @property
    def is_healthy(self) -> bool:
        dispatched_at = self.runner.dispatched_at
        return dispatched_at is not None and self.context.clock.now() - dispatched_at < STALLED_AFTER

    @contextmanager
    def watching(self) -> Iterator[None]:
        _warn_of_gaps(self.context.settings)
        with self.context.db.write() as tx:
            ask_for_first_jobs(tx, self.context)
        with self._running(only=None):
            yield

    def watch_once(self, wait: Wait) -> None:
        """Do what is due now, and stay for the probes and pages that follow from it."""
        with self.watching():
            while not self._round_is_over() and wait():
                pass

    def probe_now(self, line: Line, wait: Wait) -> Verdict | None:
        """One probe, with only the work that goes with it. Adopts one that is under way. None if stopped."""
        context = self.context
        if why_not := context.settings.why_not_probed(line):
            raise UserError(f"{line.id} cannot be probed.", cause=why_not, fix="See docs/probes.md.")
        with context.db.write() as tx:
            if bypasses.open_on(tx, line.id) and not number_to_dial(tx, line, context.clock.now()):
                cause = "It is bypassed, so no call reaches its agent."
                raise UserError(
                    f"{line.id} cannot be probed.", cause=cause, fix="`watchdog restore` probes it."
                )
            for account in line.accounts:
                polling.begin(tx, account, context.clock.now())
            probe = start_probe(tx, context, line, Purpose.MANUAL)
            # Those that a stopped daemon left in flight would otherwise keep this one waiting for ever.
            steps = [key(Kind.STEP_PROBE, each) for each in (probe.id, *probes.in_flight(tx, probe.crowd))]
        with self._running(only=[*steps, Kind.POLL, Kind.FETCH_CALL, Kind.READ_EVENTS, Kind.SEND_PAGE]):
            current: Probe | None = probe
            while current and not current.done_at:
                if not wait():
                    return None
                with context.db.read() as tx:
                    current = tx.get(Probe, probe.id)
            self.runner.settle()  # for the pages of an incident that it opened or closed
        if current and current.verdict and current.verdict.observation.at >= context.started_at - STALE_PROBE:
            return current.verdict
        return self.probe_now(line, wait)  # the adopted one was dropped, or is old news

    @contextmanager
    def _running(self, only: Collection[str] | None) -> Iterator[None]:
        self.runner = Runner(self.context, HANDLERS, only)
        ticker = BackgroundScheduler(timezone=UTC)
        ticker.add_job(self.runner.wake, "interval", seconds=TICK_SECONDS, misfire_grace_time=None)
        self.runner.start()
        ticker.start()
        try:
            yield
        finally:
            self.runner.stop()  # first, so that the ticks renew the leases of jobs that are finishing
            ticker.shutdown()

    def _round_is_over(self) -> bool:
        if self.context.clock.now() - self.context.started_at > LONGEST_ROUND:
            return True
        with self.context.db.read() as tx:
            return not jobs.any_under_way(tx, self.context.clock.now(), [Kind.STEP_PROBE], _RETRIES)


def _warn_of_gaps(settings: Settings) -> None:
    lines = settings.lines.values()
    if settings.pages_nobody:
        log.warning(PAGES_NOBODY)
    if unowned := [line.id for line in lines if line.accounts and not line.backlog_owner]:
        log.warning(
            "Nobody is told of callers to ring back on %s: set backlog_owner.", ", ".join(unowned[:5])
        )
    if any(step.call for steps in settings.on_call.values() for step in steps):
        log.warning("People under `call:` are written to at their notify addresses, but not yet rung.")
