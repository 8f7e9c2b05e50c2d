"""The hosted fallback: one honest sentence, staff, then voicemail. It needs no AI, and no database."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from urllib.parse import parse_qs, urlencode, urlsplit

from watchdog.config.settings import Fallback, Line
from watchdog.core.call import FellBack
from watchdog.jobs.context import Context
from watchdog.routing.targets import PATH
from watchdog.store import probes, routes
from watchdog.vendors.source import Delivery
from watchdog.vendors.twilio.fallback import Answer, Report


class Turn(StrEnum):
    """Why Twilio is asking."""

    ARRIVED = "arrived"
    SCREEN = "screen"  # on the staff's leg
    ACCEPTED = "accepted"  # likewise
    DIALLED = "dialled"
    RECORDED = "recorded"


@dataclass(frozen=True)
class Hints:
    """What only the database knows. When it cannot say, a caller must not be the worse for it."""

    never_ring: tuple[str, ...] = ()
    probing: bool = False


@dataclass(frozen=True)
class Visit:
    """One authentic request from Twilio."""

    account: str
    line: Line | None  # None for a number that is not watched, as on a shared trunk
    turn: Turn
    report: Report
    is_rehearsal: bool
    origin: str
    rung_singly: int  # how many of the staff have been rung one at a time

    @property
    def reached(self) -> FellBack | None:
        """What it adds to the call's record."""
        match self.turn:
            case _ if self.is_rehearsal:
                return None
            case Turn.ARRIVED:
                return FellBack.REACHED
            case Turn.DIALLED:
                return FellBack.STAFF if self.report.was_taken else FellBack.UNANSWERED
            case Turn.RECORDED if self.report.has_message:
                return FellBack.VOICEMAIL
        return None

    def as_event(self, now: datetime) -> bytes | None:
        if self.reached is None or not self.report.form.get("CallSid"):
            return None
        return self.report.as_event(self.reached, now, self.line.agent_number if self.line else None)

    def url(self, turn: Turn, rung_singly: int = 0) -> str:
        """Later requests may lack the dialled number, so each names the line, under Twilio's signature."""
        query = {"rehearse" if self.is_rehearsal else "line": self.line.id} if self.line else {}
        query |= {"rung": str(rung_singly)} if rung_singly else {}
        return f"{self.origin}{PATH}/{turn}?{urlencode(query)}".rstrip("?")


def admit(context: Context, turn: Turn, delivery: Delivery) -> Visit | None:
    report, settings = Report.read(delivery.body), context.settings
    named = [name for name, twilio in context.vendors.twilios.items() if twilio.id == report.account_id]
    signers = [
        name for name in named if context.vendors.twilios[name].is_authentic(delivery, context.clock.now())
    ]
    if not signers:
        return None
    query = {key: values[0] for key, values in parse_qs(urlsplit(delivery.url).query).items()}
    line = settings.lines.get(query.get("rehearse") or query.get("line", "")) or _line_at(
        context, report.dialled
    )
    owners = [line.telephony] if line and line.telephony else context.vendors.twilios
    if line and not set(owners) <= set(signers):
        line = None  # one client's account must not learn, or ring, another's staff
    account = line.telephony if line and line.telephony else signers[0]
    origin, rung = delivery.url.split("?")[0].rpartition(PATH)[0], query.get("rung", "")[:2]
    return Visit(
        account, line, turn, report, "rehearse" in query, origin, int(rung) if rung.isdecimal() else 0
    )


def look_up(context: Context, line: Line) -> Hints:
    with context.db.read() as tx:
        proof, probe = routes.proof_of(tx, line.id), probes.latest(tx, line.id)
        is_ringing = bool(probe and probe.dialled_at and not (probe.ended_at or probe.done_at))
    return Hints(proof.never_ring if proof else (), is_ringing)


def answer(context: Context, visit: Visit, hints: Hints) -> Answer:
    line, report = visit.line, visit.report
    reply = Answer(line.fallback if line else Fallback())
    staff = _staff(context, visit, line, hints) if line else []
    match visit.turn:
        case Turn.SCREEN:
            return reply.screen(line.name if line else "", accept=visit.url(Turn.ACCEPTED))
        case Turn.ACCEPTED:
            return reply  # running out of verbs connects the two
        case Turn.RECORDED:
            return reply.hang_up()
        case Turn.DIALLED if report.was_taken:
            return reply.hang_up()
        case Turn.DIALLED:
            # The first phone to answer silences the rest, even when it is only a mobile's voicemail.
            had_no_chance = len(staff) > 1 and (visit.rung_singly or report.was_picked_up)
            if had_no_chance and (following := staff[visit.rung_singly :][:1]):
                return _ring(reply, visit, following, visit.rung_singly + 1)
        case Turn.ARRIVED:
            reply.apologise()
            if report.caller in context.settings.probers.values() and not visit.is_rehearsal:
                return reply.hang_up()
            if staff:
                return _ring(reply, visit, staff, 0)
    return reply.take_voicemail(then=visit.url(Turn.RECORDED), when_ready=visit.url(Turn.RECORDED))


def _ring(reply: Answer, visit: Visit, numbers: list[str], rung_singly: int) -> Answer:
    assert visit.line
    caller_id = None if visit.report.may_pass_on_caller_id else visit.line.agent_number
    then = visit.url(Turn.DIALLED, rung_singly)
    return reply.ring(numbers, caller_id=caller_id, screen=visit.url(Turn.SCREEN), then=then)


def _line_at(context: Context, number: str | None) -> Line | None:
    """A SIP address may give the number without its country code."""
    lines = context.settings.line_by_number
    if not number or number in lines:
        return lines.get(number or "")
    national = number.lstrip("+0")
    endings = [line for known, line in lines.items() if len(national) >= 9 and known.endswith(national)]
    return endings[0] if len(endings) == 1 else None


def _staff(context: Context, visit: Visit, line: Line, hints: Hints) -> list[str]:
    report = visit.report
    # Forwarding can hide a probe's caller ID. Voicemail serves a caller too, should it be one.
    if (
        hints.probing
        and report.caller in (None, line.public_number, line.agent_number)
        and not visit.is_rehearsal
    ):
        return []
    # A call that has just come from a staff phone would only go round.
    ruled_out = {*hints.never_ring, report.caller, report.forwarded_from, report.dialled}
    return [
        each
        for each in line.fallback.ring
        if each not in ruled_out and each not in context.settings.line_by_number
    ]
