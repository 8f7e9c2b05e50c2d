"""Which fallback a line can safely be pointed at."""

from dataclasses import dataclass

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError, UserError
from watchdog.core.route import Entry, Handler, IfDown, Number
from watchdog.routing.hops import Is, fate
from watchdog.routing.lookout import Lookout
from watchdog.routing.targets import hosted, is_hosted, own_url, rehearsal
from watchdog.routing.tracer import Tracer
from watchdog.vendors.twilio.scripts import NotTwiml

NO_FALLBACK = "Set public_url for the watchdog's own, or set fallback.url: see `watchdog route --bins`."


@dataclass(frozen=True)
class Candidate:
    handler: Handler
    unfit: str = ""  # why it must not be used; continues a sentence that opens with its address
    caveat: str = ""  # likewise, what it leaves to be desired


def weigh(lookout: Lookout, line: Line, entry: Entry, handler: Handler) -> Candidate:
    """`entry` is what takes the line's calls to the agent."""
    tracer = Tracer(lookout, line)
    if handler != entry.voice:
        tracer.primary(entry)
    found = fate([hop := tracer.handler(handler)])
    if found.loop:
        return Candidate(handler, unfit=f"leads back to the agent{found.loop.when.value}: {found.loop}")
    if hop.what is Is.BROKEN:
        return Candidate(handler, unfit="does not answer with TwiML")
    if found.gets is IfDown.DEAD_AIR:
        return Candidate(handler, caveat="hangs up on callers")
    if found.dead_end:
        return Candidate(handler, caveat="takes no voicemail if nobody picks up")
    return Candidate(handler, caveat=f"leads to {found.doubts[0].label}" if found.doubts else "")


def for_bypass(
    lookout: Lookout, line: Line, account: str, number: Number
) -> tuple[Handler, Handler, list[str]]:
    """Where to send calls, what to put behind that, and what the person should know."""
    entry, settings = lookout.entry(account, number), lookout.settings
    offered = [own_url(line), hosted(settings)]
    # On a trunk or an app that others share, the fallback in force may be another client's.
    if not (lookout.sharers(account, number) or any(each.url == entry.fallback.url for each in offered)):
        offered.append(entry.fallback)
    candidates = [_tried(lookout, line, entry, each) for each in dict.fromkeys(offered) if each]
    fit = [each for each in candidates if not each.unfit]
    refusals = [f"{each.handler} {each.unfit}." for each in candidates if each.unfit]
    # The fallback that the config names is the user's choice, so no other is slipped in for it.
    if not fit or (own_url(line) and candidates[0].unfit):
        cause = " ".join(refusals) or "The line has no fallback."
        fix = (
            "Mend the fallback, or switch the line by hand and run this with --manual."
            if refusals
            else NO_FALLBACK
        )
        raise UserError(f"{line.id} was not bypassed.", cause=cause, fix=fix)
    first, *others = fit
    remarks = refusals + [f"{first.handler} {first.caveat}."] * bool(first.caveat)
    if not others and is_hosted(lookout.settings, first.handler):
        remarks.append(
            "There is no independent fallback behind the watchdog: if it stops, callers hear an error."
        )
    return first.handler, others[0].handler if others else Handler(), remarks


def hosted_answers(lookout: Lookout, line: Line) -> bool:
    """Our own fallback is sound by its settings, but only a request shows that it is up."""
    assert line.telephony
    try:
        lookout.script(line.telephony, rehearsal(lookout.settings, line), line.agent_number)
    except (OutsideError, NotTwiml):
        return False
    return True


def _tried(lookout: Lookout, line: Line, entry: Entry, handler: Handler) -> Candidate:
    if is_hosted(lookout.settings, handler) and not hosted_answers(lookout, line):
        return Candidate(handler, unfit="does not answer, so `watchdog run` is not up there")
    return weigh(lookout, line, entry, handler)
