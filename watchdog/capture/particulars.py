"""A caller's name, number and reason, from wherever in a call they were left. Nothing is invented."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from watchdog.capture.fields import fields_of
from watchdog.capture.forms import Form, analysis_fields, form_of, tool_form, variable_fields
from watchdog.capture.keys import Holds
from watchdog.capture.names import best_name, latest_name, other_names
from watchdog.capture.own_words import first_words, numbers_spoken
from watchdog.core.backlog import Particulars
from watchdog.core.call import Caller
from watchdog.core.errors import UserError
from watchdog.core.phones import parse_number, reported_number
from watchdog.core.prose.spoken_numbers import numbers_in
from watchdog.core.prose.wording import to_ascii
from watchdog.core.words import printable

LONGEST_NAME, LONGEST_REASON = 80, 500


def particulars(caller: Caller, country: str, not_theirs: Collection[str]) -> Particulars:
    """`not_theirs` holds, in E.164, the numbers that cannot be the one to ring."""
    messages = [form_of(fields_of(each.arguments), in_message=True) for each in reversed(caller.messages)]
    variables, analysis = list(variable_fields(caller)), list(analysis_fields(caller))
    collected = form_of(variables)
    collected.pop(Holds.NOTE, None)  # a variable called `message` is whatever the last tool answered
    rest = [*map(tool_form, reversed(caller.tools)), collected, form_of(analysis)]
    transcript = caller.transcript or ()

    def usable(written: Iterable[str]) -> list[str]:
        numbers = (_e164(digits, country) for digits in written)
        return [number for number in numbers if number and number not in not_theirs]

    # Models copy the caller ID into tools unasked, so any other number says more.
    elsewhere = usable(chain(_numbers(rest), numbers_spoken(transcript)))
    numbers = usable(_numbers(messages)) or sorted(elsewhere, key=lambda number: number == caller.number)
    everything = chain(variables, analysis, *(fields_of(tool.arguments) for tool in caller.tools))
    name = latest_name(messages) or best_name(rest, other_names(everything, transcript))
    reason = _reasons_left(messages) or _reason(rest) or first_words(transcript, LONGEST_REASON)
    if aside := _more_than_a_number(messages, is_read=bool(usable(_numbers(messages)))):
        reason = f"{printable(reason or '', LONGEST_REASON - 100)} (number as given: {aside})".strip()
    return Particulars(
        name=name and printable(name, LONGEST_NAME),
        given_number=numbers[0] if numbers else None,
        reason=reason and printable(reason, LONGEST_REASON),
    )


def _numbers(forms: list[Form]) -> Iterator[str]:
    for form in forms:
        for field in (*form[Holds.CALL_BACK_NUMBER], *form[Holds.NUMBER]):
            if "_" not in field.value:  # an id, which models put where they have no number
                yield from (number.digits for number in numbers_in(to_ascii(field.value[:200])))


def _more_than_a_number(messages: list[Form], *, is_read: bool) -> str | None:
    """A local number, an extension or a second number means something to the front desk, if not to us."""
    given = next(
        (each.value for form in messages for each in (*form[Holds.CALL_BACK_NUMBER], *form[Holds.NUMBER])), ""
    )
    groups = re.findall(r"\d[\d ().-]*", given[:200])
    is_local = not is_read and 5 <= sum(map(str.isdigit, given)) < 10 and "_" not in given
    return printable(given, 70) if is_local or (is_read and len(groups) > 1) else None


def _e164(digits: str, country: str) -> str | None:
    if len(set(digits[-7:])) == 1 or digits.endswith(("1234567890", "123456789")):
        return None  # what a model writes when it must write something
    with suppress(UserError):
        return reported_number(parse_number(digits, country))
    return None


def _reasons_left(messages: list[Form]) -> str | None:
    """Oldest first, without those that another repeats."""
    kept: dict[str, str] = {}
    for form in reversed(messages):
        for field in form[Holds.REASON] or form[Holds.NOTE]:
            gist = f" {field.value[:LONGEST_REASON].casefold().rstrip('.!')} "
            if not any(gist in other for other in kept):
                kept = {other: text for other, text in kept.items() if other not in gist} | {
                    gist: field.value
                }
    if sum(len(text) + 2 for text in kept.values()) > LONGEST_REASON:
        share = max(40, LONGEST_REASON // len(kept) - 2)
        return "; ".join(printable(text, share) for text in kept.values())
    return "; ".join(kept.values()) or None


def _reason(forms: list[Form]) -> str | None:
    return next((each.value for form in forms for each in (*form[Holds.REASON], *form[Holds.NOTE])), None)
