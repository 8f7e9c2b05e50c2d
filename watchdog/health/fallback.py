"""A caller who reaches the fallback has not reached the agent."""

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, failed
from watchdog.core.words import clock_time
from watchdog.store import bypasses, calls

RUNNING = 3  # callers, with no conversation between them, before it is more than a blip


def check_fallback(tx: Session, line: Line) -> Observation | None:
    if not (fallen := calls.last_fallen_back(tx, line.id, RUNNING)):
        return None
    # Those whom a person sent there are no news.
    sent = [(each.began_at, each.ended_at) for each in bypasses.reaching(tx, line.id, fallen[-1].at)]
    times = [row.at for row in fallen if not any(start <= row.at <= (end or row.at) for start, end in sent)]
    if not times or times[0] != fallen[0].at:
        return None
    talked_at = calls.last_proof_at(tx, line.id, line.call_log) if line.call_log else None
    when = clock_time(times[0], line.timezone)
    if len(times) == RUNNING and (talked_at is None or talked_at < times[-1]):
        evidence, cause = (
            f"The last {RUNNING} callers reached the fallback, most recently at {when}.",
            Cause.ON_FALLBACK,
        )
    else:
        evidence, cause = f"A caller reached the fallback at {when}.", Cause.FELL_BACK
    return failed(Check.FALLBACK, times[0], evidence, cause, Layer.PLATFORM)
