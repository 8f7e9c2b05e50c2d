"""The part of a route proof that Twilio's settings decide."""

from dataclasses import dataclass, replace

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.core.finding import Level
from watchdog.core.outline import marked
from watchdog.core.route import Branch, Entry, IfDown, Number, Setting, Wiring, shown_address
from watchdog.routing.choice import hosted_answers
from watchdog.routing.hops import Fate, Hop, Is, branches, cannot_run, fate, may_reach_the_agent, walk
from watchdog.routing.lookout import Lookout
from watchdog.routing.notes import Notes
from watchdog.routing.targets import hosted
from watchdog.routing.tracer import Tracer
from watchdog.routing.wiring import spare_fallback
from watchdog.store.bypasses import Bypass, Stage

Verdict = tuple[IfDown, str]  # and why
Route = list[Hop]

TWILIO_DOWN = (IfDown.DEAD_AIR, "Nothing at Twilio runs. Only the phone company can send calls elsewhere.")
_HELPS = (IfDown.STAFF, IfDown.VOICEMAIL)
_GETS = {
    IfDown.STAFF: "rings staff",
    IfDown.VOICEMAIL: "takes a voicemail",
    IfDown.LOOP: "leads back to the agent",
    IfDown.DEAD_AIR: "ends the call",
    IfDown.UNKNOWN: "goes where the settings do not show",
}


@dataclass(frozen=True)
class AtTwilio:
    telephony: Verdict
    platform: Verdict
    fallback: Verdict
    tree: tuple[Branch, ...] = ()
    goes_straight: bool = False  # to the platform, which must then know the number
    skips_the_agent: bool = False
    uses_our_fallback: bool = False
    may_ring_for_probes: bool = False
    wiring: Wiring | None = None


def follow(notes: Notes, lookout: Lookout, tracer: Tracer, bypass: Bypass | None) -> AtTwilio:
    account = notes.line.telephony
    try:
        if account and (number := lookout.number_of(notes.line)):
            found = _follow(notes, tracer, number, entry := lookout.entry(account, number), bypass)
            is_down = found.uses_our_fallback and not hosted_answers(lookout, notes.line)
            found = _without_our_fallback(notes, found) if is_down else found
            return replace(found, wiring=_wiring(lookout, notes.line, number, entry, found))
        why = f"is not in account {account}" if account else "has no telephony account in the config"
        step = (
            "If it is at Twilio, name that account under telephony. If it was bought inside the platform, "
            "it goes down with the platform: publish a number that you control, and forward that."
        )
    except OutsideError as error:
        notes.unread.append(str(error))
        why, step = "could not be looked up", str(error)
    notes.add("route-unknown", Level.NOTE, f"{why}, so what a caller gets in an outage is unknown.", step)
    unknown = (IfDown.UNKNOWN, f"The number {why}.")
    return AtTwilio(unknown, unknown, unknown)


def _wiring(lookout: Lookout, line: Line, number: Number, entry: Entry, found: AtTwilio) -> Wiring:
    return Wiring(
        read_at=lookout.now,
        setting=Setting.of(number),
        spare=spare_fallback(lookout, line, number, entry),
        has_our_fallback=found.uses_our_fallback,
        without_agent=found.platform[0],
        without_staff=found.fallback[0],
    )


def _without_our_fallback(notes: Notes, found: AtTwilio) -> AtTwilio:
    says = f"depends on the watchdog's own fallback, and {hosted(notes.settings)} does not answer."
    fix = "Keep `watchdog run` up at public_url, or use TwiML Bins: see `watchdog route --bins`."
    notes.add("fallback-down", Level.ERROR, says, fix)

    # Twilio may get through where this machine cannot, so it is not proven dead.
    def doubted(verdict: Verdict) -> Verdict:
        return (
            (IfDown.UNKNOWN, "The watchdog's fallback does not answer.") if verdict[0] in _HELPS else verdict
        )

    return replace(found, platform=doubted(found.platform), fallback=doubted(found.fallback))


