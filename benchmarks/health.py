"""False pages from real calls on simulated healthy lines: python benchmarks/health.py [SEED]

The daemon's own rules judge each call, as readings, without a database. Eight weeks of history come first.
"""

import math
import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

from watchdog.core.vitals import Mark, Topic
from watchdog.health.chance import SAME_ERROR_TIMES, too_often
from watchdog.health.past import DAY, LEARNT_FROM
from watchdog.health.signs import SIGNS, WINDOW, Series, Sign, without_spells
from watchdog.health.traffic import A_WEEK_AGO, HISTORY, LONGEST_EPISODE, RECENT
from watchdog.store.readings import Reading

ZONE = ZoneInfo("America/New_York")
START = datetime(2027, 1, 4, tzinfo=ZONE)
YEARS = {5: 40, 50: 12, 500: 3}  # by calls a day
BY_HOUR = [0.2] * 7 + [1, 6, 10, 10, 9, 7, 8, 8, 7, 6, 2, 1, 0.5, 0.3, 0.2, 0.2, 0.2]
BY_DAY = [1.6, 1.35, 1.3, 1.25, 1.2, 0.2, 0.1]
RINGS_BACK = 0.3  # after a failure, and meets it again half the time


@dataclass(frozen=True)
class Noise:
    dropped: float
    refused: float
    tool_fails: float
    tool_says_no: float
    transfer_fails: float  # in office hours; outside them nine in ten do
    slow: float


KINDS = {
    "ordinary": Noise(0.005, 0.001, 0.005, 0.01, 0.1, 0.02),
    "noisy": Noise(0.02, 0.005, 0.02, 0.08, 0.3, 0.08),
}
Measure = tuple[Topic, str]


def a_call(noise: Noise, is_open: bool, chance: Random) -> Iterator[tuple[Measure, Mark, int | None]]:
    def ms(typical: float, spread: float) -> int:
        return round(chance.lognormvariate(math.log(typical), spread))

    def mark(shares: dict[Mark, float]) -> Mark:
        return next((each for each, share in shares.items() if chance.random() < share), Mark.GOOD)

    if (ended := mark({Mark.REFUSED: noise.refused, Mark.MODELS: noise.dropped})).is_bad:
        yield (Topic.CALL, ""), ended, None
        return
    if chance.random() < (0.15 if is_open else 0.6):  # hangs up in the greeting
        yield (Topic.LENGTH, ""), Mark.GOOD, ms(8000, 0.5)
        return
    slowness = 4 if chance.random() < noise.slow else 1
    yield (Topic.CALL, ""), Mark.GOOD, None
    yield (Topic.LENGTH, ""), Mark.GOOD, ms(90_000, 0.6)
    yield (Topic.MODEL, ""), Mark.GOOD, ms(700 * slowness, 0.3)
    yield (Topic.VOICE, ""), Mark.GOOD, ms(350, 0.35)
    yield (Topic.WAIT, ""), Mark.GOOD, (wait_ms := ms(3000 * slowness, 0.55))
    for tool, share in (("look_up", 0.7), ("book", 0.4)):
        if chance.random() < share:
            outcome = mark({Mark.FAILED: noise.tool_fails, Mark.REPORTED: noise.tool_says_no})
            yield (Topic.TOOL, tool), outcome, None if outcome.is_bad else ms(900, 0.7)
            yield (Topic.WAIT, tool), Mark.GOOD, wait_ms
    if chance.random() < 0.1:
        yield (Topic.TRANSFER, ""), mark({Mark.FAILED: noise.transfer_fails if is_open else 0.9}), None


def a_year(per_day: int, noise: Noise, chance: Random) -> dict[Measure, list[Reading]]:
    found = defaultdict(list)
    for day in (START.date() + timedelta(days=n) for n in range(-LEARNT_FROM.days, 365)):
        busy = per_day * BY_DAY[day.weekday()] * chance.lognormvariate(0, 0.15) / sum(BY_HOUR)
        for hour, weight in enumerate(BY_HOUR):
            elapsed, start = 0.0, datetime.combine(day, time(hour), ZONE)
            while (elapsed := elapsed + chance.expovariate(busy * weight)) < 1:
                at, caller = start + timedelta(hours=elapsed), str(chance.random())
                for measure, mark, ms in a_call(noise, day.weekday() < 5 and 8 <= hour < 17, chance):
                    found[measure].append(reading := Reading(at, mark, ms, caller, at < START))
                    while mark.is_bad and chance.random() < RINGS_BACK:
                        mark = mark if chance.random() < 0.5 else Mark.GOOD
                        found[measure].append(reading._replace(mark=mark))
    return found


