"""The running watchdog: for good, for one round, or for one probe."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy.exc import DBAPIError

from watchdog.config.settings import PAGES_NOBODY, Line, Settings
from watchdog.core.clock import MachineClock
from watchdog.core.errors import UserError
from watchdog.core.probe import Purpose, Verdict
from watchdog.core.steady_clock import SteadyClock
from watchdog.core.words import count
from watchdog.daemon.api_token import with_api_token
from watchdog.daemon.database_watch import DatabaseWatch
from watchdog.daemon.downtime import begin_run, mark_seen
from watchdog.daemon.handlers import HANDLERS, ask_for_first_jobs
from watchdog.daemon.ticker import Ticker
from watchdog.incidents.reach import gaps_in_reach
from watchdog.intake import polling
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import key
from watchdog.jobs.runner import Runner
from watchdog.outbox.storms import LULL
from watchdog.probe.start import start_probe
from watchdog.probe.target import number_to_dial
from watchdog.store import bypasses, jobs, probes
from watchdog.store.database import Database
from watchdog.store.probes import Probe
from watchdog.store.runs import Run
from watchdog.vendors.accounts import Vendors

log = logging.getLogger(__name__)

TICK_SECONDS, PULSE_SECONDS = 0.5, 15
A_GAP_SECONDS = 300  # without a pulse, in real time: a stepped clock leaps over pulses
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
_WITH_A_PROBE = (
    Kind.POLL,
    Kind.FETCH_CALL,
    Kind.READ_EVENTS,
    Kind.HEAR_PROBE,
    Kind.DELETE_RECORDING,
    Kind.ESCALATE,
    Kind.SEND_PAGE,
)

# Lets time pass, and returns whether to go on. On the real clock it sleeps; on a stepped one it jumps.
Wait = Callable[[], bool]


class Daemon:
    def __init__(
        self, settings: Settings, machine: MachineClock, *, serving: bool, opened: bool = True
    ) -> None:
        """Unless `opened`, the database is not touched until `open`."""
        self.clock = clock = SteadyClock(machine)
        db = Database(settings.database, opened=False)
        self.database = DatabaseWatch(db, clock)
        self._outdated: Vendors | None = None
        self.context = Context(
            settings, db, clock, Vendors(settings), clock.now(), serving, self.database.ailment
        )
        self.runner, self.ticker = Runner(self.context, HANDLERS), Ticker()
        if opened:
            self.open()

    def open(self) -> None:
        self.database.open()
        if self.context.serving:
            self.context.settings = with_api_token(self.context.settings, self.context.db)

    def close(self) -> None:
        for vendors in filter(None, (self.context.vendors, self._outdated)):
            vendors.close()
        self.database.close()
        self.context.db.close()

    @property
    def is_dispatching(self) -> bool:
        dispatched_at = self.runner.dispatched_at
        return dispatched_at is not None and self.context.clock.now() - dispatched_at < STALLED_AFTER

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.context.started_at = self.clock.now()
        with self.context.db.write() as tx:
            self._run_id = begin_run(tx, self.context)
            ask_for_first_jobs(tx, self.context, self.context.settings.lines.values())
        _warn_of_gaps(self.context.settings)
        self._pulsed_at = time.monotonic()
        with self.running(only=None):
            self.ticker.every(PULSE_SECONDS, self._pulse)
            yield
            self._pulse(stopping=True)

    def reconfigure(self, settings: Settings) -> None:
        """Jobs that are running finish on the old config."""
        context, old = self.context, self.context.settings
        for fixed in ("database", "listen"):
            if getattr(settings, fixed) != getattr(old, fixed):
                raise UserError(f"`{fixed}` has changed, which needs a restart.")
        settings = with_api_token(settings, context.db)
        vendors = context.vendors if settings.accounts == old.accounts else Vendors(settings)
        same_world = (settings.accounts, settings.public_url) == (old.accounts, old.public_url)
        changed = [
            line for key, line in settings.lines.items() if not same_world or line != old.lines.get(key)
        ]
        before = vars(context).copy()
        try:
            with context.db.write() as tx:
                vars(context).update(settings=settings, vendors=vendors)  # both at once
                ask_for_first_jobs(tx, context, changed)
        except DBAPIError:
            vars(context).update(before)  # or the next try would find nothing changed
            raise
        if vendors is not before["vendors"]:
            if self._outdated:
                self._outdated.close()
            self._outdated = before["vendors"]
        log.info("The changed config is in use, with %s.", count(len(settings.lines), "line"))
        _warn_of_gaps(settings)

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
        with self.running(only=[*steps, *_WITH_A_PROBE]):
            current: Probe | None = probe
            while current and not current.done_at:
                if not wait():
                    return None
                with context.db.read() as tx:
                    current = tx.get(Probe, probe.id)
            self.runner.settle()  # for the pages of an incident that it opened or closed
        verdict = current.verdict if current and current.is_thorough else None
        if verdict and verdict.observation.at >= context.started_at - STALE_PROBE:
            return verdict
        return self.probe_now(line, wait)  # the adopted one was dropped, tested less, or is old news

    def _pulse(self, *, stopping: bool = False) -> None:
        if not self.is_dispatching:
            return
        with suppress(DBAPIError):  # the lookout reports that
            if time.monotonic() - self._pulsed_at > A_GAP_SECONDS:  # which must not count as watched
                with self.context.db.write() as tx:
                    run = Run(began_at=(now := self.clock.now()), seen_at=now, is_daemon=self.context.serving)
                    run.insert(tx)
                self._run_id = run.id
            mark_seen(self.context, self._run_id, stopping=stopping)
            self._pulsed_at = time.monotonic()

    @contextmanager
    def running(self, only: Collection[str] | None) -> Iterator[None]:
        """With `only`, just the jobs of those kinds or keys."""
        self.runner, ticker = Runner(self.context, HANDLERS, only), Ticker()
        ticker.every(TICK_SECONDS, self.runner.wake)
        self.runner.start()
        ticker.start()
        self.ticker = ticker
        try:
            yield
        finally:
            self.runner.stop()  # first, so that the ticks renew the leases of jobs that are finishing
            ticker.shutdown()

    def round_is_over(self) -> bool:
        if self.context.clock.now() - self.context.started_at > LONGEST_ROUND:
            return True
        with self.context.db.read() as tx:
            now = self.context.clock.now()
            sums_up_soon = jobs.any_of(tx, Kind.SEND_PAGE, first_due_by=now + LULL)
            return not (sums_up_soon or jobs.any_under_way(tx, now, [Kind.STEP_PROBE], _RETRIES))


def _warn_of_gaps(settings: Settings) -> None:
    lines = settings.lines.values()
    if settings.pages_nobody:
        log.warning(PAGES_NOBODY)
    if unowned := [line.id for line in lines if line.accounts and not line.backlog_owner]:
        log.warning(
            "Nobody is told of callers to ring back on %s: set backlog_owner.", ", ".join(unowned[:5])
        )
    for gap in list(dict.fromkeys(gap for line in lines for gap in gaps_in_reach(settings, line)))[:5]:
        log.warning(gap)
