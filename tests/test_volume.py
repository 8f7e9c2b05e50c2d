"""The model and its deadlines, as the daemon uses them."""

import math
import random
from collections import Counter
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from watchdog.core.calendar import Calendar
from watchdog.core.closures import parse_closure
from watchdog.volume.deadlines import moment, page_deadline, probe_deadline
from watchdog.volume.model import learn
from watchdog.volume.past import Past
from watchdog.volume.probes import ProbePlanner
from watchdog.volume.replay import replay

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


def past_of(calls, calendar=CALENDAR, blind_spots=()):
    spots = [(start.timestamp(), end.timestamp()) for start, end in blind_spots]
    return Past(calendar, np.array([call.timestamp() for call in calls]), spots)


def page_after(call, past):
    return moment(page_deadline(learn(past, CALENDAR.day_of(call)), call.timestamp(), 1))


def probes_of(calls, budget, calendar=CALENDAR):
    proofs = replay(calls, calendar, budget).proofs[budget]
    return [moment(at).astimezone(ZONE) for at in proofs.at[~proofs.is_call].tolist()]


def thinned(calls, start, end, share):
    chance = random.Random(3)
    return [call for call in calls if not local(start) <= call < local(end) or chance.random() < share]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("first", "days", "morning"),
    [("2026-04-06", 14, "2026-04-20"), ("2026-04-06", 21, "2026-04-27"), ("2026-02-23", 14, "2026-03-09")],
    ids=["two weeks", "three weeks", "after the clocks change"],
)
def test_a_silent_monday_morning_pages_within_three_hours(first, days, morning, seed):
    calls = clinic(first, days, seed=seed)
    assert local(f"{morning} 08:45") < page_after(calls[-1], past_of(calls)) < local(f"{morning} 11:00")


def test_expected_calls_follow_the_hours_and_growth():
    model = learn(past_of(clinic("2026-03-02", 56, 40, growth=3)), date(2026, 4, 27))

    def expected(start, end):
        return model.expected(local(start).timestamp(), local(end).timestamp())

    assert expected("2026-04-27 08:00", "2026-04-27 17:00") == pytest.approx(110, rel=0.15)
    assert expected("2026-04-24 18:00", "2026-04-27 07:00") < 1


@pytest.mark.parametrize("days", [0, 1, 5])
@pytest.mark.parametrize(("hours", "opens", "closes"), [(None, 8, 18), ("Mo-Su 17:00-23:00", 17, 23)])
def test_a_new_line_is_probed_over_its_hours_and_silence_never_pages(days, hours, opens, closes):
    past, monday = past_of(clinic("2026-04-06", days), Calendar(ZONE, "US", hours=hours)), date(2026, 4, 13)
    assert page_deadline(learn(past, monday), local("2026-04-13 00:00").timestamp(), 1) == math.inf

    plan, probes = ProbePlanner(past, monday).plan(4, []), [local("2026-04-13 00:00").timestamp()]
    while probes[-1] < local("2026-04-20 00:00").timestamp():
        probes.append(probe_deadline(plan, probes[-1], plan.limits_after(probes), math.inf))
    placed = [moment(probe).astimezone(ZONE) for probe in probes[1:-1]]
    assert 21 <= len(placed) <= 29
    assert all(opens - 0.5 <= probe.hour + probe.minute / 60 <= closes for probe in placed)


def test_passing_probes_do_not_put_off_the_page_however_long_the_silence():
    calls = thinned(clinic("2026-03-02", 66), "2026-04-14 10:00", "2026-05-05 00:00", 0)
    result = replay(calls, CALENDAR, 4)
    [silence], proofs = result.silences, result.proofs[4]
    assert silence.paged_at < local("2026-04-14 13:00")
    assert silence.paged_at.timestamp() in proofs.at
    assert np.diff(proofs.at[~proofs.is_call]).max() <= 24 * 3600
    assert result.drops == []


@pytest.mark.parametrize("first", ["2026-02-09", "2026-10-05"], ids=["spring", "autumn"])
def test_a_single_daily_probe_comes_shortly_before_the_calls_on_either_side_of_a_clock_change(first):
    probes = probes_of(clinic(first, 33, 150), 1)[16:]
    assert all(time(6, 30) <= probe.time() <= time(8, 15) for probe in probes)
    assert set(Counter(probe.date() for probe in probes).values()) == {1}
    assert all(after.timestamp() - before.timestamp() <= 24 * 3600 for before, after in pairwise(probes))


