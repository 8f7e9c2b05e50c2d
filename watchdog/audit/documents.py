"""Files and texts, parsed within limits, that can say on which line a value is."""

import json
import os
import re
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from watchdog.core.agent import Place
from watchdog.vendors.cursor import Cursor, pointer_token

MAX_MEGABYTES = 10
MAX_BYTES = MAX_MEGABYTES * 1_000_000
MAX_DEPTH = 64

_DECODER = json.JSONDecoder()
_NEXT_TOKEN = re.compile(r"[^\s,:]")


class UnreadableError(Exception):
    """Says why, without quoting the file."""


class Document:
    def __init__(self, name: str, content: str | bytes) -> None:
        if len(content) > MAX_BYTES:
            raise UnreadableError(f"It is larger than {MAX_MEGABYTES} MB.")
        try:
            # Line numbers need the text, so it is decoded here as json.loads would do it.
            self._text = (
                content if isinstance(content, str) else content.decode(json.detect_encoding(content))
            )
            value = json.loads(self._text)
            _limit_depth(value)
        except UnicodeDecodeError:
            raise UnreadableError("It is not Unicode text. Save it as UTF-8.") from None
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise UnreadableError(
                f"It is not valid JSON at {where}: {error.msg.removesuffix(' at')}."
            ) from None
        except ValueError:
            raise UnreadableError("It holds a number with thousands of digits.") from None
        except RecursionError:
            raise UnreadableError(f"It is nested more than {MAX_DEPTH} levels deep.") from None
        self.root = Cursor(value, Place(name, ""))
        self._members: dict[int, dict[str, int]] = {}

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                return cls(str(path), file.read(MAX_BYTES + 1))
        except OSError as error:
            raise UnreadableError(f"{error.strerror}.") from None

    def lineno(self, pointer: str) -> int:
        """The line on which the value starts. Only the containers on the way to it are scanned."""
        start = _skip_separators(self._text, 0)
        for token in pointer.split("/")[1:]:
            if start not in self._members:
                self._members[start] = _member_offsets(self._text, start)
            start = self._members[start].get(token, start)
        return bisect(self._line_ends, start) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.start() for end in re.finditer(r"\r\n?|\n", self._text)]


def json_files(folder: Path, on_error: Callable[[OSError], object]) -> Iterator[Path]:
    """In name order, leaving out hidden folders and installed packages."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix.lower() == ".json" and not path.name.startswith(".") and os.path.isfile(path):  # noqa: PTH113 (never raises)
                yield path


def _member_offsets(text: str, start: int) -> dict[str, int]:
    """Where each member of the object or array at `start` begins, in text known to be valid JSON."""
    offsets: dict[str, int] = {}
    position = start + 1
    while text[position := _skip_separators(text, position)] not in "]}":
        key = str(len(offsets))
        if text[start] == "{":
            key, position = _DECODER.raw_decode(text, position)
        offsets[pointer_token(key)] = position = _skip_separators(text, position)
        _, position = _DECODER.raw_decode(text, position)
    return offsets


def _skip_separators(text: str, position: int) -> int:
    return next(_NEXT_TOKEN.finditer(text, position)).start()


def _limit_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    if level:
        raise RecursionError
