"""The places that a call can get to, and what they add up to for the caller."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from watchdog.core.route import Branch, IfDown

DEEPEST_DRAWN = 40  # a stored proof must stay within the nesting that a JSON parser takes


class Is(Enum):
    A_STEP = auto()
    A_DIAL = auto()
    OUR_FALLBACK = auto()
    STAFF = auto()
    VOICEMAIL = auto()
    THE_AGENT = auto()  # this line's
    ITS_HOST = auto()  # goes down with it, whichever agent answers there
    A_CIRCLE = auto()  # a number that this call has already passed
    A_STRANGER = auto()  # may or may not be a person
    UNSEEN = auto()  # may do anything
    BROKEN = auto()


class When(Enum):
    """When a number passes its calls on. Each continues a sentence."""

    ALWAYS = ""
    UNANSWERED = " whenever staff do not pick up, as after closing"
    CLOSED = " after closing"


@dataclass(eq=False)
class Hop:
    what: Is
    label: str
    leads_to: list["Hop"] = field(default_factory=list)
    then: list["Hop"] = field(default_factory=list)  # when that is over, or nobody answers
    if_fails: list["Hop"] | None = None  # None where the number's fallback takes over
    when: When = When.ALWAYS
    to_settle: str = ""  # what would show where it leads
    is_unread: bool = False  # this time, because a request failed
    is_too_far: bool = False  # to follow, so a loop may lie behind it
    rings_again: bool = False  # when the message is over


@dataclass(frozen=True)
class Way:
    """From a number or a handler to the agent."""

    hops: list[Hop]

    @property
    def when(self) -> When:
        return next((hop.when for hop in self.hops if hop.when is not When.ALWAYS), When.ALWAYS)

    def __str__(self) -> str:
        return " > ".join(hop.label for hop in self.hops if hop.label)


@dataclass(frozen=True)
class Fate:
    """Of a caller who is sent to some hops because the agent cannot answer."""

    gets: IfDown
    loop: Way | None
    dead_end: Hop | None  # a dial with no voicemail after it
    rings: bool  # somebody, who need not be known as staff
    has_voicemail: bool
    rings_again: bool
    is_cut_short: bool
    has_a_bare_branch: bool  # one that ends before any dial or voicemail
    doubts: list[Hop]
    broken: Hop | None


def fate(starts: Iterable[Hop]) -> Fate:
    reached = walk(starts := list(starts))
    kinds = {hop.what for hop in reached}
    loop = way_to(starts, Is.THE_AGENT, Is.ITS_HOST, Is.A_CIRCLE)
    is_cut_short = any(hop.is_too_far for hop in reached)
    dialled = walk(each for hop in reached if hop.what is Is.A_DIAL for each in hop.leads_to)
    rings_a_stranger = Is.A_STRANGER in kinds or any(hop.what is Is.UNSEEN for hop in dialled)
    best_first = [
        (loop, IfDown.LOOP),
        (is_cut_short, IfDown.UNKNOWN),
        (Is.STAFF in kinds, IfDown.STAFF),
        (rings_a_stranger, IfDown.UNKNOWN),
        (Is.VOICEMAIL in kinds, IfDown.VOICEMAIL),
        (Is.UNSEEN in kinds, IfDown.UNKNOWN),
    ]
    # A dial within a dial falls back on what follows the outer one.
    dials = (
        hop for hop in walk(starts, enter=lambda hop: hop.what is not Is.A_DIAL) if hop.what is Is.A_DIAL
    )
    return Fate(
        gets=next((gets for holds, gets in best_first if holds), IfDown.DEAD_AIR),
        loop=loop,
        dead_end=next((hop for hop in dials if not way_to([hop], Is.VOICEMAIL, Is.UNSEEN)), None),
        has_a_bare_branch=_has_a_bare_branch(starts),
        rings=Is.STAFF in kinds or rings_a_stranger,
        has_voicemail=Is.VOICEMAIL in kinds,
        rings_again=any(hop.rings_again for hop in reached),
        is_cut_short=is_cut_short,
        doubts=[hop for hop in reached if hop.to_settle],
        broken=next((hop for hop in reached if hop.what is Is.BROKEN), None),
    )


def cannot_run(route: list[Hop]) -> bool:
    return not route or route[0].what is Is.BROKEN


def may_reach_the_agent(route: list[Hop]) -> bool:
    return way_to(route, Is.THE_AGENT, Is.UNSEEN) is not None


def _has_a_bare_branch(starts: list[Hop]) -> bool:
    steps = [hop for hop in starts if hop.what is Is.A_STEP]
    seen = set(steps)
    for hop in steps:
        if not (onward := hop.leads_to or hop.then):
            return True
        steps += [each for each in onward if each.what is Is.A_STEP and each not in seen]
        seen.update(onward)
    return False


def walk(starts: Iterable[Hop], enter: Callable[[Hop], bool] = lambda _: True) -> dict[Hop, Hop | None]:
    """Every hop that can be reached, nearest first, with the one before it."""
    before: dict[Hop, Hop | None] = dict.fromkeys(starts)
    queue = list(before)
    for hop in queue:
        fresh = dict.fromkeys(each for each in (*hop.leads_to * enter(hop), *hop.then) if each not in before)
        before |= dict.fromkeys(fresh, hop)
        queue += fresh
    return before


def way_to(starts: Iterable[Hop], *wanted: Is) -> Way | None:
    before = walk(starts)
    hop, hops = next((each for each in before if each.what in wanted), None), list[Hop]()
    while hop:
        hops.insert(0, hop)
        hop = before[hop]
    return Way(hops) if hops else None


def branches(starts: list[Hop], shown: set[Hop] | None = None, depth: int = 0) -> tuple[Branch, ...]:
    """Steps that follow one another stand side by side, and each hop is shown once."""
    if depth == DEEPEST_DRAWN:
        return (Branch("and so on"),) if starts else ()
    shown = set() if shown is None else shown
    found = []
    for hop in walk(starts, enter=lambda _: False):
        if hop in shown:
            found += [Branch(f"{hop.label} again")] if hop.label else []
            continue
        shown.add(hop)
        below = branches(hop.leads_to, shown, depth + 1)
        found += [Branch(hop.label, below)] if hop.label else below
    return tuple(found)
