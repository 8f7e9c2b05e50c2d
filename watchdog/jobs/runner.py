"""The one runner: claims due jobs, runs them on bounded pools, and retries or parks those that fail."""

import logging
import secrets
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import datetime, timedelta

from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from watchdog.core.errors import OutsideError
from watchdog.jobs.context import Context, Handler
from watchdog.jobs.kinds import POLICIES, POOLS, Kind
from watchdog.store import jobs
from watchdog.store.jobs import Job

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=15)  # how long a killed runner's jobs wait for another
RENEW_EVERY = timedelta(seconds=2)
Result = datetime | Exception | None


class Runner:
    def __init__(
        self, context: Context, handlers: Mapping[Kind, Handler], only: Collection[str] | None = None
    ) -> None:
        """With `only`, take just the jobs of those kinds or keys."""
        self.dispatched_at: datetime | None = None
        self._context, self._handlers, self._only = context, handlers, only
        self._name = secrets.token_hex(8)
        self._executors = {name: ThreadPoolExecutor(pool.threads, name) for name, pool in POOLS.items()}
        self._running: dict[int, Job] = {}
        self._results: dict[int, Result] = {}
        self._unfinished, self._counting = Counter[str](), threading.Lock()
        self._renewed_at: datetime | None = None
        self._stopping = False
        self._woken = threading.Event()
        self._dispatched = threading.Condition()
        self._thread = threading.Thread(target=self._dispatch_when_woken, name="dispatch", daemon=True)

    def start(self) -> None:
        self._context.db.on_new_job = self.wake
        self._thread.start()
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    def settle(self) -> None:
        """Return once nothing is running and nothing more can start at this moment."""
        with self._dispatched:
            self._dispatch()
            self._dispatched.wait_for(lambda: not self._running)

    def stop(self) -> None:
        """Start nothing more, and let what is running finish."""
        with self._dispatched:
            self._stopping = True
        for executor in self._executors.values():
            executor.shutdown()
        self.wake()
        self._thread.join()

    def _dispatch_when_woken(self) -> None:
        last_round = False
        while not last_round:
            self._woken.wait()
            self._woken.clear()
            with self._dispatched:
                last_round = self._stopping and len(self._results) == len(self._running)
                try:
                    self._dispatch()
                except DBAPIError as error:
                    log.error("The database refused a write, and will be tried again: %s", error.orig)
                except Exception:
                    log.exception("Jobs could not be dispatched, and will be tried again.")

    def _dispatch(self) -> None:
        """Record what has finished and claim what is due, in one transaction."""
        results = self._results.copy()
        still_running = [job for job in self._running.values() if job.id not in results]
        with self._context.db.write() as tx:
            now = self._context.clock.now()
            for job in jobs.by_id(tx, results):
                if job.leased_by == self._name:  # unless we stalled past the lease, and another took it over
                    _record(tx, job, results[job.id], now)
            tx.flush()
            if self._renewed_at is None or abs(now - self._renewed_at) >= RENEW_EVERY:
                jobs.renew_leases(tx, self._name, now, now + LEASE)
                self._renewed_at = now
            claimed = [] if self._stopping else list(self._claim(tx, still_running, now))
        for job_id in results:
            del self._running[job_id], self._results[job_id]
        with self._counting:
            self._unfinished.update(job.pool for job in claimed)
        for job in claimed:
            self._running[job.id] = job
            self._executors[job.pool].submit(self._run, job)
        self.dispatched_at = now
        self._dispatched.notify_all()

    def _claim(self, tx: Session, running: list[Job], now: datetime) -> Iterator[Job]:
        peers = {name: Counter(job.peer for job in running if job.pool == name) for name in POOLS}
        free = (name for name, pool in POOLS.items() if peers[name].total() < pool.threads)
        for name in jobs.pools_with_work(tx, now, free):
            pool, taken, more = POOLS[name], peers[name], True
            while more and (room := pool.threads * pool.batch - taken.total()):
                busy = [peer for peer, count in taken.items() if count >= pool.per_peer]
                limit = min(room, max(pool.per_peer, 4))
                due = jobs.claimable(tx, now, name, limit=limit, busy=busy, only=self._only)
                more = len(due) == limit
                for job in due:
                    if taken[job.peer] < pool.per_peer:
                        job.due_at, job.leased_until, job.leased_by = None, now + LEASE, self._name
                        job.claimed_at = now
                        taken[job.peer] += 1
                        yield job

    def _run(self, job: Job) -> None:
        result: Result
        try:
            result = self._handlers[Kind(job.kind)](copy(self._context), job.subject)
        except Exception as error:
            result = error
            if str(error) != job.error:  # once, not at every attempt
                log.warning("%s failed: %s", job.key, error, exc_info=not isinstance(error, OutsideError))
        with self._counting:
            self._results[job.id] = result
            self._unfinished[job.pool] -= 1
            if self._unfinished[job.pool] < POOLS[job.pool].threads:  # else a later one of its batch will
                self.wake()


def _record(tx: Session, job: Job, result: Result, now: datetime) -> None:
    job.leased_until = job.leased_by = None
    if isinstance(result, Exception):
        _back_off(tx, job, result, now)
        return
    job.attempts, job.failing_since, job.error = 0, None, None
    job.due_at = min(filter(None, (job.due_at, result)), default=None)
    if job.due_at is None:
        tx.delete(job)


def _back_off(tx: Session, job: Job, error: Exception, now: datetime) -> None:
    policy = POLICIES[Kind(job.kind)]
    job.attempts, job.failing_since, job.error = job.attempts + 1, job.failing_since or now, str(error)
    lasting = isinstance(error, OutsideError) and not error.temporary
    if isinstance(error, OutsideError) and error.pause and job.peer:
        jobs.rest_peer(tx, job.peer, now + error.pause)
    if policy.park_after and (lasting or now - job.failing_since >= policy.park_after):
        job.due_at, job.parked_at = None, now
        log.error("%s is parked until the next start: %s", job.key, error)
    else:
        job.due_at = now + (policy.longest_wait if lasting else policy.wait_after(job.attempts))