def _follow(notes: Notes, tracer: Tracer, number: Number, entry: Entry, bypass: Bypass | None) -> AtTwilio:
    applied = bypass.applied if bypass else None
    bypassed = applied is not None and (entry.kind, entry.voice) == ("number", applied.voice)
    primary = tracer.entered(entry) if bypassed else tracer.primary(entry)
    fallback = [tracer.handler(entry.fallback)] if entry.fallback else []
    _outline(notes, entry, primary, fallback)

    if tracer.wrong_platform:
        says = f"is sent to {tracer.wrong_platform}, but its agent is in account {notes.line.agent.account}."
        notes.add("not-the-agent", Level.ERROR, says, "Connect it to the agent, or correct agent.account.")

    is_direct = any(hop.what is Is.THE_AGENT for hop in primary)
    hand_overs = [hop for hop in walk(primary) if any(each.what is Is.THE_AGENT for each in hop.leads_to)]
    unseen = next((hop for hop in walk(primary) if hop.what is Is.UNSEEN), None)
    skips_the_agent = bypassed or not may_reach_the_agent(primary)

    # Where a caller goes when the platform has vanished: one route for each way that leads to it.
    if skips_the_agent:
        routes = [fallback if cannot_run(primary) and primary else primary]
        if not applied:
            _note_detour(notes, entry, primary, by_hand=bypass is not None)
    else:
        routes = [fallback if hop.if_fails is None else hop.if_fails for hop in hand_overs]
        routes += [fallback] * bool(is_direct or (unseen and not hand_overs))
        if not (is_direct and unseen):  # a trunk with a second address, which may take the call
            _note_gap(notes, number, entry, hand_overs, routes)
    for route in filter(None, [*routes, fallback]):
        _note_faults(notes, fate(route))

    worst = min(map(fate, routes), key=lambda each: list(IfDown).index(each.gets))
    if applied and bypass and bypass.stage is Stage.ON:
        _note_broken_bypass(notes, worst, holds=bypassed)
    if skips_the_agent:
        platform = worst.gets, f"Calls do not go to the agent. The route {_GETS[worst.gets]}."
    elif unseen and not worst.loop and (is_direct or not hand_overs):
        platform = IfDown.UNKNOWN, f"Calls go to {unseen.label}, which may not fail with the platform."
        says = f"goes to {unseen.label}, so a fallback runs only if that fails too."
        notes.add("route-unknown", Level.NOTE, says, unseen.to_settle)
    else:
        platform = worst.gets, _why(entry, worst, by_its_url=any(route is fallback for route in routes))
    return AtTwilio(
        telephony=TWILIO_DOWN,
        platform=platform,
        fallback=_when_nobody_answers(worst, has_none=not all(routes)),
        tree=(
            Branch("Twilio" if entry.kind == "number" else f"Twilio {entry}", _drawn(primary)),
            Branch("if that cannot be reached", _drawn(fallback)),
        ),
        goes_straight=is_direct and not (unseen or tracer.wrong_platform),
        skips_the_agent=skips_the_agent,
        uses_our_fallback=any(hop.what is Is.OUR_FALLBACK for route in routes for hop in walk(route)),
        may_ring_for_probes=any(map(_may_ring_anybody, routes)),
    )


def _drawn(route: Route) -> tuple[Branch, ...]:
    return branches(route) or (Branch("nothing"),)


def _may_ring_anybody(route: Route) -> bool:
    """Before it gets to our own fallback, which knows a probe when it meets one."""
    reached = walk(route, enter=lambda hop: hop.what is not Is.OUR_FALLBACK)
    return any(hop.what in (Is.STAFF, Is.A_STRANGER, Is.UNSEEN) for hop in reached)


def _why(entry: Entry, worst: Fate, *, by_its_url: bool) -> str:
    if not by_its_url:
        return f"What follows the hand-over to the agent {_GETS[worst.gets]}."
    if not entry.fallback:
        return "No fallback is in force."
    limit = "a call that it rejects" if entry.kind == "trunk" else "a stream that fails later"
    return f"The fallback {_GETS[worst.gets]}." + f" It does not cover {limit}." * (worst.gets in _HELPS)


def _when_nobody_answers(worst: Fate, *, has_none: bool) -> Verdict:
    if worst.loop:
        return IfDown.LOOP, "It leads back to the agent."
    if worst.gets is IfDown.DEAD_AIR:
        return IfDown.DEAD_AIR, "There is none." if has_none else "It reaches neither staff nor voicemail."
    if worst.dead_end:
        return IfDown.DEAD_AIR, "No voicemail follows."
    if worst.has_voicemail and not worst.is_cut_short:
        return IfDown.VOICEMAIL, "If nobody picks up, it takes a message."
    return IfDown.UNKNOWN, "What follows could not be read."


