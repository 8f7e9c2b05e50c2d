"""Keep the right time on a machine whose clock is wrong. The vendors settle it: they date the calls."""

import logging
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from watchdog.core.errors import OutsideError
from watchdog.core.incident import Bulletin
from watchdog.core.steady_clock import A_JUMP, SteadyClock
from watchdog.core.words import span
from watchdog.jobs.context import Context
from watchdog.outbox.owed import announce
from watchdog.store import clock_doubt, polls, runs, told
from watchdog.store.rewind import rewind

log = logging.getLogger(__name__)

CLOSE_ENOUGH = timedelta(seconds=30)  # as much as the search for a call that we placed allows for
# Between one run and the next.
A_RESTART, A_ROUND_OF_CRON, A_LEAP = timedelta(minutes=1), timedelta(minutes=15), timedelta(days=1)
HEARD_LATELY = timedelta(hours=1)
MOST_ASKED, ASK_SECONDS, ASK_AGAIN_SECONDS = 3, 3, 30
_TOPIC = "clock"


class Timekeeper:
    def __init__(self, context: Context, clock: SteadyClock) -> None:
        self._context, self._clock = context, clock
        self._heard: dict[str, tuple[datetime, float]] = {}  # by account: the time, and at what uptime
        self._machines_error = timedelta(0)
        self._asked_at = clock.machine.uptime()
        self._is_known_wrong = self._doubts = False

    def before_work(self) -> None:
        """A start cannot tell downtime from a jump, so where it would matter it asks."""
        self._listen()
        now = self._clock.now()
        with self._context.db.read() as tx:
            seen_at = next((run.seen_at for run in runs.latest(tx, 1)), now)
            self._is_known_wrong = bool((row := tx.get(told.Told, _TOPIC)) and row.items)
            self._doubts = clock_doubt.holds(tx, now)
        usual_gap = A_RESTART if self._context.serving else A_ROUND_OF_CRON
        if -CLOSE_ENOUGH < now - seen_at < usual_gap and not self._is_known_wrong:
            return
        self._ask()
        # Until a vendor says otherwise, time has not run backwards.
        self.set_to(self._right_time() or max(now, seen_at))

    def correction(self) -> timedelta | None:
        """What the vendors show that our time needs, if anything."""
        self._listen()
        if self._has_just_jumped():
            self._machines_error = self._clock.machine_is_ahead_by
            log.warning("The machine's clock has jumped, or the machine was asleep.")
            self._heard.clear()  # a machine that was asleep has missed some uptime
            self._ask()
        elif self._error() or self._is_time_to_ask_again():  # one reply is not enough
            self._ask()
        return self._error()

    def set_to(self, moment: datetime) -> None:
        """No job may be running."""
        change = moment - self._clock.now()
        with self._context.db.write() as tx:
            seen_at = next((run.seen_at for run in runs.latest(tx, 1)), moment)
            if change > A_LEAP:
                polls.begin_afresh_if_unread(tx, moment)
            if moment < seen_at - A_JUMP:
                rewind(tx, moment)
            elif moment - seen_at > A_LEAP and not self._machine_is_vouched_for():
                clock_doubt.begin(tx, moment)
                self._doubts = True
        if abs(change) > A_JUMP:
            log.warning(
                "The watchdog's time is put %s by %s.", _way(change, "forward", "back"), span(abs(change))
            )
            self._clock.set_to(self._clock.now() + change)
        self._machines_error = self._clock.machine_is_ahead_by

    def report(self) -> None:
        """Tell the operators once that vendors show the machine's clock wrong, and once that it is right."""
        context, error = self._context, self._clock.machine_is_ahead_by
        if self._doubts and self._machine_is_vouched_for():
            with context.db.write() as tx:
                clock_doubt.end(tx)
            self._doubts = False
        is_wrong = abs(error) > (A_JUMP if self._is_known_wrong else CLOSE_ENOUGH)
        if is_wrong == self._is_known_wrong or self._has_just_jumped() or not self._vendors_times():
            return
        if is_wrong == self._machine_is_vouched_for():
            return
        bulletin = _news(error, is_wrong=is_wrong)
        log.warning(bulletin.title)
        with context.db.write() as tx:
            if bool(told.exchange(tx, _TOPIC, {"wrong"} if is_wrong else set())) != is_wrong:
                announce(tx, context.settings, context.settings.operators, bulletin, self._clock.now())
        self._is_known_wrong = is_wrong

    def _has_just_jumped(self) -> bool:
        return abs(self._clock.machine_is_ahead_by - self._machines_error) > A_JUMP

    def _is_time_to_ask_again(self) -> bool:
        """A machine may wake before its network does."""
        is_unsettled = abs(self._machines_error) > A_JUMP and not self._vendors_times()
        return is_unsettled and self._clock.machine.uptime() - self._asked_at >= ASK_AGAIN_SECONDS

    def _listen(self) -> None:
        for account, source in self._context.vendors.sources.items():
            source.http.on_date = partial(self._hear, account)

    def _hear(self, account: str, date: datetime) -> None:
        self._heard[account] = date, self._clock.machine.uptime()

    def _ask(self) -> None:
        """Any reply tells the time, even a refusal."""

        def ask(account: str) -> None:
            with suppress(OutsideError):
                self._context.vendors.sources[account].list_calls(now, None, now)

        settings, now, self._asked_at = (
            self._context.settings,
            self._clock.now(),
            self._clock.machine.uptime(),
        )
        accounts = sorted(settings.polled_accounts or settings.accounts)[:MOST_ASKED]
        asking = [threading.Thread(target=ask, args=[each], daemon=True) for each in accounts]
        for thread in asking:
            thread.start()
        deadline = time.monotonic() + ASK_SECONDS
        for thread in asking:
            thread.join(max(deadline - time.monotonic(), 0))

    def _vendors_times(self) -> list[datetime]:
        uptime = self._clock.machine.uptime()
        ages = ((date, timedelta(seconds=uptime - then)) for date, then in self._heard.copy().values())
        return [date + age for date, age in ages if age < HEARD_LATELY]

    def _machine_is_vouched_for(self) -> bool:
        return any(abs(each - self._clock.machine.now()) <= A_JUMP for each in self._vendors_times())

    def _right_time(self) -> datetime | None:
        """One vendor that agrees with the machine, or with us, is enough. None if none has said."""
        if self._machine_is_vouched_for() or not self._context.settings.accounts:  # nobody could ever say
            return self._clock.machine.now()
        now = self._clock.now()
        if (nearest := min(self._vendors_times(), key=lambda each: abs(each - now), default=None)) is None:
            return None
        if abs(nearest - now) <= CLOSE_ENOUGH:
            return now
        with self._context.db.read() as tx:
            last_call_at = polls.newest_listed_at(tx)
        return None if last_call_at and nearest < last_call_at - CLOSE_ENOUGH else nearest

    def _error(self) -> timedelta | None:
        change = (self._right_time() or self._clock.now()) - self._clock.now()
        return change if abs(change) > A_JUMP else None


def _news(error: timedelta, *, is_wrong: bool) -> Bulletin:
    if not is_wrong:
        return Bulletin("WATCHDOG: its machine's clock is right again", "There is nothing to do.")
    return Bulletin(
        f"WATCHDOG: its machine's clock is {span(abs(error))} {_way(error, 'fast', 'slow')}",
        "The watchdog goes by the vendors' time instead. Callers notice nothing. Put the clock right:"
        " commands such as `watchdog mute` use it.",
    )


def _way(change: timedelta, ahead: str, behind: str) -> str:
    return ahead if change > timedelta(0) else behind
