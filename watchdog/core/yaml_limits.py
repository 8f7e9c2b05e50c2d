"""The limits on YAML, in which a few aliases of aliases can stand for gigabytes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import yaml

MAX_ALIASED_MEGABYTES = 10


class OverLimitError(Exception):
    def __init__(self, problem: str, event: yaml.Event) -> None:
        super().__init__(problem)
        self.event = event


@dataclass
class _Extent:
    """Of a value with its aliases written out."""

    anchor: str | None
    size: int = 1
    depth: int = 0


def within_limits(events: Iterable[yaml.Event], max_depth: int) -> Iterator[yaml.Event]:
    """The same events, until one passes a limit. Nothing has been built from it by then."""
    opened, anchored, aliased = [_Extent(None)], dict[str | None, _Extent](), 0
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            opened[-1].size += 1 + len(event.value)
            if event.anchor:
                anchored[event.anchor] = _Extent(event.anchor, 1 + len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent | yaml.CollectionEndEvent | yaml.AliasEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append(_Extent(event.anchor, depth=1))
                value = _Extent(None, size=0)
            elif isinstance(event, yaml.AliasEvent):
                value = anchored.get(event.anchor) or _Extent(None)
                aliased += value.size
            else:
                value = opened.pop()
                anchored[value.anchor] = value
            opened[-1].size += value.size
            opened[-1].depth = max(opened[-1].depth, value.depth + 1)
            if len(opened) - 1 + value.depth > max_depth:
                raise OverLimitError(f"It is nested more than {max_depth} levels deep.", event)
            if aliased > MAX_ALIASED_MEGABYTES * 1_000_000:
                raise OverLimitError(f"Its aliases stand for more than {MAX_ALIASED_MEGABYTES} MB.", event)
        yield event
