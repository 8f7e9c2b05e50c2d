"""What a runbook needs of a number at Twilio, kept through the outages in which it is wanted."""

from dataclasses import replace

from watchdog.config.settings import Line
from watchdog.core.route import Entry, Handler, IfDown, Number, Proof
from watchdog.routing.hops import Is, fate, walk
from watchdog.routing.lookout import Lookout
from watchdog.routing.targets import own_url
from watchdog.routing.tracer import Tracer


def spare_fallback(lookout: Lookout, line: Line, number: Number, entry: Entry) -> Handler:
    """An address that a person can copy from a sheet of paper while the watchdog is down, or nothing."""
    # On a trunk or an app that others share, the fallback in force may be another client's.
    in_force = Handler() if lookout.sharers(line.telephony or "", number) else entry.fallback
    for handler in (each for each in (own_url(line), in_force) if each and str(each) == each.url):
        tracer = Tracer(lookout, line)
        if handler != entry.voice:
            tracer.primary(entry)  # which shows it the agent's hosts
        route = [tracer.handler(handler)]
        gets = fate(route).gets
        is_vouched_for = gets is IfDown.UNKNOWN and handler == own_url(line)
        needs_us = any(hop.what is Is.OUR_FALLBACK for hop in walk(route))
        if (gets in (IfDown.STAFF, IfDown.VOICEMAIL) or is_vouched_for) and not needs_us:
            return handler
    return Handler()


def with_last_wiring(proof: Proof, last: Proof | None) -> Proof:
    """Twilio being unreadable, or the number being switched, must not wipe out how it stood."""
    if last is None or not (proof.wiring or proof.unread):
        return proof
    return replace(
        proof,
        wiring=proof.wiring or last.wiring,
        usual_wiring=proof.usual_wiring or last.usual_wiring,
        never_ring=tuple(dict.fromkeys(last.never_ring * bool(proof.unread) + proof.never_ring)),
    )