def pages(signs: list[Sign], readings: list[Reading]) -> Iterator[str]:
    """Each incident is taken to last for the next thirty readings."""
    times, spells, since = [each.at for each in readings], [], START
    failures = [each for each in readings if each.mark.is_bad]
    is_timed = not signs[0].marks
    worth_a_look = far_from_usual(signs, readings) if is_timed else [each.mark.is_bad for each in readings]
    for end, reading in enumerate(readings, start=1):
        if reading.at < since or not worth_a_look[end - 1]:
            continue
        first, earliest = (
            bisect_left(times, reading.at - LEARNT_FROM),
            max(since, reading.at - LONGEST_EPISODE),
        )
        recent, rule = readings[max(first, end - RECENT) : end], None
        for sign in (sign for sign in signs if any(Series.of(sign, recent).candidates(earliest))):
            start, last_week = max(first, end - HISTORY), bisect_left(times, reading.at - A_WEEK_AGO)
            history = (
                readings[max(0, last_week - RECENT) : last_week] * (last_week < start) + readings[start:end]
            )
            history = without_spells(history, [] if is_timed else spells[-5:])
            if Series.of(sign, history).episode(earliest, ZONE):
                rule = (
                    "call length"
                    if sign.topic is Topic.LENGTH
                    else "slow"
                    if is_timed
                    else f"{sign.topic}s failing"
                )
        if not (rule or is_timed) and repeats_too_often(reading, failures, since):
            rule = "same error"
        if rule:
            spells.append(
                (reading.at, since := times[min(end + WINDOW, len(times) - 1)] + timedelta(seconds=1))
            )
            yield rule


def far_from_usual(signs: list[Sign], readings: list[Reading]) -> list[bool]:
    """Only to save time: where a window is within one reading of its count, by the whole year's median."""
    timed, found = [place for place, each in enumerate(readings) if each.ms], [False] * len(readings)
    for sign in signs:
        shown = Series.of(sign, readings).shown
        for end, place in enumerate(timed, start=1):
            found[place] |= shown[end - 1] and sum(shown[max(0, end - sign.window) : end]) >= sign.among - 1
    return found


def repeats_too_often(latest: Reading, failures: list[Reading], since: datetime) -> bool:
    """Every failure of a kind is taken to have the same text, which is the worst case."""
    now = latest.at
    first = bisect_left(failures, now - LEARNT_FROM, key=lambda each: each.at)
    last = bisect_left(failures, now + timedelta(microseconds=1), key=lambda each: each.at)
    same = [each.at for each in failures[first:last] if each.mark is latest.mark]
    if (today := sum(at >= max(since, now - DAY) for at in same)) < SAME_ERROR_TIMES:
        return False
    earlier = list(Counter(at.date() for at in same if at < now - DAY).values())
    return today >= too_often(earlier + [0] * (LEARNT_FROM.days - len(earlier)))


def main() -> None:
    chance = Random(sys.argv[1] if len(sys.argv) > 1 else "0")
    rules = ["calls failing", "tools failing", "transfers failing", "same error", "slow", "call length"]
    print(f"| Line | Calls a day | Line-years | {' | '.join(map(str.capitalize, rules))} | All |")
    print("|---|" + "--:|" * (len(rules) + 3))
    for per_day, years in YEARS.items():
        for kind, noise in KINDS.items():
            counts: Counter[str] = Counter()
            for _ in range(years):
                for (topic, _), readings in a_year(per_day, noise, chance).items():
                    for is_timed in (False, True):
                        if signs := [sign for sign in SIGNS[topic] if bool(sign.marks) != is_timed]:
                            counts.update(pages(signs, readings))
            rates = [f"{each / years:.2f}" for each in (*(counts[rule] for rule in rules), counts.total())]
            print(f"| {kind} | {per_day} | {years} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
