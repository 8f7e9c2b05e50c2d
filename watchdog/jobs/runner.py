"""The one runner: claims due jobs, runs them on bounded pools, and retries or parks those that fail."""

import logging
import secrets
import threading
from collections import Counter
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import datetime, timedelta

from sqlalchemy.exc import DBAPIError, OperationalError
from sqlmodel import Session

from watchdog.core.errors import OutsideError
from watchdog.jobs import receipts
from watchdog.jobs.context import Context, Handler
from watchdog.jobs.kinds import POLICIES, POOLS, Kind
from watchdog.store import jobs
from watchdog.store.jobs import Claim, Job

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
        self._running: dict[int, Claim] = {}
        self._results: dict[int, Result] = {}
        self._in_doubt: set[int] = set()  # claimed in a commit that seemed to fail, but may have been made
        self._unfinished, self._counting = Counter[str](), threading.Lock()
        self._leased_at = context.clock.now()  # no lease of ours is older
        self._refused_at: datetime | None = None
        self._stopping = False
        self._woken = threading.Event()
        self._dispatched = threading.Condition()
        self._thread = threading.Thread(target=self._dispatch_when_woken, name="dispatch", daemon=True)

    def start(self) -> None:
        self._context.db.on_new_job = self.wake
        self._thread.start()
        self.wake()

    def wake(self, due_at: datetime | None = None) -> None:
        """A job that is not due yet is left to a tick."""
        if due_at is None or due_at <= self._context.clock.now():
            self._woken.set()

    def settle(self) -> None:
        """Return once nothing is running and nothing more can start at this moment."""
        with self._dispatched:
            self._dispatch()
            while not self._dispatched.wait_for(lambda: not self._running, RENEW_EVERY.total_seconds()):
                self._dispatch()  # which raises, if it is the database that holds things up

    def stop(self) -> None:
        """Start nothing more, and let what is running finish."""
        with self._dispatched:
            self._stopping = True
        for executor in self._executors.values():
            executor.shutdown()
        self.wake()
        self._thread.join()

    def _dispatch_when_woken(self) -> None:
        last_round, refusal = False, None
        while not last_round:
            self._woken.wait()
            self._woken.clear()
            with self._dispatched:
                last_round = self._stopping and len(self._results) == len(self._running)
                try:
                    self._dispatch()
                    refusal = None
                except DBAPIError as error:
                    self._refused_at = self._context.clock.now()
                    if refusal != str(error.orig):
                        refusal = str(error.orig)
                        log.error("The database refused a write, and will be tried again: %s", refusal)
                except Exception:
                    log.exception("Jobs could not be dispatched, and will be tried again.")

    def _dispatch(self) -> None:
        results = self._results.copy()
        running = [job for job in self._running.values() if job.id not in results]
        for job_id, result in results.items():
            if isinstance(result, OperationalError):  # or the copy that tries it next would send it again
                receipts.catch_up(self._context, self._running[job_id].key)
        now = self._context.clock.now()
        renews = bool(running) and abs(now - self._leased_at) >= RENEW_EVERY
        claimed = []
        if results or renews or self._in_doubt or self._has_work(running, now):
            with self._context.db.write() as tx:  # record what has finished and claim what is due, at once
                now = self._context.clock.now()
                jobs.give_back(tx, self._in_doubt, self._name, now)
                for job_id, result in results.items():
                    self._record(tx, self._running[job_id], result, now)
                if renews:
                    jobs.renew_leases(tx, self._name, now + LEASE)
                claimed = [] if self._stopping else self._claim(tx, running, now)
                self._in_doubt.update(job.id for job in claimed)
            self._in_doubt.clear()
            if renews or not running:
                self._leased_at = now
        for job_id in results:
            del self._running[job_id], self._results[job_id]
        with self._counting:
            self._unfinished.update(job.pool for job in claimed)
        for job in claimed:
            self._running[job.id] = job
            self._executors[job.pool].submit(self._run, job)
        self.dispatched_at = now
        self._dispatched.notify_all()

    def _has_work(self, running: list[Claim], now: datetime) -> bool:
        """Asked without the writers' lock, so that an idle tick holds nobody up."""
        with self._context.db.read() as tx:
            abandoned, with_work = jobs.outlook(tx, now, _with_a_free_thread(running))
        return abandoned or bool(with_work)

    def _claim(self, tx: Session, running: list[Claim], now: datetime) -> list[Claim]:
        free, claimed = _with_a_free_thread(running), []
        in_hand = {job.id for job in running}  # due again, if another copy took one over while we were away
        abandoned, with_work = jobs.outlook(tx, now, free)
        # After the database was away, give the other copies time to renew their leases.
        if abandoned and not (self._refused_at and abs(now - self._refused_at) < 2 * RENEW_EVERY):
            jobs.renew_leases(tx, self._name, now + LEASE)  # ours are not, however late we are
            jobs.free_abandoned(tx, now)
        for name in free if abandoned else with_work:
            pool, taken, more = POOLS[name], Counter(job.peer for job in running if job.pool == name), True
            while more and (room := pool.threads * pool.batch - taken.total()):
                busy = [peer for peer, count in taken.items() if count >= pool.per_peer]
                limit, chosen = min(room, max(pool.per_peer, 4)), []
                due = jobs.claimable(tx, now, name, limit=limit, busy=busy, only=self._only)
                due = [job for job in due if job.id not in in_hand]
                more = len(due) == limit
                for job in due:
                    if taken[job.peer] < pool.per_peer:
                        taken[job.peer] += 1
                        chosen.append(job)
                jobs.lease(tx, chosen, self._name, now, now + LEASE)
                claimed += chosen
        return claimed

    def _record(self, tx: Session, claim: Claim, result: Result, now: datetime) -> None:
        if not isinstance(result, Exception):
            jobs.finish(tx, claim, self._name, result, POLICIES[Kind(claim.kind)].pool.name)
        elif (job := tx.get(Job, claim.id)) and job.leased_by == self._name:
            _back_off(tx, job, result, now)
            tx.flush()

    def _run(self, job: Claim) -> None:
        result: Result
        try:
            result = self._handlers[Kind(job.kind)](copy(self._context), job.subject)
        except Exception as error:
            result = error
            # Once, not at every attempt. A full or locked database is no fault of the job's.
            if str(error) != job.error and not isinstance(error, OperationalError):
                log.warning("%s failed: %s", job.key, error, exc_info=not isinstance(error, OutsideError))
        with self._counting:
            self._results[job.id] = result
            self._unfinished[job.pool] -= 1
            if self._unfinished[job.pool] < POOLS[job.pool].threads:  # else a later one of its batch will
                self.wake()


def _with_a_free_thread(running: list[Claim]) -> tuple[str, ...]:
    taken = Counter(job.pool for job in running)
    return tuple(name for name, pool in POOLS.items() if taken[name] < pool.threads)


def _back_off(tx: Session, job: Job, error: Exception, now: datetime) -> None:
    policy = POLICIES[Kind(job.kind)]
    job.leased_until = job.leased_by = None
    job.attempts, job.failing_since, job.error = job.attempts + 1, job.failing_since or now, str(error)
    lasting = isinstance(error, OutsideError) and not error.temporary
    if isinstance(error, OutsideError) and error.pause and job.peer:
        jobs.rest_peer(tx, job.peer, now + error.pause)
    if policy.park_after and (lasting or now - job.failing_since >= policy.park_after):
        job.due_at, job.parked_at = None, now
        log.error("%s is parked until the next start: %s", job.key, error)
    else:
        job.due_at = now + (policy.longest_wait if lasting else policy.wait_after(job.attempts))
