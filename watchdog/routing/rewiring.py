"""Take a number from one state to another, a write at a time."""

from collections.abc import Callable
from http import HTTPStatus

from watchdog.core.errors import OutsideError
from watchdog.core.route import Number
from watchdog.routing.settings_diff import describe, is_between
from watchdog.vendors.twilio.numbers import Numbers

MOST_WRITES = 6


class Rewiring:
    """It reads after each write, so that neither a lost reply nor a side effect can mislead it."""

    def __init__(self, numbers: Numbers, before: Number, after: Number) -> None:
        self._numbers, self._before, self._after = numbers, before, after
        self.may_have_written = False

    def run(self, before_each_write: Callable[[], object]) -> list[str]:
        """Returns the idle settings that Twilio would not keep or clear. Raises OutsideError."""
        now, seen, failure = self._numbers.by_id(self._before.id), list[Number](), None
        while now != self._after:
            if not (is_between(now, self._before, self._after) if seen else now == self._before):
                raise _stopped("Somebody else has just changed the number", self._before, now)
            # Twilio may blank a number's URLs as it joins a trunk, and drop the trunk as it gets a URL.
            if now in seen and now.trunk and now.trunk == self._after.trunk and not failure:
                return describe(now, self._after)
            if now in seen and _lacks_only_clearing(now, self._after) and not failure:
                return describe(now, self._after)
            if len(seen) == MOST_WRITES:
                raise failure or _stopped("Twilio accepts the change, but does not make it", now, self._after)
            before_each_write()
            seen.append(now)
            failure = self._write(now)
            now = self._numbers.by_id(now.id)
            self.may_have_written |= now != seen[-1]
            if failure and not failure.temporary and now == seen[-1]:
                if failure.status == HTTPStatus.BAD_REQUEST and _lacks_only_clearing(now, self._after):
                    return describe(now, self._after)
                raise failure
        return []

    def _write(self, now: Number) -> OutsideError | None:
        """Each write can be repeated without harm, so only the next read says whether it failed."""
        try:
            self._numbers.step_towards(now, self._after)
        except OutsideError as error:
            self.may_have_written |= error.maybe_done
            return error
        self.may_have_written = True
        return None


def _lacks_only_clearing(now: Number, wanted: Number) -> bool:
    """Calls already go where they should, and all that differs is URLs that ought to be empty."""
    pairs = (
        (now.voice, wanted.voice),
        (now.fallback, wanted.fallback),
        (now.status_callback, wanted.status_callback),
    )
    is_routed = (now.trunk, now.app) == (wanted.trunk, wanted.app) and bool(
        wanted.trunk or wanted.app or wanted.voice
    )
    return is_routed and all(has == should or not should for has, should in pairs)


def _stopped(why: str, one: Number, other: Number) -> OutsideError:
    return OutsideError(f"{why}: {'; '.join(describe(one, other))}.", temporary=False)
