"""Which fallback a line can safely be pointed at."""

from dataclasses import dataclass
from enum import IntEnum, auto

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.core.route import Entry, Handler, IfDown, Number
from watchdog.routing.by_hand import cannot_switch
from watchdog.routing.hops import Is, fate
from watchdog.routing.lookout import Lookout
from watchdog.routing.targets import hosted, is_hosted, own_url, rehearsal
from watchdog.routing.tracer import Tracer
from watchdog.vendors.twilio.scripts import NotTwiml

NO_FALLBACK = "Set public_url for the watchdog's own, or set fallback.url: see `watchdog route --bins`."


class Worth(IntEnum):
    """Worst first."""

    UNFIT = auto()
    UNREAD = auto()
    LOSES_SOME = auto()
    ONLY_VOICEMAIL = auto()
    RINGS = auto()


@dataclass(frozen=True)
class Candidate:
    handler: Handler
    worth: Worth
    flaw: str = ""  # continues a sentence that opens with its address

    @property
    def is_fit(self) -> bool:
        return self.worth is not Worth.UNFIT

    @property
    def remark(self) -> str:
        return f"{self.handler} {self.flaw}." if self.flaw else ""


def weigh(lookout: Lookout, line: Line, entry: Entry, handler: Handler) -> Candidate:
    """For a person who is about to send calls there. `entry` is what takes the line's calls to the agent."""
    if is_hosted(lookout.settings, handler) and not hosted_answers(lookout, line):
        return Candidate(handler, Worth.UNFIT, "does not answer, so `watchdog run` is not up there")
    tracer = Tracer(lookout, line, asks_its_url=True)
    if handler != entry.voice:
        tracer.primary(entry)
    found = fate([hop := tracer.handler(handler)])
    doubt = f"leads to {found.doubts[0].label}" if found.doubts else ""
    if found.loop:
        return Candidate(
            handler, Worth.UNFIT, f"leads back to the agent{found.loop.when.value}: {found.loop}"
        )
    if hop.what is Is.BROKEN:
        return Candidate(handler, Worth.UNFIT, "does not answer with TwiML")
    if found.gets is IfDown.DEAD_AIR:
        return Candidate(handler, Worth.UNFIT, "ends the call with neither staff nor voicemail")
    if found.is_cut_short or not (found.rings or found.has_voicemail):
        return Candidate(handler, Worth.UNREAD, doubt)
    if found.dead_end:
        return Candidate(handler, Worth.LOSES_SOME, "takes no voicemail if nobody picks up")
    if found.has_a_bare_branch:
        return Candidate(handler, Worth.LOSES_SOME, "has a branch that hangs up")
    if not found.rings:
        return Candidate(handler, Worth.ONLY_VOICEMAIL, "takes a voicemail, but rings nobody")
    return Candidate(handler, Worth.RINGS, doubt)


def for_bypass(
    lookout: Lookout, line: Line, account: str, number: Number
) -> tuple[Handler, Handler, list[str]]:
    """Where to send calls, what to put behind that, and what the person should know."""
    entry, settings = lookout.entry(account, number), lookout.settings
    offered = [own_url(line), hosted(settings)]
    # On a trunk or an app that others share, the fallback in force may be another client's.
    if not (lookout.sharers(account, number) or any(each.url == entry.fallback.url for each in offered)):
        offered.append(entry.fallback)
    candidates = [weigh(lookout, line, entry, each) for each in dict.fromkeys(offered) if each]
    fit = sorted((each for each in candidates if each.is_fit), key=lambda each: -each.worth)
    if not fit:
        refusals = " ".join(each.remark for each in candidates)
        raise cannot_switch(line, refusals or f"The line has no fallback. {NO_FALLBACK}")
    best, *others = fit
    told = candidates[: candidates.index(best) + 1] + [each for each in candidates if not each.is_fit]
    remarks = [each.remark for each in dict.fromkeys(told) if each.remark]
    if not others and is_hosted(settings, best.handler):
        remarks.append(
            "There is no independent fallback behind the watchdog: if it stops, callers hear an error."
        )
    return best.handler, others[0].handler if others else Handler(), remarks


def hosted_answers(lookout: Lookout, line: Line) -> bool:
    """Our own fallback is sound by its settings, but only a request shows that it is up."""
    account, asked = line.telephony, rehearsal(lookout.settings, line)
    assert account
    try:
        if not lookout.is_serving:
            lookout.once(("hosted", account), lambda: lookout.script(account, asked, line.agent_number))
    except (OutsideError, NotTwiml):
        return False
    return True
