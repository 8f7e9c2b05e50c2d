"""Tie what the agent tells a caller to do to where that really leads."""

from collections.abc import Sequence

from watchdog.config.settings import Line
from watchdog.core.finding import Finding, Level
from watchdog.core.route import Signpost
from watchdog.routing.hops import Is, Way, When, fate, way_to
from watchdog.routing.notes import Notes
from watchdog.routing.tracer import Tracer

LOCAL_DIGITS = 7  # a number without its area code


def check(notes: Notes, tracer: Tracer, signposts: Sequence[Signpost] | None) -> list[Finding]:
    if signposts is None:
        says = (
            "has an agent whose prompt was not read, so whether it sends callers back to itself is unknown."
        )
        notes.add("route-unknown", Level.NOTE, says, "Check agent.exports, or agent.account and agent.id.")
    loops = []
    for post in signposts or ():
        target, place = _target(notes.line, post), (post.file, post.lineno, post.pointer)
        if "{" in target:
            says = (
                f"{_verb(post)} a number from a variable, so whether that leads back to the agent is unknown."
            )
            notes.add("route-unknown", Level.NOTE, says, "Give the variable a default.", post.subject, place)
        elif (way := way_to([tracer.dial(target)], Is.THE_AGENT)) and not (
            post.in_open_hours and way.when is not When.ALWAYS
        ):
            loops.append(_report(notes, post, way))
        elif fate([tracer.dial(target)]).is_cut_short:
            says = f"{_verb(post)} a number that is forwarded too often to follow."
            notes.add("route-unknown", Level.NOTE, says, "Ring it, and listen.", post.subject, place)
    return loops


def _target(line: Line, post: Signpost) -> str:
    if post.is_the_dialled_number:
        return line.agent_number
    written = post.dials if post.dials is not None else line.public_number
    is_local = written.isdecimal() and len(written) >= LOCAL_DIGITS and not post.is_transfer
    own = (each for each in (line.public_number, line.agent_number) if is_local and each.endswith(written))
    return next(own, written)


def _verb(post: Signpost) -> str:
    return "transfers to" if post.is_transfer else "has a failure path that tells the caller to ring"


def _report(notes: Notes, post: Signpost, way: Way) -> Finding:
    place = (post.file, post.lineno, post.pointer)
    what = "the line again" if post.dials is None else "a number"
    link = f': "{post.says}" That' if post.says else ", which"
    says = f"{_verb(post)} {what}{link} leads back to the agent{way.when.value}: {way}."
    if post.is_transfer:
        level = Level.ERROR if way.when is When.ALWAYS else Level.WARNING
        says += " A caller who asks for a person gets the agent again."
        return notes.add(
            "transfer-loop", level, says, "Transfer to a direct line or a mobile.", post.subject, place
        )
    # Our reading of a prompt is a guess, and so never an error.
    fix = "Have it take a message or transfer, or give a number that does not pass the agent."
    return notes.add(
        "callback-loop", Level.WARNING, f"{says} The caller meets the same failure.", fix, post.subject, place
    )
