"""Whether the polling and probing that a config asks for can be done. Plain arithmetic: no store, no vendor.

Twilio starts one call a second on an account. No vendor publishes a limit on API requests, so there the
limit is what our own pools send. Route proofs and audits cannot overrun: `jobs/pace.py` sets their rate.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from watchdog.config.settings import PROBES_AT_ONCE, Line, PlatformAccount, Provider, Settings
from watchdog.jobs.kinds import AUDIO, FETCHES, VENDORS
from watchdog.probe.cost import FULL_MINUTES, GREETING_MINUTES

BUSY_SECONDS = timedelta(hours=10).total_seconds()  # of a day: its calls, and probes that follow them
REQUEST_SECONDS = 0.5
CONNECTING_SECONDS = 9  # for which a probe is in flight besides its conversation
HEARING_SECONDS = 1  # for each recording
CALLS_A_SECOND = 1


@dataclass(frozen=True)
class Load:
    what: str  # continues "The schedule needs 3"
    needed: float
    limit: float
    account: str | None  # None if all lines share it
    fix: str

    @property
    def is_met(self) -> bool:
        return self.needed <= self.limit

    def __str__(self) -> str:
        return f"The schedule needs {round(self.needed, 2):g} {self.what}; the limit is {self.limit:g}."


def loads(settings: Settings, calls_a_day: Mapping[str, int]) -> list[Load]:
    """In the busy hours. `calls_a_day` is by account."""
    return [*_probing(settings), *_reading(settings, calls_a_day)]


def tightest(settings: Settings, every: list[Load], line: Line) -> Load | None:
    """Of the loads that the line has a part in, the one nearest to its limit or furthest past it."""
    accounts = {None, settings.prober_for(line), *line.accounts}
    its = (load for load in every if load.account in accounts)
    return max(its, key=lambda load: load.needed / load.limit, default=None)


def _probing(settings: Settings) -> Iterator[Load]:
    in_flight, dialled, recorded = defaultdict[str, float](float), defaultdict[str, float](float), 0.0
    for line in settings.lines.values():
        if prober := settings.prober_for(line):
            a_day = min(line.probe.daily_budget, line.probe.daily_cap)
            rate = 1 / line.probe.every.total_seconds() if line.probe.every else a_day / BUSY_SECONDS
            in_flight[line.agent.account or prober] += rate * _probe_seconds(line, a_day)
            dialled[prober] += rate
            recorded += rate * line.probe.record

    fewer = "probe less often (probe.per_day, probe.every)"
    for name, needed in in_flight.items():
        account, what = settings.accounts[name], f"test calls at once on account {name}"
        if isinstance(account, PlatformAccount):
            fix = f"Set its probes_at_once to {ceil(needed)}, if its plan has lines to spare; or {fewer}."
            yield Load(what, needed, account.probes_at_once, name, fix)
        else:
            yield Load(what, needed, PROBES_AT_ONCE, name, f"Name the lines' agent.account, or {fewer}.")
    for name, rate in dialled.items():
        fix = f"Give more Twilio accounts a probe_from, or {fewer}."
        yield Load(f"test calls a second from account {name}", rate, CALLS_A_SECOND, name, fix)
    if recorded:
        fix = f"Set probe.record to false on some lines, or {fewer}."
        yield Load("recordings judged a second", recorded, AUDIO.threads / HEARING_SECONDS, None, fix)


def _probe_seconds(line: Line, a_day: float) -> float:
    """On average: the day's first is a full one, and the rest may stop at the greeting."""
    in_full = 1 if line.probe.always_full or not line.agent.account else min(1 / a_day, 1)
    return CONNECTING_SECONDS + 60 * (in_full * FULL_MINUTES + (1 - in_full) * GREETING_MINUTES)


def _reading(settings: Settings, calls_a_day: Mapping[str, int]) -> Iterator[Load]:
    polls = {
        name: 1 / settings.accounts[name].poll_every.total_seconds() for name in settings.polled_accounts
    }
    if polls:
        most = VENDORS.threads / 2 / REQUEST_SECONDS  # probes need the other half
        yield Load("polls a second", sum(polls.values()), most, None, "Raise poll_every on the accounts.")
    for name in sorted(polls):
        if settings.accounts[name].provider in (Provider.RETELL, Provider.ELEVENLABS):  # list no transcripts
            rate, most = calls_a_day.get(name, 0) / BUSY_SECONDS, FETCHES.per_peer / REQUEST_SECONDS
            fix = "Spread the lines over more accounts, or send their webhooks to the watchdog."
            yield Load(f"calls fetched a second from account {name}", rate, most, name, fix)
