"""The kill switch: show the difference, then make exactly the change that was shown."""

from collections import defaultdict
from dataclasses import astuple
from threading import Lock

from fastapi import APIRouter, Response

from watchdog.config.settings import Line
from watchdog.core.errors import UserError
from watchdog.core.probe import Purpose
from watchdog.probe.start import start_probe
from watchdog.routing import switch
from watchdog.routing.switch import Flip
from watchdog.runbook.switch import Switch, switch_of
from watchdog.store import bypasses, routes
from watchdog.web.dashboard.visit import Form, LinesVisit, Visit

router = APIRouter()
# A second tap waits for the first, and is then told how that ended.
_flipping = defaultdict[str, Lock](Lock)


@router.get("/bypass/{key}")
def ask_to_bypass(visit: LinesVisit, key: str) -> Response:
    return _bypass(visit, visit.access.line(key), None)


@router.post("/bypass/{key}")
def bypass(visit: LinesVisit, key: str, form: Form) -> Response:
    line = visit.access.line(key)
    with _flipping[key]:
        return _bypass(visit, line, form.get("seen", ""))


@router.get("/by-hand/{key}")
def ask_if_done_by_hand(visit: LinesVisit, key: str) -> Response:
    line = visit.access.line(key)
    return visit.show("by_hand", line=line, error=None, switch=_by_hand(visit, line))


@router.post("/by-hand/{key}")
def done_by_hand(visit: LinesVisit, key: str, _: Form) -> Response:
    line = visit.access.line(key)
    try:
        switch.record_manual(visit.context, line, visit.access.person)
    except UserError as error:
        return visit.show("not_switched", 409, line=line, error=error)
    return visit.go_to("line", key, did="bypassed")


@router.get("/restore/{key}")
def ask_to_restore(visit: LinesVisit, key: str) -> Response:
    return _restore(visit, visit.access.line(key), None)


@router.post("/restore/{key}")
def restore(visit: LinesVisit, key: str, form: Form) -> Response:
    line = visit.access.line(key)
    with _flipping[key]:
        return _restore(visit, line, form.get("seen", ""))


def _bypass(visit: Visit, line: Line, agreed_to: str | None) -> Response:
    try:
        flip = switch.plan_bypass(visit.context, line, overwrite=bool(visit.asked("overwrite")))
        with visit.context.db.read() as tx:
            if (row := bypasses.in_force(tx, line.id)) and row.applied == flip.before == flip.after:
                return visit.go_to("line", line.id, did="bypassed")
        if agreed_to != (seen := _seal(visit, flip)):
            return visit.show("bypass", _status(visit), line=line, flip=flip, seen=seen)
        switch.bypass(visit.context, flip, visit.access.person)
    except UserError as error:
        # Whatever stops a bypass, the callers are still waiting.
        return visit.show("by_hand", _status(visit), line=line, error=error, switch=_by_hand(visit, line))
    return visit.go_to("line", line.id, did="bypassed")


def _restore(visit: Visit, line: Line, agreed_to: str | None) -> Response:
    context, overwrite, keep = visit.context, bool(visit.asked("overwrite")), bool(visit.asked("keep"))
    with context.db.read() as tx:
        if not (row := bypasses.open_on(tx, line.id)):
            return visit.go_to("line", line.id, did="not-bypassed")
    by_hand = _by_hand(visit, line) if row.is_manual else None
    try:
        flip = switch.plan_restore(context, line, overwrite=overwrite, keep=keep)
        if agreed_to != (seen := _seal(visit, flip)):
            return visit.show("restore", _status(visit), line=line, flip=flip, seen=seen, switch=by_hand)
        switch.restore(context, line, flip, visit.access.person)
    except UserError as error:
        return visit.show("not_switched", _status(visit), line=line, error=error)
    if flip and flip.misses_the_agent:
        return visit.go_to("line", line.id, did="restored-amiss")
    if context.settings.why_not_probed(line):
        return visit.go_to("line", line.id, did="restored-untested")
    with context.db.write() as tx:
        start_probe(tx, context, line, Purpose.MANUAL)
    return visit.go_to("line", line.id, did="restored")


def _by_hand(visit: Visit, line: Line) -> Switch:
    """The runbook's own steps."""
    with visit.context.db.read() as tx:
        return switch_of(
            visit.access.settings, line, routes.proof_of(tx, line.id), bypasses.open_on(tx, line.id)
        )


def _seal(visit: Visit, flip: Flip | None) -> str:
    return visit.access.link.seal(ascii(flip and (astuple(flip.before), astuple(flip.after))))


def _status(visit: Visit) -> int:
    """A POST that is answered with a page has not been carried out."""
    return 409 if visit.request.method == "POST" else 200
