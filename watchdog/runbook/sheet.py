"""How a runbook fits one sheet. It is reckoned here, since the page has no script."""

import re
from dataclasses import dataclass
from functools import partial
from math import ceil

from watchdog.runbook.content import Runbook
from watchdog.runbook.switch import Place, Step

SIZES = (95, 90, 85, 80, 75, 70, 65, 60)  # in tenths of a point. The stylesheet has a class for each
FEW_PEOPLE = 4  # more are listed across the whole sheet, in two columns
# As the stylesheet lays it out: the sheet in points, and the rest in lines of text.
_WIDTH, _HEIGHT = 527, 722
_LETTER_WIDTH, _LINE_HEIGHT = 0.5, 1.27
_ALWAYS_THERE, _PICTURE = 33, 9
_COLUMNS, _COLUMN_SHARE, _COLUMN_PRINT = 3, 0.31, 0.92
_BLOCK_END = re.compile(r"</(?:p|li|h3|tr|pre|figcaption)>|<br />|<hr />")
_FINDINGS_WORTH_SHRINKING_FOR = 3


@dataclass(frozen=True)
class Sheet:
    size: int
    findings: int  # how many are printed. The sheet says how many are not
    runs_over: bool  # the notes and the checklist begin a second page


def lay_out(book: Runbook) -> Sheet:
    """The largest print that holds it all. The lesser findings give way, and nothing else is ever cut."""

    def fits(size: int, findings: int | None) -> bool:
        points = size / 10
        rest = 0 if findings is None else _lines_in_columns(book, findings, points)
        return (_lines(book, points) + rest) * points * _LINE_HEIGHT <= _HEIGHT

    every = len(book.operator.findings) if book.operator else 0
    wanted = min(every, _FINDINGS_WORTH_SHRINKING_FOR)
    if size := next(
        (size for size in SIZES if fits(size, wanted)), SIZES[-1] if fits(SIZES[-1], 0) else None
    ):
        printed = next((each for each in range(every) if not fits(size, each + 1)), every)
        return Sheet(size, printed, runs_over=False)
    size = next((size for size in SIZES if fits(size, None)), SIZES[-1])
    return Sheet(size, every, runs_over=bool(book.notes or book.operator))


def has_many_people(book: Runbook) -> bool:
    return sum(len(alert.people) for alert in book.alerts) > FEW_PEOPLE


def _wrapped(points: float, letters: int, share: float) -> int:
    return ceil(letters * _LETTER_WIDTH * points / (_WIDTH * share))


def _lines_in_columns(book: Runbook, findings: int, points: float) -> float:
    html = "".join(note.html for note in book.notes)
    plain = re.sub(r'<(?:pre|p class="plain")>.*?</p(?:re)?>', _with_breaks, html, flags=re.DOTALL)
    blocks = [len(re.sub(r"<[^>]*>", "", each).strip()) for each in _BLOCK_END.split(plain)]
    if operator := book.operator:
        blocks += [len(each.title + each.evidence) + 14 for each in operator.checklist]
        blocks += [len(each) + 14 for each in operator.warnings]
        blocks += [len(each.rule + each.message + each.fix) + 14 for each in operator.findings[:findings]]
    lines = sum(_wrapped(points * _COLUMN_PRINT, each, _COLUMN_SHARE) + 0.15 for each in blocks if each)
    lines += 2 * bool(book.notes) + 5 * bool(operator)
    pictures = html.count("<img ")  # none can be shared between columns
    return (
        lines * _COLUMN_PRINT / _COLUMNS + _PICTURE * ceil(pictures / _COLUMNS) + bool(book.notes or operator)
    )


def _with_breaks(found: re.Match[str]) -> str:
    return found[0].replace("\n", "<br />")


def _lines(book: Runbook, points: float) -> float:
    wrapped = partial(_wrapped, points)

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
    checks = sum(wrapped(len(each) + 50, 1) for each in (book.switch.check_off, book.switch.check_back))
    asides = 3 * book.switch.has_button + book.staff_ring_first + book.alerts_wait_for_opening
    failures = sum(wrapped(len(each.callers_hear), 0.56) for each in book.route.failures)
    return _ALWAYS_THERE + heading + health + off + back + checks + asides + people + failures
