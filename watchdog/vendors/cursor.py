"""Walk an export without losing track of where each value is."""

import re
from functools import cached_property
from pathlib import PurePath

from watchdog.core.place import Place, Text
from watchdog.core.tool import Address, Timeout, TimeoutSetting
from watchdog.core.words import printable
from watchdog.vendors import loose

MARKDOWN_BODY = "body"  # the key under which a Markdown file's text joins its front matter
# Not urlsplit: templates put variables and brackets where it wants a host.
_AFTER_HOST = re.compile(
    r"(?:\w+://(?:\S*@)?)?(\b[\w-]+(?:\.[\w-]+)+(?::\d+)?)/\S+"
)  # people name steps after these
_URL = re.compile(r"(?:\w+://)?(?:[^/?#@]*@)?([^/?#]*)([^?#]*)")


class MalformedExport(Exception):
    """It claims a format whose rules it breaks."""

    def __init__(self, at: Place, problem: str) -> None:
        self.at, self.problem = at, problem


class Cursor:
    """A value and its place. Stepping to a key that is not there gives a cursor on None."""

    def __init__(self, value: object, key: str, parent: "Cursor | None" = None) -> None:
        """The key of a file's root is the name of the file."""
        self.value, self.key, self.parent = value, key, parent

    @cached_property
    def at(self) -> Place:
        return self.parent.at.child(self.key) if self.parent else Place(self.key, "")

    @property
    def file_stem(self) -> str:
        """The name of an export that has none of its own."""
        return printable(PurePath(self.at.file).stem)

    def __getitem__(self, key: str) -> "Cursor":
        return Cursor(self.value.get(key) if isinstance(self.value, dict) else None, key, self)

    def children(self) -> list["Cursor"]:
        if isinstance(self.value, list):
            return [Cursor(item, str(index), self) for index, item in enumerate(self.value)]
        return [self[key] for key in loose.mapping(self.value)]

    def each(self, *keys: str) -> list["Cursor"]:
        """The items of the arrays under these keys."""
        arrays = [self[key] for key in keys if self.holds(list, key)]
        return [item for array in arrays for item in array.children() if item.value is not None]

    def holds(self, kind: type, *keys: str) -> bool:
        """Whether any of these keys has a value of that type."""
        return isinstance(self.value, dict) and any(isinstance(self.value.get(key), kind) for key in keys)

    def text(self, *keys: str) -> str:
        """The first of these keys that has text, as one short line that is safe to show."""
        text = printable(self.whole(*keys))
        return _AFTER_HOST.sub(r"\1/...", text) if "/" in text else text

    def whole(self, *keys: str) -> str:
        """The first of these keys that has text, uncut. Not for showing."""
        return next((found for key in keys if (found := loose.text(self.value, key))), "")

    def prose(self, *keys: str) -> list[Text]:
        """Each of these keys that has text."""
        found = [self[key] for key in keys]
        return [
            Text(each.at, each.value) for each in found if isinstance(each.value, str) and each.value.strip()
        ]

    def texts(self) -> dict[str, str]:
        """Its members that are text or whole numbers, uncut. Not for showing."""
        return {
            key: str(value)
            for key, value in loose.mapping(self.value).items()
            if isinstance(value, str | int)
        }

    def number(self, key: str) -> float | None:
        """People who fill in templates put numbers in quotes."""
        quoted = self.text(key)
        return loose.number(float(quoted) if re.fullmatch(r"-?\d+(\.\d+)?", quoted) else self[key].value)

    def flag(self, key: str) -> bool | None:
        return {"true": True, "false": False}.get(self.text(key).lower(), loose.flag(self.value, key))

    def only_computes(self) -> bool:
        """Whether its code makes no request, and so cannot keep a caller waiting."""
        return self.holds(str, "code") and not re.search(r"fetch|await|Promise", self.whole("code"))

    def address(self, key: str, method: str | None = None) -> Address | None:
        if not (url := _URL.match(self.whole(key))) or not url[0]:
            return None
        host = "" if re.search(r"[{$<\s]", url[1]) else url[1].lower()
        return Address(self[key].at, host, url[2], method and method.upper())

    def timeout(
        self, key: str, default_ms: int | None, *, unit_ms: int, allowed_ms: tuple[int, int]
    ) -> Timeout | None:
        """The timeout under this key, else the vendor's default."""
        setting = TimeoutSetting(self[key].at, unit_ms, *allowed_ms)
        if self[key].value is None:
            return Timeout(self.nearest.at, default_ms, True, setting) if default_ms else None
        # A template's "{{timeout}}" will become some number, so the default would be the wrong guess.
        ms = round((self.number(key) or 0) * unit_ms)
        return Timeout(self[key].at, ms, False, setting) if ms > 0 else None

    @property
    def nearest(self) -> "Cursor":
        """This, or where it is missing the closest value above it, so that a finding points at something."""
        return self.parent.nearest if self.value is None and self.parent else self