def test_what_earlier_weeks_took_over_or_under_the_budget_is_made_up_for():
    planner = ProbePlanner(past_of(clinic("2026-03-02", 56, 10)), date(2026, 4, 27))
    monday, call = local("2026-04-27 00:00").timestamp(), local("2026-04-27 10:00").timestamp()

    def wait_after_spending(per_day):
        earlier = monday + np.arange(-28, 0, 1 / per_day) * 24 * 3600
        return planner.plan(4, earlier.tolist()).wanted_after(call) - call

    assert wait_after_spending(1) == wait_after_spending(3)  # thrift does not buy a spree
    assert wait_after_spending(3) < wait_after_spending(4) < wait_after_spending(5)
    assert wait_after_spending(5) == wait_after_spending(50)  # a lower budget does not stop the probes


def test_known_outages_do_not_teach_that_silence_is_normal():
    outages = [(local(f"2026-04-{day} 08:00"), local(f"2026-04-{day} 17:00")) for day in ("14", "21")]
    calls = [call for call in clinic("2026-04-06", 22) if not any(a <= call <= b for a, b in outages)]
    call = local("2026-04-28 08:00")
    page = page_after(call, past_of(calls, blind_spots=outages))
    assert page < local("2026-04-28 11:30") < page_after(call, past_of(calls))


def test_only_calls_before_midnight_count():
    calls, call = clinic("2026-03-02", 42), local("2026-03-25 12:00")
    earlier = [each for each in calls if each < local("2026-03-25 00:00")]
    assert page_after(call, past_of(calls)) == page_after(call, past_of(earlier))


@pytest.mark.parametrize("share", [0, 0.15], ids=["silent", "a few ring anyway"])
@pytest.mark.parametrize(
    "stated",
    [
        {"closures": (parse_closure("2026-08-03 to 2026-08-21"),)},
        {"hours": "Mo-Fr 08:00-17:00; Aug 03-21 off"},
    ],
    ids=["closed", "hours"],
)
def test_a_closure_pages_nobody_and_teaches_nothing_while_probes_go_on(stated, share):
    calls = thinned(clinic("2026-07-06", 52), "2026-08-03 00:00", "2026-08-25 00:00", share)
    calls = thinned(calls, "2026-08-24 00:00", "2026-08-25 00:00", 0)  # dead on the first day back
    calendar = Calendar(ZONE, "US", **stated)
    for budget in (0, 4):
        result = replay(calls, calendar, budget)
        [silence] = result.silences
        assert local("2026-08-24 08:45") < silence.paged_at < local("2026-08-24 11:00")
        assert result.drops == []
    days = {probe.date() for probe in probes_of(calls, 4, calendar)}
    assert {date(2026, 8, day) for day in range(3, 22)} <= days


@pytest.mark.parametrize("per_day", [80, 400, 2000])
def test_a_sharp_drop_is_reported_once_with_its_numbers_and_ends(per_day):
    calls = thinned(clinic("2026-04-06", 19, per_day), "2026-04-21 10:00", "2026-04-23 12:00", 0.22)
    [drop] = replay(calls, CALENDAR, 0).drops
    assert (
        local("2026-04-21 10:00")
        < drop.paged_at
        < local("2026-04-21 10:00") + HOUR * (24 if per_day < 100 else 3)
    )
    assert drop.calls_seen == sum(drop.since < call <= drop.paged_at for call in calls)
    assert 0 < drop.calls_seen < 0.36 * drop.calls_expected
    assert local("2026-04-23 12:00") < drop.recovered_at < local("2026-04-23 17:00")


@pytest.mark.parametrize("hours", [1, 2, 3, 4, 6, 30])
def test_the_end_of_a_silence_is_not_also_a_drop(hours):
    end = local("2026-04-21 10:00") + hours * HOUR
    result = replay(
        thinned(clinic("2026-04-06", 19, 200), "2026-04-21 10:00", f"{end:%F %R}", 0), CALENDAR, 0
    )
    assert (len(result.silences), result.drops) == (1, [])


def test_a_slow_day_is_not_a_drop():
    calls = thinned(clinic("2026-04-06", 19, 150), "2026-04-21 00:00", "2026-04-22 00:00", 0.7)
    result = replay(calls, CALENDAR, 0)
    assert result.silences == result.drops == []


