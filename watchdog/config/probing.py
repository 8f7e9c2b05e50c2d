"""How a line is probed, and what that costs."""

import re
from datetime import timedelta
from math import ceil
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr
from pydantic_core import PydanticCustomError

from watchdog.config import values
from watchdog.config.keys import Amount, Keys, Language, Words
from watchdog.config.values import Duration
from watchdog.core.durations import LONGEST
from watchdog.core.words import span

FOLLOW_UP_ALLOWANCE = 12  # probes a day, kept back for confirming a failure and seeing it end
SLOWEST_REQUEST = timedelta(seconds=30)


def _mistake(cause: str, fix: str) -> PydanticCustomError:
    return PydanticCustomError("mistake", "", {"cause": cause, "fix": fix})


def _keys_of_a_phone(digits: str) -> str:
    if not re.fullmatch(r"[0-9*#wW]{1,32}", digits):
        fix = 'Use up to 32 of 0-9, * and #, with w to wait half a second and W a second, as in "WWW1".'
        raise _mistake("These are not keys that a phone can press.", fix)
    return digits


def _sendable(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in headers.items():
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise _mistake(
                "A header's name has a space or a stray character in it.", "Write it like X-Api-Key."
            )
        if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value.get_secret_value()):
            raise _mistake(f"The header {name} is empty, or has a stray character in it.", "Copy it again.")
    return headers


def _shortly_named(requests: dict[str, "Request"]) -> dict[str, "Request"]:
    if not all(re.fullmatch(r"\w[\w.-]{0,59}", name) for name in requests):
        raise _mistake("A request needs a short name.", "Use up to 60 letters, digits, - and _.")
    return requests


def _between(least: timedelta, most: timedelta) -> AfterValidator:
    def check(length: timedelta) -> timedelta:
        if not least <= length <= most:
            raise _mistake(f"{span(length)} is out of range here.", f"Use {span(least)} to {span(most)}.")
        return length

    return AfterValidator(check)


class Request(Keys):
    """A GET, or with a body a POST, that changes nothing."""

    url: values.SecretUrl
    headers: Annotated[dict[str, SecretStr], AfterValidator(_sendable)] = Field(default_factory=dict)
    body: SecretStr | None = None
    status: Annotated[int, Field(ge=200, le=599)] | None = None  # by default, any 2xx
    expect: values.Several[Words] = ()
    within: Annotated[Duration, _between(timedelta(seconds=1), SLOWEST_REQUEST)] | None = None
    every: Annotated[Duration, _between(timedelta(minutes=1), timedelta(days=7))] = timedelta(minutes=5)


class Probing(Keys):
    question: Words = "What are your opening hours?"
    expect: Annotated[tuple[Words, ...], BeforeValidator(values.split_at_commas)] = ()
    language: Language = "en-US"
    per_day: Amount = 4
    every: Annotated[Duration, _between(timedelta(minutes=1), LONGEST)] | None = None
    max_per_day: Annotated[int, Field(ge=1)] | None = None
    when_closed: bool = False
    always_full: bool = False
    record: bool = True
    transcribe: bool = True  # where the speech extra is installed
    digits: Annotated[str, AfterValidator(_keys_of_a_phone)] | None = None
    tool: Words | None = None
    requests: Annotated[dict[str, Request], AfterValidator(_shortly_named)] = Field(default_factory=dict)

    @property
    def daily_budget(self) -> float:
        return timedelta(days=1) / self.every if self.every else self.per_day

    @property
    def daily_cap(self) -> int:
        # A budget is an average over the week, so a busy day may take twice its share.
        routine = self.daily_budget + 1 if self.every else 2 * self.per_day
        return self.max_per_day or ceil(routine) + FOLLOW_UP_ALLOWANCE


class Prices(Keys):
    """US list prices in dollars, for the estimate of what probing costs."""

    outbound_minute: Amount = 0.014
    inbound_minute: Amount = 0.0085
    recording_minute: Amount = 0.0025
    gather: Amount = 0.02
    platform_minute: Amount = 0.12
