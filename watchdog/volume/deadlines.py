"""Each proof of life sets two deadlines. The daemon and the backtest both get them here."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from watchdog.volume.model import Model


@dataclass(frozen=True)
class LastProof:
    """The last real call and the last passing probe. At least one is set."""

    call_at: datetime | None
    probe_at: datetime | None


@dataclass(frozen=True)
class Deadlines:
    next_probe_at: datetime | None
    silence_page_at: datetime | None


def deadlines(model: Model, proof: LastProof, probes_per_day: float) -> Deadlines:
    """When to probe, and when silence alone pages, if no call arrives first. None is never.

    `model` is that of the local day of the later proof. The probe is due after that proof. The page may be
    overdue: a probe does not travel every carrier's path, so it does not excuse silence.
    """
    call_at = proof.call_at.timestamp() if proof.call_at else -math.inf
    probe_at = proof.probe_at.timestamp() if proof.probe_at else -math.inf
    latest = max(call_at, probe_at)

    page = probe = math.inf
    if proof.call_at:
        page = model.surprise.reaches(model.surprise.at(call_at) + model.surprise_limit)
    if probes_per_day:
        probe = max(model.probes.plan(probes_per_day).next_probe(latest, probe_at), latest + 1)
        if page > latest:  # so that the page can say whether a probe got through
            probe = min(probe, page)
    return Deadlines(_moment(probe), _moment(page))


def _moment(seconds: float) -> datetime | None:
    return None if seconds == math.inf else datetime.fromtimestamp(seconds, UTC)