def what_it_lacks(entry: Entry) -> str:
    """Of one that cannot run."""
    return (
        f"{entry} lacks {'an enabled origination URI' if entry.kind == 'trunk' else 'a voice URL that works'}"
    )


def _note_detour(notes: Notes, entry: Entry, primary: Route, *, by_hand: bool) -> None:
    if cannot_run(primary):
        notes.add(
            "no-route", Level.ERROR, f"leads nowhere: {what_it_lacks(entry)}.", "Connect it to the agent."
        )
    elif not by_hand:
        fix = "Connect it to the agent. If somebody did this on purpose, run `watchdog bypass --manual`."
        notes.add("not-the-agent", Level.WARNING, "does not lead to the agent.", fix)


def _note_broken_bypass(notes: Notes, instead: Fate, *, holds: bool) -> None:
    if not holds:
        says = "is on record as bypassed, but has since been pointed elsewhere."
        notes.add(
            "bypass-broken", Level.ERROR, says, "Run `watchdog bypass --overwrite`, or `watchdog restore`."
        )
    elif instead.gets in (IfDown.LOOP, IfDown.DEAD_AIR):
        says = f"is bypassed to a fallback that {_GETS[instead.gets]}."
        notes.add("bypass-broken", Level.ERROR, says, "Mend the fallback, and run `watchdog bypass` again.")


def _note_gap(notes: Notes, number: Number, entry: Entry, hand_overs: list[Hop], routes: list[Route]) -> None:
    if any(hop.if_fails == [] for hop in hand_overs):
        says = (
            "has nothing after the step that hands a call to the agent, and a fallback URL does not cover "
            "that step: if the platform fails, the call ends."
        )
        notes.add("no-fallback", Level.ERROR, says, "After that step, redirect to the fallback.")
    elif not all(routes):
        says = "has no fallback: if the platform fails, the call is dropped."
        says += f" Its own fallback URL is ignored, because {entry} takes its calls." * bool(number.fallback)
        notes.add("no-fallback", Level.ERROR, says, f"Run `watchdog route {notes.line.id} --install`.")


def _note_faults(notes: Notes, found: Fate) -> None:
    if loop := found.loop:
        says = f"has a fallback that leads back to the agent{loop.when.value}: {loop}."
        fix = "Send it to a number or a host that does not depend on the agent."
        notes.add("fallback-loop", Level.ERROR, f"{says} In an outage the caller reaches nobody.", fix)
    elif found.gets is IfDown.DEAD_AIR:
        how = f"is broken: {found.broken.label}" if found.broken else "hangs up or never moves on"
        says = f"has a fallback that {how}. In an outage the caller reaches nobody, and leaves no message."
        notes.add("fallback-dead-end", Level.ERROR, says, "Have it ring staff, and then take voicemail.")
    elif found.dead_end:
        says = "has a fallback that rings with no voicemail after: if nobody picks up, the caller is lost."
        notes.add("fallback-dead-end", Level.ERROR, says, "Take voicemail when the dial ends.")
    elif found.has_a_bare_branch:
        says = "has a fallback with a branch that hangs up: callers who take it leave no message."
        notes.add("fallback-dead-end", Level.WARNING, says, "End every branch at a person or at voicemail.")
    if found.rings_again:
        says = "has a fallback whose Record has no action: after the message it starts over, and rings again."
        notes.add("fallback-repeats", Level.WARNING, says, "Give the Record an action that hangs up.")
    for doubt in found.doubts:
        notes.add(
            "route-unknown", Level.NOTE, f"has a fallback that leads to {doubt.label}.", doubt.to_settle
        )


def _outline(notes: Notes, entry: Entry, primary: Route, fallback: Route) -> None:
    addresses = entry.origins or (entry.voice.url,)
    where = ", ".join(map(shown_address, addresses)) or "nothing"
    notes.outline |= {
        "what takes the calls": str(entry),
        "the voice address": marked(where, ", ".join(addresses) or where),
        "the fallback": marked(str(entry.fallback), entry.fallback.url or "nothing"),
    }
    for address, route in {where: primary, str(entry.fallback): fallback}.items():
        # A script that could not be read this time has not changed.
        if not any(hop.is_unread for hop in walk(route)):
            ends = [hop.label for hop in walk(route) if hop.label and not hop.leads_to]
            notes.outline[f"where {address} leads"] = " / ".join(ends) or "nowhere"
