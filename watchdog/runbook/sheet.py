"""The largest print in which a runbook fits one sheet. It is reckoned here, since the page has no script."""

from math import ceil

from watchdog.runbook.content import Runbook
from watchdog.runbook.switch import Place, Step

SIZES = (95, 90, 85, 80, 75, 70, 65, 60)  # in tenths of a point. The stylesheet has a class for each
FEW_PEOPLE = 4  # more are listed across the whole sheet, in two columns
# As the stylesheet lays it out: the sheet in points, and the rest in lines of text.
_WIDTH, _HEIGHT = 527, 722
_LETTER_WIDTH, _LINE_HEIGHT = 0.5, 1.27
_ALWAYS_THERE, _FOR_NOTES = 43, 10


def print_size(book: Runbook) -> int:
    return next(
        (size for size in SIZES if _lines(book, size / 10) * size / 10 * _LINE_HEIGHT <= _HEIGHT), SIZES[-1]
    )


def has_many_people(book: Runbook) -> bool:
    return sum(len(alert.people) for alert in book.alerts) > FEW_PEOPLE


def _lines(book: Runbook, points: float) -> float:
    def wrapped(letters: int, share: float) -> int:
        return ceil(letters * _LETTER_WIDTH * points / (_WIDTH * share))

    def steps(listed: list[Step], place: Place) -> float:
        share = 0.95 if len(book.switch.by_hand) == 1 else 0.55 if place is Place.TWILIO else 0.36
        return sum(
            wrapped(len(each.text), share) + 1.3 * wrapped(len(each.value), share * 0.85) + 0.15
            for each in listed
        )

    heading = 1.6 * wrapped(len(book.name), 0.29) + wrapped(len(book.agency.name or ""), 0.42)
    health = sum(wrapped(len(each.what) + 40, 0.44) for each in book.health.troubles[:3]) + 2 * bool(
        book.switch.since
    )
    off = max(steps(way.off, way.place) for way in book.switch.by_hand)
    back = max(steps(way.back, way.place) for way in book.switch.by_hand)
    named = [
        sum(len(each.person.name) + 22 + 16 * bool(each.person.phone) for each in alert.people)
        for alert in book.alerts
    ]
    if not has_many_people(book):
        people: float = max(3, sum(wrapped(each, 0.46) for each in named))
    elif len(named) == 1:
        people = 3 + wrapped(named[0], 0.85)
    else:
        rows = [wrapped(each, 0.38) + 0.1 for each in named]
        people = 3 + (sum(rows) + max(rows)) / 2
    return (
        _ALWAYS_THERE
        + heading
        + health
        + off
        + back
        + people
        + _FOR_NOTES * bool(book.notes or book.operator)
    )
