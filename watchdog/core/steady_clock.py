"""A clock that does not jump when the machine's does."""

from datetime import datetime, timedelta

from watchdog.core.clock import MachineClock

A_JUMP = timedelta(seconds=10)


class SteadyClock:
    """It follows the machine's small corrections, and after a jump goes on from where it was."""

    def __init__(self, machine: MachineClock) -> None:
        self.machine = machine
        self._last = machine.now(), machine.uptime()

    def now(self) -> datetime:
        uptime, shown = self.machine.uptime(), self.machine.now()
        then, uptime_then = self._last
        steady = then + timedelta(seconds=uptime - uptime_then)
        if abs(shown - steady) > A_JUMP:
            return steady
        self._last = shown, uptime
        return shown

    def set_to(self, moment: datetime) -> None:
        self._last = moment, self.machine.uptime()

    @property
    def machine_is_ahead_by(self) -> timedelta:
        return self.machine.now() - self.now()
