"""Forget what was found by a check that can never pass again, as when the config no longer makes it."""

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.observation import Check
from watchdog.incidents.observe import Symptoms, close, revise
from watchdog.jobs.context import Context
from watchdog.store import checks, incidents
from watchdog.store.incidents import Incident


def checks_on(context: Context, line: Line) -> set[Check]:
    agent, prober = line.agent, context.settings.prober_for(line)
    platform = context.vendors.platforms.get(agent.account or "")
    needs = {
        Check.PROBE: prober,
        Check.PROBE_EFFECTS: prober and platform,
        Check.PUBLIC_URL: prober and context.settings.public_url,
        Check.WEBHOOKS: platform and agent.webhooks is not False,
        Check.CALLS: True,
        Check.PLATFORM_LOG: platform,
        Check.TWILIO_LOG: line.telephony,
        Check.CALL_DETAILS: line.call_log,
        Check.SILENCE: line.call_log,
        Check.VOLUME: line.call_log,
        Check.PROBE_PACE: prober,
        Check.PROBE_TOOL: prober and platform,
        Check.REQUEST: True,
        **dict.fromkeys((Check.TOOL, Check.FAILURES, Check.TRANSFERS, Check.PACE, Check.ERRORS), True),
        Check.ROUTE: line.accounts,
        Check.FALLBACK: True,
        Check.BYPASS: True,
        Check.RELAY: line.relay_to,
        Check.ACCOUNT_RELAY: context.settings.relay_for(agent.account or "", None),
        Check.AUDIT: agent.exports or (platform and agent.id),
    }
    return {check for check, needed in needs.items() if needed}


def _is_made(check: Check, subject: str, line: Line, checked: set[Check]) -> bool:
    if check is Check.REQUEST:
        return subject in line.probe.requests
    return check in checked and (check is not Check.PROBE_TOOL or subject == line.probe.tool)


def retire_checks(tx: Session, context: Context) -> None:
    lines = context.settings.lines
    made = {line.id: checks_on(context, line) for line in lines.values()}
    for line_id, check, subject in checks.names(tx):
        if not ((line := lines.get(line_id)) and _is_made(check, subject, line, made[line_id])):
            tx.delete(checks.standing(tx, line_id, check, subject))
    for incident in incidents.all_open(tx):
        line = lines.get(incident.line)
        left = tuple(
            symptom
            for symptom in incident.symptoms
            if line
            and _is_made(symptom.check, symptom.subject, line, made[line.id])
            and (not symptom.by_ear or context.settings.public_url or line.probe.record)
        )
        gone = "check that found this" if line else "line"
        _keep_only(tx, context, incident, left, f"The {gone} is no longer in the config.")


def lapse(tx: Session, context: Context, incident: Incident, check: Check, why: str) -> None:
    """Drop what a check found, since no proof of its end can be had."""
    if standing := checks.standing(tx, incident.line, check, incident.subject):
        tx.delete(standing)
    _keep_only(
        tx, context, incident, tuple(each for each in incident.symptoms if each.check is not check), why
    )


def _keep_only(tx: Session, context: Context, incident: Incident, left: Symptoms, why: str) -> None:
    if not left:
        close(tx, incident, why, context.clock.now(), proven=False)
    elif left != incident.symptoms:
        revise(tx, context, incident, left)
