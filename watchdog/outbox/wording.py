"""What a page says: what is wrong, what callers hear, and what to do next."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from watchdog.config.settings import Line
from watchdog.core.incident import Concern, News
from watchdog.core.observation import Cause
from watchdog.core.words import local_time, printable, span
from watchdog.store.incidents import Incident

_RECOVERIES = {
    Concern.ANSWERING: "is answering again",
    Concern.CAPTURE: "is sending post-call events again",
    Concern.PROBING: "is being tested without side effects again",
    Concern.BLINDNESS: "is being watched in full again",
}


@dataclass(frozen=True)
class Message:
    news: News
    title: str
    body: str
    thread: str  # the same for every message about one incident


def word(news: News, incident: Incident, line: Line | None, now: datetime) -> Message:
    name, zone = (printable(line.name, 60), line.timezone) if line else (incident.line, ZoneInfo("UTC"))
    diagnosis, since = incident.diagnosis, local_time(incident.since, zone, now=now)
    if news is News.RECOVERED:
        lasted = f"{span((incident.closed_at or now) - incident.since)} from {since}"
        title = f"RECOVERED: {name} {_RECOVERIES[incident.concern]}"
        lines = [incident.proof or "", f"It lasted {lasted}. The alert was: {diagnosis.summary}."]
        if diagnosis.cause in (Cause.SILENCE, Cause.UNPROBED_SILENCE):  # which may span an ordinary night
            title, lines[1] = f"RECOVERED: {name} is getting calls again", f"The line was quiet for {lasted}."
    else:
        title = f"{news.upper()}: {name}: {diagnosis.summary}"
        lines = [diagnosis.evidence, f"Callers hear: {diagnosis.callers_hear}"]
        if incident.closed_at:
            lines.append(
                f"This page is late: it recovered at {local_time(incident.closed_at, zone, now=now)}."
            )
        else:
            lines.append(f"Next: {diagnosis.next_step}")
    facts = [
        f"Incident {incident.id}",
        f"line {incident.line}" + (f" ({line.public_number})" if line else ""),
    ]
    if news is not News.RECOVERED:
        facts += [f"layer: {diagnosis.layer}"] if diagnosis.layer else []
        facts.append(f"since {since}")
    thread = f"watchdog-{incident.id}-{incident.opened_at:%Y%m%d%H%M%S}"
    return Message(news, title, "\n".join([*lines, ", ".join(facts) + "."]), thread)
