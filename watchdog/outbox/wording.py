"""What a page says. A lock screen shows only its top, so the evidence comes last."""

from collections import Counter
from datetime import datetime, timedelta

from watchdog.core.incident import Concern, Diagnosis, News
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause
from watchdog.core.words import count, local_time, printable, span
from watchdog.outbox.facts import Facts
from watchdog.outbox.message import Message
from watchdog.store.incidents import Incident

MOST_NAMED = 10
_QUIET = (Cause.SILENCE, Cause.UNPROBED_SILENCE, Cause.FEWER_CALLS)
_RECOVERIES = {
    Concern.ANSWERING: "answering again",
    Concern.TOOL: "reaching its tools again",
    Concern.PACE: "back to the usual pace",
    Concern.TRANSFER: "transferring calls again",
    Concern.ERRORS: "running without that error",
    Concern.CAPTURE: "sending post-call events again",
    Concern.RELAY: "reaching your automation again",
    Concern.PROBING: "being tested without side effects again",
    Concern.BYPASS: "in step with its kill switch again",
    Concern.BLINDNESS: "being watched in full again",
}


def word(facts: Facts) -> Message:
    news = facts.page.news
    if news.is_alert:
        return _alert(facts)
    title, *lines = _acknowledgement(facts) if news is News.ACKNOWLEDGED else _ending(facts)
    return Message(news, title, _body(*lines, _which(facts)), facts.page.thread or "", ends=facts.ends)


def _alert(facts: Facts) -> Message:
    page, first, diagnosis = facts.page, facts.incidents[0], _commonest(facts)
    state = f"{'still ' * page.is_reminder}{page.news}".upper()
    what = diagnosis.summary + ", again" * (not facts.is_summary and first.comebacks > 0)
    if len({each.diagnosis.cause for each in facts.incidents}) > 1:
        what = f"on most, {what}"
    hear, standing = f"Callers hear: {diagnosis.callers_hear}", _standing(facts, diagnosis)
    if ended_at := all(each.closed_at for each in facts.incidents) and first.closed_at:
        step = f"This page is late: the incident ended at {_when(facts, ended_at)}."
    else:
        step = f"Next: {diagnosis.next_step}"
    evidence = printable(f"{diagnosis.evidence} {diagnosis.changes} {first.vendors_say}", 600)
    return Message(
        page.news,
        title=f"{state}: {_who(facts)}: {what}",
        body=_body(hear, standing, step, _owner_and_link(facts), evidence, _which(facts)),
        thread=page.thread or "",
        brief=_body(hear, standing, step.partition(". ")[0].rstrip(".") + ".", _owner_and_link(facts)),
        aloud=f"{_who(facts)}: {what}. {hear} {_affected(facts, diagnosis)}".strip(),
    )


def _standing(facts: Facts, diagnosis: Diagnosis) -> str:
    unknown = "not known" if facts.incidents[0].concern is Concern.ANSWERING else None
    layer = f"Layer: {diagnosis.layer or unknown}." if diagnosis.layer or unknown else ""
    return f"{layer} Since {_since(facts)}. {_affected(facts, diagnosis)}".strip()


def _affected(facts: Facts, diagnosis: Diagnosis) -> str:
    if facts.affected:
        return f"{count(facts.affected, 'caller')} affected so far."
    if diagnosis.layer is Layer.CARRIER or diagnosis.cause in _QUIET:
        return "Callers affected: no log can show."
    return "" if facts.affected is None else "No caller seen to be affected yet."


def _owner_and_link(facts: Facts) -> str:
    owner, *others = {each.acked_by for each in facts.incidents if not each.closed_at} or {None}
    if owner and not others:
        has_it = "You have it." if owner == facts.page.person else f"{facts.settings.name_of(owner)} has it."
        return f"{has_it} Runbook: {facts.link}" if facts.link else has_it
    if facts.link:
        return f"Runbook and acknowledge: {facts.link}"
    return f"To take it: `watchdog ack {facts.incidents[0].id}{' --all' * facts.is_summary}`."


def _acknowledgement(facts: Facts) -> list[str]:
    owners = dict.fromkeys(facts.settings.name_of(each.acked_by or "somebody") for each in facts.incidents)
    return [
        f"ACKNOWLEDGED: {_who(facts)}: {' and '.join(owners)} {'has' if len(owners) == 1 else 'have'} it",
        f"The alert is: {_commonest(facts).summary}. You will hear when it is over.",
        f"Runbook: {facts.link}" if facts.link else "",
    ]


def _ending(facts: Facts) -> list[str]:
    first, diagnosis = facts.incidents[0], _commonest(facts)
    proof = printable(first.proof or "", 400)
    if facts.page.news is News.CLOSED:
        title = f"CLOSED: {_who(facts)}: {diagnosis.summary}"
        return [title, proof, "The watchdog cannot prove that it is fixed: check for yourself."]
    ended_at = max(each.closed_at or facts.now for each in facts.incidents)
    length = timedelta(
        seconds=round((ended_at - min(each.since for each in facts.incidents)).total_seconds())
    )
    lasted = f"{span(length)} from {_since(facts)}"
    if diagnosis.cause in _QUIET:  # which may span an ordinary night
        recovery, history = "getting calls again", f"The line was quiet for {lasted}."
    else:
        lasted += f", and came back {count(first.comebacks, 'time')}" * (
            first.comebacks > 0 and not facts.is_summary
        )
        recovery, history = (
            _RECOVERIES[first.concern],
            f"It lasted {lasted}. The alert was: {diagnosis.summary}.",
        )
    callers = f"{count(facts.to_ring_back, 'caller')} to ring back: see `watchdog backlog`."
    return [
        f"RECOVERED: {_who(facts)} {'are' if facts.is_summary else 'is'} {recovery}",
        history,
        callers if facts.to_ring_back else "No callers to ring back.",
        f"{count(facts.still_open, 'other line')} still to recover." * bool(facts.still_open),
        proof * (not facts.is_summary),
    ]


def _commonest(facts: Facts) -> Diagnosis:
    [(cause, _)] = Counter(each.diagnosis.cause for each in facts.incidents).most_common(1)
    return next(each.diagnosis for each in facts.incidents if each.diagnosis.cause is cause)


def _who(facts: Facts) -> str:
    lines = {each.line for each in facts.incidents}
    return count(len(lines), "line") if len(lines) > 1 else _name(facts, facts.incidents[0])


def _which(facts: Facts) -> str:
    if facts.is_summary:
        named = [f"{_name(facts, each)} ({each.id})" for each in facts.incidents[:MOST_NAMED]]
        more = len(facts.incidents) - len(named)
        return f"Incidents: {', '.join(named)}{f' and {more} more' * bool(more)}."
    incident = facts.incidents[0]
    line = facts.settings.lines.get(incident.line)
    return f"Incident {incident.id}, line {incident.line}{f' ({line.public_number})' if line else ''}."


def _name(facts: Facts, incident: Incident) -> str:
    line = facts.settings.lines.get(incident.line)
    return printable(line.name, 60) if line else incident.line


def _since(facts: Facts) -> str:
    since = min(each.since for each in facts.incidents)
    return f"{_when(facts, since)} {since.astimezone(facts.settings.zone_of(facts.incidents[0].line)):%Z}"


def _when(facts: Facts, moment: datetime) -> str:
    return local_time(moment, facts.settings.zone_of(facts.incidents[0].line), now=facts.now)


def _body(*lines: str) -> str:
    return "\n".join(filter(None, lines))
