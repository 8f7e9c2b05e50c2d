"""Each proof of life sets two deadlines. The daemon and the backtest both get them here.

Times are epoch seconds, and infinity is never. The model and the plan are those of the proof's local day.
"""

import math
from datetime import UTC, datetime

from watchdog.volume.model import Model
from watchdog.volume.probes import ProbePlan


def page_deadline(model: Model, call_at: float) -> float:
    """When silence alone pages. A probe does not travel every carrier's path, so it does not put this off."""
    return model.surprise.reaches(model.surprise.at(call_at) + model.surprise_limit)


def probe_deadline(plan: ProbePlan, proof_at: float, limits: tuple[float, float], page_at: float) -> float:
    """When to probe: after the proof, and in time for the page to say whether a probe got through."""
    soonest, latest = limits
    due = min(max(plan.wanted_after(proof_at), soonest), latest, page_at if page_at > proof_at else math.inf)
    return due if due > proof_at else proof_at + 1


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
