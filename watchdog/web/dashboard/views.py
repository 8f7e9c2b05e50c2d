"""The pages that only show."""

from fastapi import APIRouter, Response

from watchdog.config.settings import PAGES_NOBODY
from watchdog.incidents.acknowledge import up_for_taking
from watchdog.reports.dashboard.access import NotYoursError, Part
from watchdog.reports.dashboard.callers import callers
from watchdog.reports.dashboard.incident import incident_page, recording
from watchdog.reports.dashboard.line import line_page
from watchdog.reports.dashboard.lines import overview
from watchdog.runbook.content import stored_runbook
from watchdog.runbook.view import Links, runbook_view
from watchdog.store import bypasses, voicemails
from watchdog.web.dashboard.visit import (
    AnyVisit,
    BacklogVisit,
    LinesVisit,
    RefusedError,
    RunbookVisit,
    html_page,
)
from watchdog.web.voicemail import in_part

router = APIRouter()


@router.get("")
@router.get("/")
def home(visit: AnyVisit) -> Response:
    """Chat previews and mail scanners open every link, so a page's shows no caller here."""
    access, about = visit.access, visit.access.paged_about
    if len(about) > 1:
        with visit.context.db.read() as tx:
            bypassed = set(bypasses.all_open(tx))
        return visit.show(
            "storm", about=about, to_take=up_for_taking(about, access.person), bypassed=bypassed
        )
    if about:
        return incident(visit, about[0].id)
    if access.has(Part.LINES):
        return lines(visit)
    return backlog(visit) if access.has(Part.BACKLOG) else runbook(visit, next(iter(access.lines)))


@router.get("/lines")
def lines(visit: LinesVisit) -> Response:
    search, only = visit.asked("q"), visit.asked("state")
    with visit.context.db.read() as tx:
        found = overview(
            tx, visit.access, visit.now, search=search, only=only, page=visit.asked_number("page")
        )
    return visit.show("lines", found=found, search=search, only=only, pages_nobody=PAGES_NOBODY)


@router.get("/line/{key}")
def line(visit: LinesVisit, key: str) -> Response:
    chosen = visit.access.line(key)
    with visit.context.db.read() as tx:
        page = line_page(tx, visit.access, chosen, visit.asked_number("days"), visit.now)
    return visit.show("line", line=chosen, page=page)


@router.get("/incident/{number:id}")
def incident(visit: LinesVisit, number: int) -> Response:
    access = visit.access
    with visit.context.db.read() as tx:
        found = access.incident(tx, number)
        page = incident_page(tx, access, found, visit.now)
    return visit.show(
        "incident",
        line=access.line(found.line),
        page=page,
        can_take=bool(up_for_taking([found], access.person)),
        was_paged=[each.id for each in access.paged_about] == [number],
    )


@router.get("/incident/{number:id}/audio")
def probe_audio(visit: LinesVisit, number: int) -> Response:
    with visit.context.db.read() as tx:
        if not (kept := recording(tx, visit.access.incident(tx, number))):
            raise NotYoursError
    return in_part(kept[1], visit.request.headers.get("range", ""))


@router.get("/backlog")
def backlog(visit: BacklogVisit) -> Response:
    only = visit.access.line(key) if (key := visit.asked("line")) else None
    with visit.context.db.read() as tx:
        found = callers(tx, visit.access, only, visit.asked_number("page"), visit.now)
    return visit.show("backlog", found=found, only=only)


@router.get("/voicemail/{number:id}")
def voicemail(visit: BacklogVisit, number: int) -> Response:
    """By its call. The voicemail's own link is never shown, since it would outlive this one."""
    with visit.context.db.read() as tx:
        if not (voicemail_id := visit.access.missed_call(tx, number).voicemail_id):
            raise NotYoursError
        if (wav := voicemails.wav_of(tx, voicemail_id)) is None:
            raise RefusedError(503, "Twilio has not handed it over yet", "Try again in a minute.")
    return in_part(wav, visit.request.headers.get("range", ""))


@router.get("/runbook/{key}")
def runbook(visit: RunbookVisit, key: str) -> Response:
    access, url, chosen = visit.access, visit.url, visit.access.line(key)
    with visit.context.db.read() as tx:
        book = stored_runbook(tx, access.settings, chosen, visit.now, for_operator=access.is_operator)
    buttons = Links(
        bypass=url("bypass", key),
        done_by_hand=url("by-hand", key),
        restore=url("restore", key),
        backlog=url("backlog", line=key),
        home=url("line", key),
    )
    return html_page(runbook_view(book, buttons if access.has(Part.LINES) else None))