def test_an_outage_that_nobody_recorded_teaches_nothing_but_a_change_of_hours_is_learnt():
    def wait_on_the_next_tuesday(silent_tuesdays):
        calls, morning = clinic("2026-03-02", 57), local("2026-04-28 08:00")
        for day in (date(2026, 4, 21) - timedelta(weeks=ago) for ago in range(silent_tuesdays)):
            calls = thinned(calls, f"{day} 00:00", f"{day} 23:00", 0)
        return page_after(morning, past_of(calls)) - morning

    assert abs(wait_on_the_next_tuesday(1) - wait_on_the_next_tuesday(0)) < HOUR / 6
    assert wait_on_the_next_tuesday(7) > 12 * HOUR


def test_silence_waits_longer_on_a_day_that_is_already_slow():
    def expected_by_the_page(share):
        calls = thinned(clinic("2026-04-06", 17, 100), "2026-04-21 00:00", "2026-04-21 13:00", share)
        [silence] = replay(thinned(calls, "2026-04-21 13:00", "2026-04-22 12:00", 0), CALENDAR, 0).silences
        return silence.calls_expected

    assert 1.15 < expected_by_the_page(0.5) / expected_by_the_page(1) < 2.5


def test_the_friday_after_thanksgiving_may_be_taken_off():
    calls = thinned(clinic("2026-11-02", 30), "2026-11-26 00:00", "2026-11-28 00:00", 0)
    assert replay(calls, CALENDAR, 4).silences == []


@pytest.mark.parametrize("hours", ["Mo-Fr 08:00-17:00", "Su 01:30-02:30", "24/7"])
@pytest.mark.parametrize("first", ["2026-03-02", "2026-10-26"], ids=["spring", "autumn"])
def test_a_new_line_is_probed_through_the_week_in_which_the_clocks_change(first, hours):
    probes = probes_of(clinic(first, 9, 5), 4, Calendar(ZONE, "US", hours=hours))
    assert len({probe.date() for probe in probes}) == 9


def steady(first, days, per_hour, hours=range(24)):
    """Calls in those hours of every day, holidays included."""
    chance, midnight = random.Random(5), local(first)
    moments = (midnight + 24 * days * HOUR * chance.random() for _ in range(per_hour * 24 * days))
    return sorted(at.replace(microsecond=0) for at in moments if at.hour in hours)


@pytest.mark.parametrize(
    "is_gone", [lambda call: call.weekday() == 4, lambda call: call.hour < 11], ids=["Fridays", "mornings"]
)
def test_new_hours_are_learnt_from_a_few_silences_and_the_rest_is_still_watched(is_gone):
    calls = [
        call for call in clinic("2026-01-19", 116, 70) if call < local("2026-03-16") or not is_gone(call)
    ]
    calls = thinned(calls, "2026-05-13 11:00", "2026-05-14", 0)
    *false_pages, outage = replay(calls, CALENDAR, 4).silences
    assert 3 <= len(false_pages) <= 4
    assert local("2026-05-13 11:00") < outage.paged_at < local("2026-05-13 14:30")


def test_outages_at_the_same_time_of_day_with_calls_in_between_are_not_new_hours():
    calls, days = clinic("2026-03-02", 57, 70), ["2026-04-14", "2026-04-16", "2026-04-20", "2026-04-22"]
    for day in days:
        calls = thinned(calls, f"{day} 08:00", f"{day} 11:30", 0)
    assert [str(silence.paged_at.date()) for silence in replay(calls, CALENDAR, 0).silences] == days


@pytest.mark.parametrize(
    ("rings", "hours", "pages"),
    [
        (range(24), None, 1),
        (range(8, 20), "24/7", 1),
        (range(8, 20), None, 0),
        (range(24), "24/7; PH off", 0),
    ],
)
def test_a_silent_holiday_pages_only_on_a_line_that_never_shuts(rings, hours, pages):
    calls = thinned(steady("2026-05-04", 24, 6, rings), "2026-05-25 09:00", "2026-05-25 20:00", 0)
    assert len(replay(calls, Calendar(ZONE, "US", hours=hours), 0).silences) == pages


def test_an_office_whose_agent_answers_at_all_hours_may_still_be_silent_on_a_holiday():
    assert replay(clinic("2026-05-04", 24, 200), Calendar(ZONE, "US", hours="24/7"), 0).silences == []


def test_what_a_line_did_not_spend_while_learning_is_not_spent_later():
    probes = probes_of(steady("2026-03-02", 57, 4), 4)
    assert sum(local("2026-03-30") <= probe < local("2026-04-27") for probe in probes) <= 1.05 * 4 * 28
