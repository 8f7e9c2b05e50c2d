"""Acknowledging, muting, and marking a caller done."""

from datetime import timedelta

from fastapi import APIRouter, Response

from watchdog.capture import entries
from watchdog.core.words import printable
from watchdog.incidents import quiet
from watchdog.incidents.acknowledge import acknowledge, up_for_taking
from watchdog.reports.dashboard.line import status_of
from watchdog.store.backlog import misses_of
from watchdog.web.dashboard.visit import BacklogVisit, Form, LinesVisit, RefusedError, UnsealedForm

MUTE_HOURS = ("1", "2", "8", "24")

router = APIRouter()


@router.post("")
def take(visit: LinesVisit, form: UnsealedForm) -> Response:
    """The button behind a page's link. Opening the link is its confirmation, and the token its proof."""
    access = visit.access
    if form.get("take") != "yes" or not access.paged_about:
        raise RefusedError(400, "Nothing was changed", "Open the link, and press its button.")
    with visit.context.db.write() as tx:
        about = [access.incident(tx, each.id) for each in access.paged_about]
        for incident in up_for_taking(about, access.person):
            acknowledge(tx, access.settings, incident, access.person, "from the page's link", visit.now)
    return visit.go_to()


@router.get("/acknowledge/{number:id}")
def ask_to_acknowledge(visit: LinesVisit, number: int) -> Response:
    with visit.context.db.read() as tx:
        incident = visit.access.incident(tx, number)
    if not up_for_taking([incident], visit.access.person):
        return visit.go_to("incident", number)
    return visit.show("acknowledge", incident=incident, line=visit.access.line(incident.line))


@router.post("/acknowledge/{number:id}")
def acknowledge_one(visit: LinesVisit, number: int, _: Form) -> Response:
    access = visit.access
    with visit.context.db.write() as tx:
        acknowledge(
            tx, access.settings, access.incident(tx, number), access.person, "on the dashboard", visit.now
        )
    return visit.go_to("incident", number)


@router.get("/mute/{key}")
def ask_to_mute(visit: LinesVisit, key: str) -> Response:
    line = visit.access.line(key)
    with visit.context.db.read() as tx:
        until = status_of(tx, visit.access, line, visit.now).muted_until
    return visit.show("mute", line=line, until=until, choices=MUTE_HOURS)


@router.post("/mute/{key}")
def mute(visit: LinesVisit, key: str, form: Form) -> Response:
    line, name, hours = visit.access.line(key), visit.access.name, form.get("hours")
    with visit.context.db.write() as tx:
        if "off" in form:
            quiet.unmute(tx, line, name, visit.now)
        elif hours and hours in MUTE_HOURS:
            quiet.mute(
                tx, line, timedelta(hours=int(hours)), name, printable(form.get("reason", "")), visit.now
            )
        else:
            raise RefusedError(400, "Nothing was changed", "Choose for how long to mute the line.")
    return visit.go_to("line", key)


@router.post("/done/{number:id}")
def mark_done(visit: BacklogVisit, number: int, form: Form) -> Response:
    with visit.context.db.write() as tx:
        entry, name, did = visit.access.entry(tx, number), visit.access.name, "done"
        if entry.closed_at and entry.closed_by != name:
            did = "was-done"
        elif not entry.closed_at and form.get("calls") != str(len(misses_of(tx, [entry])[entry.id])):
            did = "rang-again"  # after the page was drawn, so whoever pressed has not dealt with that call
        else:
            entries.close(tx, [entry.id], by=name, note=form.get("note"), now=visit.now)
    back = {"line": visit.asked("line"), "page": visit.asked_number("page")}
    return visit.go_to("backlog", **back, did=did)
