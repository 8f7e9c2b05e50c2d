"""The business's own closures, as its calendar sees them."""

import random
from datetime import date, datetime, timedelta

import pytest

from tests.test_volume import ZONE, local
from watchdog.core.calendar import Calendar
from watchdog.core.closures import Closed, parse_closure
from watchdog.core.errors import UserError

WEEKDAYS = "Mo-Fr 08:00-17:00"


def calendar(*closed, hours=WEEKDAYS):
    return Calendar(ZONE, "US", hours=hours, closures=tuple(map(parse_closure, closed)))


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2027-08-02", "2027-08-02", "2027-08-03"),
        ("2027-08-02  to 2027-08-13", "2027-08-02", "2027-08-14"),
        ("2027-12-24 12:00", "2027-12-24 12:00", "2027-12-25"),
        ("2027-12-24 12:00 to 2027-12-26", "2027-12-24 12:00", "2027-12-27"),
        ("2027-03-05 9:30 to 24:00", "2027-03-05 09:30", "2027-03-06"),
        ("2027-03-05 to 2027-03-08T10:00", "2027-03-05", "2027-03-08 10:00"),
    ],
)
def test_forms(text, start, end):
    assert parse_closure(text) == Closed(datetime.fromisoformat(start), datetime.fromisoformat(end))


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        *[
            (odd, "cannot be read")
            for odd in ("", "August", "02/08/2027", "2027-08-02 to", "2027-08-02 to 13")
        ],
        *[(odd, "does not exist") for odd in ("2027-02-30", "2027-08-02 25:00", "9999-12-31", "0001-01-01")],
        ("2027-08-13 to 2027-08-02", "ends before it begins"),
        ("2027-08-13 14:00 to 12:00", "ends before it begins"),
        ("2027-08-02 to 2072-08-13", "more than a year"),
    ],
)
def test_mistakes_are_named(text, saying):
    with pytest.raises(UserError, match=saying):
        parse_closure(text)


def test_the_config_takes_a_bare_date_and_names_a_mistake(world):
    world.line["closed"] = [date(2027, 8, 2), "2027-08-13 to 2027-08-09"]
    result = world.cli("status")
    assert result.code == 2
    assert "ends before it begins" in result.err
    assert "2027-08-02" not in result.err


@pytest.mark.parametrize(("hours", "reopens"), [(WEEKDAYS, "2027-11-01 08:00"), (None, "2027-10-30 09:00")])
def test_staff_are_out_until_a_long_closure_is_over(hours, reopens):
    shut = calendar("2027-08-02 to 2027-10-29", hours=hours)
    assert shut.is_open(local("2027-07-30 10:00"))
    assert shut.stays_closed(local("2027-08-02 00:00"), timedelta(days=80))
    assert shut.next_opening(local("2027-08-01 10:00")) == local(reopens)


def test_a_line_that_is_always_open_closes_for_a_closure():
    assert calendar(hours="24/7").never_closes(local("2027-03-02 09:00"))
    assert not calendar("2027-12-25", hours="24/7").never_closes(local("2027-03-02 09:00"))


@pytest.mark.parametrize("seed", range(5))
def test_overlapping_closures_in_any_order(seed):
    chance, monday, hour = random.Random(seed), datetime.fromisoformat("2027-03-08"), timedelta(hours=1)
    starts = [monday + chance.randrange(120) * hour for _ in range(6)]
    closures = tuple(Closed(start, start + chance.randint(1, 20) * hour) for start in starts)
    shut = Calendar(ZONE, "US", hours=WEEKDAYS, closures=closures)
    for at in (monday + number * hour for number in range(120)):
        is_open = 8 <= at.hour < 17 and not any(each.start <= at < each.end for each in closures)
        assert shut.is_open(at.replace(tzinfo=ZONE)) == is_open
        assert shut.is_open(shut.next_opening(at.replace(tzinfo=ZONE)))


@pytest.mark.parametrize(
    ("hours", "day", "hours_closed"),
    [
        (f"{WEEKDAYS}; Aug 02-13 off", "2027-08-03", 24),
        (f"{WEEKDAYS}; Aug 02-13 off", "2027-08-07", 24),
        (f"{WEEKDAYS}; Aug 02-13 off", "2027-08-21", 0),
        (f"{WEEKDAYS}; Dec 23 08:00-12:00", "2027-12-23", 5),
        (f"{WEEKDAYS}; Dec 16 08:00-22:00; Dec 11 10:00-14:00", "2027-12-23", 0),
        (f"{WEEKDAYS}; Dec 11 10:00-14:00", "2027-12-18", 0),
        ("24/7; 2027 Jun 09 off", "2027-06-09", 24),
        ("Mo-Su 18:00-02:00", "2027-03-14", 0),
        ("24/7", "2027-11-07", 0),
    ],
)
def test_dated_exceptions_in_the_hours_are_closures_and_ordinary_nights_are_not(hours, day, hours_closed):
    closures = calendar(hours=hours).closures_on(date.fromisoformat(day))
    assert sum((end - start for start, end in closures), timedelta()) == timedelta(hours=hours_closed)
