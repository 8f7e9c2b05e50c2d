"""The model and its deadlines, as the daemon uses them."""

import random
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from watchdog.core.calendar import Calendar
from watchdog.volume.deadlines import LastProof, deadlines
from watchdog.volume.model import learn

ZONE = ZoneInfo("America/New_York")
CALENDAR = Calendar(ZONE, "US")
HOUR = timedelta(hours=1)


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZONE)


def clinic(first, days, per_day=50, *, unsteadiness=0.0, growth=1.0, seed=1):
    """Calls from 08:00 to 17:00 on working days, at a pace that may vary by the hour."""
    chance, calls = random.Random(seed), []
    for number in range(days):
        day = date.fromisoformat(first) + timedelta(number)
        if day.weekday() > 4 or CALENDAR.is_holiday(day):
            continue
        for hour in range(8, 17):
            pace = chance.gammavariate(1 / unsteadiness, unsteadiness) if unsteadiness else 1
            rate, gone = pace * per_day / 9 * growth ** (number / days), 0.0
            while (gone := gone + chance.expovariate(rate)) < 1:
                calls.append(datetime.combine(day, time(hour), ZONE) + timedelta(seconds=int(gone * 3600)))
    return calls


def due(calls, proof, budget=4, *, calendar=CALENDAR, excluded=()):
    day = calendar.day_of(max(at for at in (proof.call_at, proof.probe_at) if at))
    return deadlines(learn(calls, calendar=calendar, day=day, excluded=excluded), proof, budget)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("first", "days", "morning"),
    [("2026-04-06", 14, "2026-04-20"), ("2026-04-06", 21, "2026-04-27"), ("2026-02-23", 14, "2026-03-09")],
    ids=["two weeks", "three weeks", "after the clocks change"],
)
def test_a_silent_monday_morning_pages_within_three_hours(first, days, morning, seed):
    calls = clinic(first, days, seed=seed)
    page = due(calls, LastProof(calls[-1], None)).silence_page_at
    assert local(f"{morning} 08:45") < page < local(f"{morning} 11:00")
    assert page.tzinfo is UTC


def test_expected_calls_follow_the_hours_and_growth():
    model = learn(clinic("2026-03-02", 56, 40, growth=3), calendar=CALENDAR, day=date(2026, 4, 27))
    assert model.expected(local("2026-04-27 08:00"), local("2026-04-27 17:00")) == pytest.approx(
        110, rel=0.15
    )
    assert model.expected(local("2026-04-24 18:00"), local("2026-04-27 07:00")) < 1


@pytest.mark.parametrize("days", [0, 1, 5])
@pytest.mark.parametrize(("hours", "opens", "closes"), [(None, 8, 18), ("Mo-Su 17:00-23:00", 17, 23)])
def test_a_new_line_is_probed_over_its_hours_and_silence_never_pages(days, hours, opens, closes):
    calendar, calls = Calendar(ZONE, "US", hours=hours), clinic("2026-04-06", days)
    assert learn(calls, calendar=calendar, day=date(2026, 4, 13)).learning
    probes = [local("2026-04-13 00:00")]
    while probes[-1] < local("2026-04-20 00:00"):
        decided = due(calls, LastProof(calls[-1] if calls else None, probes[-1]), calendar=calendar)
        assert decided.silence_page_at is None
        probes.append(decided.next_probe_at.astimezone(ZONE))
    assert 21 <= len(probes[1:-1]) <= 29
    assert all(opens - 0.25 <= probe.hour + probe.minute / 60 <= closes for probe in probes[1:])


def test_passing_probes_do_not_put_off_the_page_however_long_the_silence():
    calls = [call for call in clinic("2026-03-02", 45) if call < local("2026-04-14 10:00")]
    page = due(calls, LastProof(calls[-1], None)).silence_page_at
    assert due(calls, LastProof(calls[-1], page - HOUR / 60)).next_probe_at == page
    for days in (0, 1, 6, 20):
        probe = page + timedelta(days)
        later = due(calls, LastProof(calls[-1], probe))
        assert abs(later.silence_page_at - page) < HOUR
        assert probe < later.next_probe_at <= probe + 24 * HOUR


@pytest.mark.parametrize("probe_at", [None, local("2026-01-05 09:00")])
def test_a_line_that_is_owed_its_daily_probe_gets_it_right_after_a_call(probe_at):
    proof, calls = LastProof(local("2026-04-21 10:00"), probe_at), clinic("2026-03-02", 50)
    assert due(calls, proof).next_probe_at == local("2026-04-21 10:00:01")
    assert due(calls, proof, budget=0).next_probe_at is None


def test_known_outages_do_not_teach_that_silence_is_normal():
    outages = [(local(f"2026-04-{day} 08:00"), local(f"2026-04-{day} 17:00")) for day in ("14", "21")]
    calls = [call for call in clinic("2026-04-06", 22) if not any(a <= call <= b for a, b in outages)]
    proof = LastProof(local("2026-04-28 08:00"), None)
    page = due(calls, proof, excluded=outages).silence_page_at
    assert page < local("2026-04-28 11:30") < due(calls, proof).silence_page_at


def test_only_calls_before_midnight_count_in_whatever_order():
    calls, proof = clinic("2026-03-02", 42), LastProof(local("2026-03-25 12:00"), local("2026-03-25 08:00"))
    past = [call for call in calls if call < local("2026-03-25 00:00")]
    assert due(calls[::-1], proof) == due(past, proof)
