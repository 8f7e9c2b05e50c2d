"""Walk an export without losing track of where each value is."""

from dataclasses import dataclass

from watchdog.core.agent import Place
from watchdog.core.words import printable
from watchdog.vendors import loose


@dataclass(frozen=True)
class Cursor:
    """A value and its place. Stepping to a key that is not there gives a cursor on None."""

    value: object
    at: Place

    def __getitem__(self, key: str) -> "Cursor":
        return self._step(key, loose.at(self.value, key))

    def children(self) -> list["Cursor"]:
        if isinstance(self.value, list):
            return [self._step(str(index), item) for index, item in enumerate(self.value)]
        return [self[key] for key in loose.mapping(self.value)]

    def each(self, *keys: str) -> list["Cursor"]:
        """The items of the arrays under these keys."""
        arrays = [self[key] for key in keys if self.holds(list, key)]
        return [item for array in arrays for item in array.children() if item.value is not None]

    def holds(self, kind: type, *keys: str) -> bool:
        """Whether any of these keys has a value of that type."""
        return any(isinstance(loose.at(self.value, key), kind) for key in keys)

    def text(self, *keys: str) -> str:
        """The first of these keys that has text, as one short line that is safe to show."""
        return next((printable(found) for key in keys if (found := loose.text(self.value, key))), "")

    def number(self, key: str) -> float | None:
        """People who fill in templates put numbers in quotes."""
        quoted = self.text(key)
        return loose.number(int(quoted)) if quoted.isdecimal() else loose.number(self.value, key)

    def flag(self, key: str) -> bool | None:
        return loose.flag(self.value, key)

    def _step(self, key: str, value: object) -> "Cursor":
        return Cursor(value, Place(self.at.file, f"{self.at.pointer}/{pointer_token(key)}"))


def pointer_token(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")
