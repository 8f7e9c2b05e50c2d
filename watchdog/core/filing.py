"""Of several copies of an export, a reference means the one filed nearest to it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from watchdog.core.place import Place

Item = TypeVar("Item")
Folder = tuple[str, ...]


class Filing(Generic[Item]):
    """Items are listed under each folder above them, so a look-up takes no longer among many copies."""

    def __init__(self) -> None:
        self._items: dict[tuple[Folder, str], list[Item]] = defaultdict(list)

    def add(self, key: str, at: Place, item: Item) -> None:
        for folder in folders_of(at.file):
            self._items[folder, key].append(item)

    def around(self, key: str, at: Place, levels: int | None = None) -> Iterator[list[Item]]:
        """Those in and below that place's folder, then in and below its parent, and so on."""
        folders = folders_of(at.file)[:levels]
        return (items for folder in folders if (items := self._items.get((folder, key))))

    def nearest(self, key: str, at: Place) -> Item | None:
        return next((items[0] for items in self.around(key, at)), None)


def folders_of(file: str) -> list[Folder]:
    """From the innermost out."""
    parts = tuple(os.path.abspath(file).split(os.sep))  # noqa: PTH100, PTH206 (faster, and no I/O)
    return [parts[:length] for length in range(len(parts) - 1, 0, -1)]
