"""Incidents that open together on one vendor are a storm: paged, owned and probed as one."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.incident import STORM_OF, Severity
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Observation
from watchdog.incidents.causes import CASES
from watchdog.store import incidents
from watchdog.store.incidents import Incident

JOINS_WITHIN = timedelta(minutes=30)  # of the last to open
_OF_ONE_ACCOUNT = (Cause.ACCOUNT_BLOCKED, Cause.ACCOUNT_SUSPENDED)


def join_storm(tx: Session, settings: Settings, line: Line, incident: Incident) -> None:
    """Store a new incident, in the storm that is going on or in one of its own."""
    incident.suspect = _suspect(settings, line, incident.diagnosis.cause, incident.diagnosis.layer)
    last = incidents.last_suspecting(tx, incident.suspect, incident.opened_at - JOINS_WITHIN)
    incident.insert(tx)
    incident.storm = last.storm if last else incident.id


def owner_of_storm(tx: Session, settings: Settings, incident: Incident) -> str | None:
    """Whoever took on the whole storm has the lines that fail later too, if on call for them."""
    if incident.storm == incident.id:
        return None
    earliest = incidents.open_in_storm(tx, incident.storm, limit=STORM_OF)
    owner, *others = {each.acked_by for each in earliest}
    alike = all(each.round_severity is incident.round_severity for each in earliest)
    is_theirs = owner in settings.on_call_for(settings.lines[incident.line])
    return owner if len(earliest) == STORM_OF and alike and is_theirs and not others else None


def is_raging(tx: Session, settings: Settings, line: Line, seen: Observation, now: datetime) -> bool:
    """Whether enough other lines are known to be down in this way that one failure will do."""
    assert seen.cause
    last = incidents.last_suspecting(tx, _suspect(settings, line, seen.cause, seen.layer), now - JOINS_WITHIN)
    return last is not None and len(_sample(tx, last)) == STORM_OF


def waits_for_the_sample(tx: Session, incident: Incident) -> bool:
    """A few lines are probed for the whole storm. As they recover, the next take their place."""
    sample = _sample(tx, incident)
    return len(sample) == STORM_OF and incident.id > sample[-1].id


def _sample(tx: Session, incident: Incident) -> list[Incident]:
    earliest = incidents.open_in_storm(tx, incident.storm, limit=STORM_OF)
    return [each for each in earliest if each.is_fault and each.diagnosis.severity is Severity.DOWN]


def _suspect(settings: Settings, line: Line, cause: Cause, layer: Layer | None) -> str:
    """Narrow enough that an outage of its own is never taken for part of another."""
    if cause in _OF_ONE_ACCOUNT:
        return f"{cause}/{line.telephony if cause is Cause.ACCOUNT_SUSPENDED else line.call_log}"
    # By provider, since each client may have an account of its own.
    account = settings.accounts.get(line.call_log or "")
    vendor = account.provider if account and layer is not Layer.CARRIER else Layer.CARRIER
    # How a vendor's outage shows depends on the way that each number is wired to it.
    is_unreached = CASES[cause].unanswered or cause is Cause.ON_FALLBACK
    return f"{'unreached' if is_unreached else cause}/{vendor}"
