"""How a line is probed, and what that costs."""

from datetime import timedelta
from math import ceil
from typing import Annotated

from pydantic import BeforeValidator, Field

from watchdog.config import values
from watchdog.config.keys import Amount, Keys, Language, Words
from watchdog.config.values import Duration

FOLLOW_UP_ALLOWANCE = 12  # probes a day, kept back for confirming a failure and seeing it end


class Probing(Keys):
    question: Words = "What are your opening hours?"
    expect: Annotated[tuple[Words, ...], BeforeValidator(values.split_at_commas)] = ()
    language: Language = "en-US"
    per_day: Amount = 4
    every: Duration | None = None
    max_per_day: Annotated[int, Field(ge=1)] | None = None
    when_closed: bool = False
    always_full: bool = False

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
