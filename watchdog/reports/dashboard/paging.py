"""A long list, a screenful at a time."""

import math
from dataclasses import dataclass

PER_PAGE = 50


@dataclass(frozen=True)
class Paging:
    asked: int
    total: int

    @property
    def last(self) -> int:
        return max(math.ceil(self.total / PER_PAGE), 1)

    @property
    def number(self) -> int:
        return min(max(self.asked, 1), self.last)

    @property
    def skip(self) -> int:
        return (self.number - 1) * PER_PAGE
