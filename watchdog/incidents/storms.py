"""Incidents that open together on one vendor are a storm: paged, owned and probed as one."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.incident import STORM_OF, Concern, Severity
from watchdog.core.layer import Layer
from watchdog.store import incidents
from watchdog.store.incidents import Incident

JOINS_WITHIN = timedelta(minutes=30)  # of the last to open


def join_storm(tx: Session, settings: Settings, line: Line, incident: Incident) -> None:
    """Store a new incident, in the storm that is going on or in one of its own."""
    incident.suspect = _suspect(settings, line, incident.concern, incident.diagnosis.layer)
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


def is_raging(tx: Session, settings: Settings, line: Line, layer: Layer | None, now: datetime) -> bool:
    """Whether enough of this line's vendor's other lines are known to be down that one failure will do."""
    last = incidents.last_suspecting(
        tx, _suspect(settings, line, Concern.ANSWERING, layer), now - JOINS_WITHIN
    )
    return last is not None and len(_sample(tx, last)) == STORM_OF


def waits_for_the_sample(tx: Session, incident: Incident) -> bool:
    """A few lines are probed for the whole storm. As they recover, the next take their place."""
    sample = _sample(tx, incident)
    return len(sample) == STORM_OF and incident.id > sample[-1].id


def _sample(tx: Session, incident: Incident) -> list[Incident]:
    earliest = incidents.open_in_storm(tx, incident.storm, limit=STORM_OF)
    return [each for each in earliest if each.is_fault and each.diagnosis.severity is Severity.DOWN]


def _suspect(settings: Settings, line: Line, concern: Concern, layer: Layer | None) -> str:
    """By provider, since each client may have an account of its own."""
    account = settings.accounts.get(line.call_log or "")
    return f"{concern}/{account.provider if account and layer is not Layer.CARRIER else Layer.CARRIER}"
