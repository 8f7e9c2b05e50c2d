"""Each proof of life sets two deadlines. The daemon and the backtest both get them here.

Times are epoch seconds, and infinity is never. The model and the plan are those of the proof's local day.
"""

from datetime import UTC, datetime

from watchdog.volume.model import Model
from watchdog.volume.probes import ProbePlan

SLOWEST_PACE = 0.2


def page_deadline(model: Model, call_at: float, pace: float) -> float:
    """When silence alone pages: later if calls were already coming at a slow pace.

    A probe does not travel every carrier's path, so it does not put this off.
    """
    believed = SLOWEST_PACE + (1 - SLOWEST_PACE) * pace
    return model.surprise.reaches(model.surprise.at(call_at) + model.surprise_limit / believed)


def probe_deadline(plan: ProbePlan, proof_at: float, limits: tuple[float, float], page_at: float) -> float:
    """When to probe: after the proof, and in time for the page to say whether a probe got through."""
    soonest, latest = limits
    # Spelt out, since `min` and `max` would be most of the time that a backtest spends on each call.
    due = plan.wanted_after(proof_at)
    due = due if due > soonest else soonest
    due = due if due < latest else latest
    due = page_at if proof_at < page_at < due else due
    return due if due > proof_at else proof_at + 1


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
