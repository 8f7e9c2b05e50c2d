"""Questions about the paths through a flow. All take linear time, and none recurses."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from watchdog.core.flow import Endpoint, Flow, Kind, On, Replies, Step

Test = Callable[[Step], object]
Links = Mapping[Step, list[Step]]

_MAY_END_THE_CALL = (Kind.TRANSFER, Kind.VOICEMAIL)
_AUDIBLE = (Kind.SAY, Kind.LISTEN, Kind.JUMP, *_MAY_END_THE_CALL)


class Graph:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.starts = [flow.steps[start] for start in flow.starts]
        self._entries = [*self.starts, *(flow.steps[each.to] for each in flow.anywhere)]
        self._next: Links = {step: self.targets(step) for step in flow.steps.values()}

    def targets(self, step: Step, *taken: On) -> list[Step]:
        """Where its exits of these kinds lead, or all of them."""
        return [self.flow.steps[each.to] for each in step.exits if not taken or each.on in taken]

    def onward(self, steps: Iterable[Step], stop_at: Test | None = None) -> dict[Step, None]:
        """These steps and all that can follow, nearest first. One to stop at is included, not passed."""
        return _spread(steps, self._next, stop_at)

    def leading_to(self, steps: Iterable[Step], stop_at: Test | None = None) -> dict[Step, None]:
        """As `onward`, against the arrows."""
        return _spread(steps, self._previous, stop_at)

    @cached_property
    def live(self) -> dict[Step, None]:
        """The steps that a call can reach."""
        return self.onward(self._entries)

    @cached_property
    def awaited(self) -> dict[Step, None]:
        """The live steps that somebody waits for: not those after a reply, nor a call's paperwork."""
        if self.flow.endpoints:
            return {step: None for endpoint in self.flow.endpoints for step in self.before_reply(endpoint)}
        still_on = self.onward(self._entries, stop_at=lambda step: step.kind in _MAY_END_THE_CALL)
        more_to_hear = self.leading_to(
            step for step in self.live if step.kind in _AUDIBLE or step.leaves_the_file
        )
        return {step: None for step in self.live if step in still_on or step in more_to_hear}

    def served_by(self, endpoint: Endpoint) -> dict[Step, None]:
        return self.onward([self.flow.steps[endpoint.step]])

    def before_reply(self, endpoint: Endpoint) -> dict[Step, None]:
        if endpoint.replies is not Replies.AT_REPLY_STEP:
            return self.served_by(endpoint) if endpoint.replies is Replies.AT_END else {}
        ahead = self.onward([self.flow.steps[endpoint.step]], stop_at=is_reply)
        return {step: None for step in ahead if step in self._leading_to_a_reply}

    def loops(self, leave_out: Test) -> list[list[Step]]:
        """Each group of live steps that can all reach one another, starting with the first to run."""
        links = {
            step: [self.flow.steps[each.to] for each in step.exits if each.on is not On.EXHAUSTED]
            for step in self.live
            if not leave_out(step)
        }
        back, rank = _reversed(links), {step: position for position, step in enumerate(self.live)}
        taken: set[Step] = set()
        loops = []
        # Kosaraju: in this order, a walk against the arrows cannot leave a step's own group.
        for step in reversed(_finishing_order(links, links)):
            if step not in taken:
                group = [each for each in _spread([step], back, taken.__contains__) if each not in taken]
                taken.update(group)
                if group[1:] or step in links[step]:
                    loops.append(sorted(group, key=rank.__getitem__))
        return loops

    def heaviest_path(self, within: Collection[Step], weight: Callable[[Step], int]) -> int:
        """The most that one pass through these steps, from the first of them, can add up to."""
        links = {step: self._next[step] for step in within}
        totals: dict[Step, int] = {}
        for step in _finishing_order(within, links):
            totals[step] = weight(step) + max((totals.get(each, 0) for each in links[step]), default=0)
        return max(totals.values(), default=0)

    @cached_property
    def _previous(self) -> Links:
        return _reversed(self._next)

    @cached_property
    def _leading_to_a_reply(self) -> dict[Step, None]:
        return self.leading_to(filter(is_reply, self.live))


def is_reply(step: Step) -> bool:
    return step.kind is Kind.REPLY


def _spread(steps: Iterable[Step], links: Links, stop_at: Test | None) -> dict[Step, None]:
    reached = dict.fromkeys(steps)
    queue = list(reached)
    for step in queue:
        if not (stop_at and stop_at(step)):
            fresh = dict.fromkeys(each for each in links.get(step, ()) if each not in reached)
            reached.update(fresh)
            queue += fresh
    return reached


def _reversed(links: Links) -> Links:
    back = defaultdict(list)
    for step, targets in links.items():
        for target in targets:
            back[target].append(step)
    return back


def _finishing_order(roots: Iterable[Step], links: Links) -> list[Step]:
    """Depth first, each step after all that it leads to, except along an arrow that closes a loop."""
    order, seen = [], set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        step, finished = stack.pop()
        if finished:
            order.append(step)
        elif step not in seen and step in links:
            seen.add(step)
            stack += [(step, True), *((target, False) for target in links[step])]
    return order
