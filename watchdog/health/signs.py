"""When a line's readings are worse than its own history explains, and when that is over.

Plain functions of readings, oldest first: no store, no clock.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from statistics import median
from zoneinfo import ZoneInfo

from watchdog.core.vitals import NOTICEABLE_MS, Mark, Topic
from watchdog.health.chance import at_least
from watchdog.store.readings import Reading

CALLERS = 3  # one who keeps ringing back may be the only one with the trouble
WINDOW = 30
LATEST = 10  # readings that a time is judged on
SHARPLY = 2  # times the usual
SCATTERED_PROOF = 20
# Of a false alarm from one sign, summed over a year's readings. benchmarks/health.py shows what follows.
YEARLY_ODDS, YEARLY_ODDS_FOR_TIMES = 0.08, 0.01


@dataclass(frozen=True)
class Sign:
    name: str
    topic: Topic
    marks: frozenset[Mark] = frozenset()  # that show it; with none, it is a time far from the usual
    among: int = 6  # so many of the last `window` are needed, unless marks come for three callers running
    window: int = WINDOW
    history: int = 100  # With fewer readings behind it, a mark is judged by its count and a time not at all.
    proof: int = 3  # good readings that end an unbroken run
    by_hour: bool = False  # what is usual depends on who is in, and who rings then


_ON_THE_PLATFORM = frozenset({Mark.TELEPHONY, Mark.PLATFORM, Mark.MODELS, Mark.NO_REPLY})
# A narrow sign comes before the broad one, so that a usual kind of failure cannot hide an unusual kind.
_SIGNS = (
    Sign("refused", Topic.CALL, frozenset({Mark.REFUSED}), among=3),
    Sign("cut-off", Topic.CALL, _ON_THE_PLATFORM),
    Sign("failed", Topic.CALL, _ON_THE_PLATFORM | {Mark.REFUSED}),
    Sign("unanswered", Topic.TOOL, frozenset({Mark.FAILED}), history=30, proof=1),
    Sign("failed", Topic.TOOL, frozenset({Mark.FAILED, Mark.REPORTED}), history=30, proof=1),
    Sign("failed", Topic.TRANSFER, frozenset({Mark.FAILED}), among=10, history=10, proof=1, by_hour=True),
    *(Sign("slow", topic, among=5, window=LATEST, history=30, by_hour=True) for topic in NOTICEABLE_MS),
    *(Sign(name, Topic.LENGTH, among=10, window=20, history=40, by_hour=True) for name in ("short", "long")),
)
SIGNS = {topic: [sign for sign in _SIGNS if sign.topic is topic] for topic in Topic}


@dataclass(frozen=True)
class Episode:
    sign: Sign
    bad: Sequence[Reading]
    of: int  # readings from the first bad one on
    running: bool  # for several callers, and up to the latest reading
    usual_ms: float | None = None


@dataclass(frozen=True)
class Series:
    """Readings, as one sign sees them."""

    sign: Sign
    readings: Sequence[Reading]
    shown: Sequence[bool]
    usual_ms: float | None = None

    @classmethod
    def of(cls, sign: Sign, readings: Sequence[Reading], usual_until: datetime | None = None) -> "Series":
        if sign.marks:
            readings = _without_near_misses(readings) if sign.topic is Topic.TOOL else readings
            return cls(sign, readings, [each.mark in sign.marks for each in readings])
        timed = [each for each in readings if each.ms is not None]
        earlier = [each for each in timed if each.at <= usual_until] if usual_until else timed
        times = [each.ms or 0 for each in earlier[:-LATEST]]
        if len(times) < sign.history:
            return cls(sign, timed, [False] * len(timed))
        usual = median(times)
        if sign.name == "short":
            return cls(sign, timed, [(each.ms or 0) * SHARPLY < usual for each in timed], usual)
        limit = _slow_above(usual, sign.topic)
        return cls(sign, timed, [(each.ms or 0) > limit for each in timed], usual)

    @property
    def last_bad(self) -> int | None:
        return next((place for place in reversed(range(len(self.shown))) if self.shown[place]), None)

    @property
    def good_since(self) -> list[Reading]:
        """Since the last bad one."""
        after = self.readings[0 if (last := self.last_bad) is None else last + 1 :]
        return [each for each in after if each.mark is Mark.GOOD]

    @property
    def is_over(self) -> bool:
        """One good call says little after scattered failures: there were good ones among those too."""
        if (last := self.last_bad) is None:
            return bool(self.good_since)
        if not self.sign.marks:
            return sum(self.shown[-LATEST:]) <= LATEST // 5 and not self.shown[-1]
        window = self.shown[max(0, last + 1 - WINDOW) : last + 1]
        run = next((length for length, shown in enumerate(reversed(window)) if not shown), len(window))
        was_unbroken = run >= CALLERS and 2 * run > sum(window)
        return len(self.good_since) >= (self.sign.proof if was_unbroken else SCATTERED_PROOF)

    def candidates(self, since: datetime) -> Iterator[tuple[int, Episode]]:
        """The stretches of live readings that hold enough bad ones, longest first, each with its start."""
        if (last := self.last_bad) is None or self.is_over:
            return
        sign = self.sign
        places = [
            place
            for place in range(max(0, last + 1 - sign.window), last + 1)
            if self.shown[place] and self.readings[place].at >= since and not self.readings[place].backfilled
        ]
        for skipped, start in enumerate(places):
            bad = [self.readings[place] for place in places[skipped:]]
            callers, unbroken = _callers(bad), bool(sign.marks) and len(bad) == last + 1 - start
            if callers >= CALLERS and (unbroken or callers >= sign.among):
                running = unbroken and not self.good_since
                yield start, Episode(sign, bad, len(self.readings) - start, running, self.usual_ms)

    def episode(self, since: datetime, zone: ZoneInfo) -> Episode | None:
        """A stretch that chance does not explain: a running one if there is one, else the longest."""
        ranked = sorted(self.candidates(since), key=lambda each: not each[1].running)
        return next((found for start, found in ranked if self._is_unusual(start, found, zone)), None)

    def _is_unusual(self, start: int, found: Episode, zone: ZoneInfo) -> bool:
        if start < self.sign.history:
            return bool(self.sign.marks)
        stretch = self.readings[start : (self.last_bad or 0) + 1]
        bad = _callers(found.bad)
        of = len(stretch) - len(found.bad) + bad
        odds = (YEARLY_ODDS if self.sign.marks else YEARLY_ODDS_FOR_TIMES) / self._a_year(start)
        # What followed a good reading, so that a past outage counts once however long it was.
        samples = [[now for before, now in pairwise(self.shown[:start]) if not before]]
        if self.sign.by_hour:
            samples += self._at_the_same_hours(found.bad, zone)
        # One failure is no pattern. But any time may come out long, whether or not one has yet.
        seen = [(sum(each) + (not self.sign.marks), len(each) - sum(each)) for each in samples]
        return all(
            at_least(bad, of, seen_bad=a, seen_good=b) <= odds for a, b in seen if a > bool(self.sign.marks)
        )

    def _a_year(self, end: int) -> float:
        """How many readings it would bring. A busy line's history has gaps, so its last days count too."""
        until, lately = self.readings[end].at, timedelta(days=2)
        whole = end / max(until - self.readings[0].at, lately).days
        return 365 * max(whole, sum(until - each.at < lately for each in self.readings[:end]) / lately.days)

    def _at_the_same_hours(self, bad: Sequence[Reading], zone: ZoneInfo) -> list[list[bool]]:
        """On earlier days: at all of these hours, and at the middle one, in case they span closing time."""
        until, hours = bad[0].at - timedelta(hours=12), [_hour(each.at, zone) for each in bad]
        earlier = [
            (_hour(each.at, zone), shown)
            for each, shown in zip(self.readings, self.shown, strict=True)
            if each.at < until
        ]
        samples = (
            [shown for hour, shown in earlier if hour in some]
            for some in ({*hours}, {hours[len(hours) // 2]})
        )
        return [sample for sample in samples if sum(sample) >= CALLERS]


def without_spells(readings: Sequence[Reading], spells: Sequence[tuple[datetime, datetime]]) -> list[Reading]:
    """Leave out past incidents, and the readings that led up to each, so that they do not become usual."""
    kept = list(readings)
    for start, end in spells:
        before = [each for each in kept if each.at < start]
        kept = before[:-WINDOW] + [each for each in kept if each.at >= end]
    return kept


def _slow_above(usual_ms: float, topic: Topic) -> float:
    return max(SHARPLY * usual_ms, usual_ms + NOTICEABLE_MS.get(topic, 0))


def _without_near_misses(uses: Sequence[Reading]) -> Sequence[Reading]:
    """A tool that hangs gets the odd answer in before its caller gives up. That shows nothing either way."""
    if len(times := [each.ms for each in uses if each.ms is not None]) < LATEST:
        return uses
    limit = _slow_above(median(times), Topic.TOOL)
    runs = ((is_slow, list(run)) for is_slow, run in groupby(uses, lambda each: (each.ms or 0) > limit))
    return [each for is_slow, run in runs if not is_slow or len(run) >= CALLERS for each in run]


def _callers(readings: Sequence[Reading]) -> int:
    return len({each.caller or place for place, each in enumerate(readings)})


def _hour(moment: datetime, zone: ZoneInfo) -> int | None:
    """None for the weekend, which has too few calls to divide."""
    local = moment.astimezone(zone)
    return local.hour if local.weekday() < 5 else None
