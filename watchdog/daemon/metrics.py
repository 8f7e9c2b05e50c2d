"""The watchdog's figures, for Prometheus. Counts are read from the store, so a restart resets none."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from watchdog.core.incident import Severity
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import POLICIES, POOLS, Kind
from watchdog.probe.cost import dollars_each
from watchdog.reports.status import State, status
from watchdog.store import jobs, pages, spending


def own_health(*, is_healthy: bool, has_database: bool) -> Iterator[Metric]:
    """These need no database."""
    yield _gauge("healthy", "1 while scheduling, polling and delivery make progress.", {(): is_healthy})
    yield _gauge("database_up", "1 while the database can be read and written.", {(): has_database})


def collect(context: Context) -> Iterator[Metric]:
    settings, now = context.settings, context.clock.now()
    with context.db.read() as tx:
        report = status(tx, settings, list(settings.lines.values()), now)
        placed, failures, waiting = (
            spending.probes_placed(tx),
            pages.count_failures(tx),
            jobs.waiting_since(tx, now),
        )
    states = Counter(line.state for line in report.lines)
    ongoing = Counter(
        (each.severity, bool(each.acknowledged_by)) for line in report.lines for each in line.incidents
    )
    spent = sum(
        each.calls
        * dollars_each(settings.prices, greeting_only=each.greeting_only, taking_turns=not each.scripted)
        for each in placed
    )
    ages = dict.fromkeys(POOLS, 0.0)
    for kind, since in waiting.items():
        pool = POLICIES[Kind(kind)].pool.name
        ages[pool] = max(ages[pool], (now - since).total_seconds())

    yield _gauge("lines", "Lines in each state.", {(state,): states[state] for state in State}, ["state"])
    by_owner = {(each, str(has).lower()): ongoing[each, has] for each in Severity for has in (False, True)}
    yield _gauge("open_incidents", "Incidents that are open.", by_owner, ["severity", "acknowledged"])
    yield _gauge(
        "callers_to_ring_back", "Open backlog entries.", {(): sum(each.to_ring_back for each in report.lines)}
    )
    yield CounterMetricFamily("watchdog_probes", "Test calls placed.", sum(each.calls for each in placed))
    yield CounterMetricFamily("watchdog_probe_spend_dollars", "Their estimated cost.", spent)
    yield _gauge(
        "probe_budget_dollars", "What routine probes should cost a month.", {(): report.monthly_probe_cost}
    )
    by_pool = {(pool,): age for pool, age in ages.items()}
    yield _gauge("queue_age_seconds", "The oldest job that is due or running.", by_pool, ["pool"])
    yield _gauge("pages_owed", "Pages not delivered yet.", {(): report.pages_owed})
    yield CounterMetricFamily("watchdog_delivery_failures", "Tries to deliver a page that failed.", failures)
    yield _gauge("events_parked", "Events that relay_to did not take.", {(): report.events_parked})


def _gauge(name: str, means: str, values: Mapping[Any, float], labels: Sequence[str] = ()) -> Metric:
    family = GaugeMetricFamily(f"watchdog_{name}", means, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family
