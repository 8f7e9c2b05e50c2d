"""What a page says: what is wrong, what callers hear, and what to do next."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

from watchdog.config.settings import Line
from watchdog.core.incident import Concern, News
from watchdog.core.observation import Cause
from watchdog.core.words import local_time, printable, span
from watchdog.store.incidents import Incident

_RECOVERIES = {
    Concern.ANSWERING: "is answering again",
    Concern.TOOL: "has its tool working again",
    Concern.PACE: "is keeping its usual pace again",
    Concern.TRANSFER: "is transferring calls again",
    Concern.ERRORS: "is running without that error again",
    Concern.CAPTURE: "is sending post-call events again",
    Concern.RELAY: "is reaching your automation again",
    Concern.PROBING: "is being tested without side effects again",
    Concern.BYPASS: "has its kill switch in order again",
    Concern.BLINDNESS: "is being watched in full again",
}


@dataclass(frozen=True)
class Message:
    news: News
    title: str
    body: str
    thread: str  # the same for every message about one incident


def word(news: News, incident: Incident, line: Line | None, now: datetime) -> Message:
    name = printable(line.name, 60) if line else incident.line
    zone = line.timezone if line else ZoneInfo("UTC")
    when = partial(local_time, zone=zone, now=now)
    diagnosis, since = incident.diagnosis, f"{when(incident.since)} {incident.since.astimezone(zone):%Z}"
    title = f"{news.upper()}: {name}: {diagnosis.summary}"
    facts = [
        f"Incident {incident.id}",
        f"line {incident.line}" + (f" ({line.public_number})" if line else ""),
    ]
    match news:
        case News.RECOVERED:
            seconds = round(((incident.closed_at or now) - incident.since).total_seconds())
            lasted = f"{span(timedelta(seconds=seconds))} from {since}"
            if diagnosis.cause in (Cause.SILENCE, Cause.UNPROBED_SILENCE):  # which may span an ordinary night
                recovery, history = "is getting calls again", f"The line was quiet for {lasted}."
            else:
                recovery = _RECOVERIES[incident.concern]
                history = f"It lasted {lasted}. The alert was: {diagnosis.summary}."
            title, lines = f"RECOVERED: {name} {recovery}", [incident.proof, history]
        case News.CLOSED:
            lines = [incident.proof, "The watchdog cannot prove that it is fixed: check for yourself."]
        case _:
            late = (
                incident.closed_at and f"This page is late: the incident ended at {when(incident.closed_at)}."
            )
            lines = [diagnosis.evidence, diagnosis.changes, f"Callers hear: {diagnosis.callers_hear}"]
            lines.append(late or f"Next: {diagnosis.next_step}")
            facts += [f"layer: {diagnosis.layer}"] * bool(diagnosis.layer) + [f"since {since}"]
    body = "\n".join(filter(None, [*lines, ", ".join(facts) + "."]))
    return Message(news, title, body, thread=f"watchdog-{incident.id}-{incident.opened_at:%Y%m%d%H%M%S}")
