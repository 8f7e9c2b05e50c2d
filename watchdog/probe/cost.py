"""What a line's routine probes cost."""

from watchdog.config.settings import Line, Settings

DAYS_IN_A_MONTH = 365 / 12
TYPICAL_MINUTES = 0.6  # platforms bill by the second; Twilio rounds each leg up to the minute
GATHERS = 2


def monthly_cost(settings: Settings, line: Line) -> float:
    """Dollars: our call, the same call arriving at the agent's number, and the platform's minutes."""
    if settings.prober_for(line) is None:
        return 0.0
    prices = settings.prices
    each = prices.outbound_minute + prices.inbound_minute + TYPICAL_MINUTES * prices.platform_minute
    each += GATHERS * prices.gather if settings.public_url else 0
    per_day = min(line.probe.daily_budget, line.probe.daily_cap)
    return round(each * per_day * DAYS_IN_A_MONTH, 2)
