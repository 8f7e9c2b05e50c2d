"""APScheduler goes by the machine's clock. These keep its ticks coming when that is set."""

from collections.abc import Callable
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.interval import IntervalTrigger


class _FromNow(IntervalTrigger):  # type: ignore[misc]
    """The usual trigger counts up every tick that was missed: 63 million, for a jump of a year."""

    def get_next_fire_time(self, _: datetime | None, now: datetime) -> datetime:
        return now + self.interval  # type: ignore[no-any-return]


class Ticker(BackgroundScheduler):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(timezone=UTC)

    def every(self, seconds: float, tick: Callable[[], None]) -> None:
        self.add_job(tick, _FromNow(seconds=seconds, timezone=UTC), misfire_grace_time=None)

    def recall(self) -> None:
        """Bring back the ticks that a jump backwards has left in the future."""
        for job in self.get_jobs() if self.running else ():
            if job.next_run_time > (now := datetime.now(UTC)) + job.trigger.interval:
                job.modify(next_run_time=now)
