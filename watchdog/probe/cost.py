"""What routine probes cost."""

from collections.abc import Iterable
from functools import partial

from watchdog.config.probing import Prices
from watchdog.config.settings import Line, Settings
from watchdog.core.probe import Placed

DAYS_IN_A_MONTH = 365 / 12
FULL_MINUTES, GREETING_MINUTES = 0.6, 0.1  # platforms bill by the second
GATHERS = 2


def dollars_each(prices: Prices, *, greeting_only: bool, taking_turns: bool) -> float:
    # Twilio rounds each of these up to the minute, however short the call.
    at_twilio = prices.outbound_minute + prices.inbound_minute + prices.recording_minute
    if greeting_only:
        return at_twilio + GREETING_MINUTES * prices.platform_minute
    return at_twilio + FULL_MINUTES * prices.platform_minute + taking_turns * GATHERS * prices.gather


def dollars_spent(prices: Prices, placed: Iterable[Placed]) -> float:
    return sum(
        each.calls * dollars_each(prices, greeting_only=each.greeting_only, taking_turns=not each.scripted)
        for each in placed
    )


def monthly_dollars(
    per_day: float, prices: Prices | None = None, *, always_full: bool = False, taking_turns: bool = False
) -> float:
    """For so many probes a day, of which the first is full. At list prices unless others are given."""
    each = partial(dollars_each, prices or Prices(), taking_turns=taking_turns)
    greeting, full = each(greeting_only=True), each(greeting_only=False)
    in_full = per_day if always_full else min(per_day, 1)
    return round((in_full * full + (per_day - in_full) * greeting) * DAYS_IN_A_MONTH, 2)


def monthly_cost(settings: Settings, line: Line) -> float:
    if settings.prober_for(line) is None:
        return 0.0
    return monthly_dollars(
        min(line.probe.daily_budget, line.probe.daily_cap),
        settings.prices if line.probe.record else settings.prices.model_copy(update={"recording_minute": 0}),
        always_full=line.probe.always_full or not line.agent.account,
        taking_turns=settings.public_url is not None,
    )
