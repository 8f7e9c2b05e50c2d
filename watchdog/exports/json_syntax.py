"""JSON. Only the containers on the way to a value are scanned for its position."""

import json
import re
from collections.abc import Sequence

from watchdog.exports.syntax import Position, Splice, UnreadableError, nested
from watchdog.vendors.loose import MAX_DEPTH, parse_shallow

_DECODER = json.JSONDecoder()
_NEXT_TOKEN = re.compile(r"[^\s,:]")


class JsonSyntax:
    def __init__(self, text: str) -> None:
        try:
            self.value: object = parse_shallow(text)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise UnreadableError(f"It is not valid JSON at {where}: {_slip(error)}.") from None
        except ValueError:
            raise UnreadableError("It holds a number with thousands of digits.") from None
        except RecursionError:
            raise UnreadableError(f"It is nested more than {MAX_DEPTH} levels deep.") from None
        self._text = text
        self._members: dict[int, dict[str, int]] = {}

    def locate(self, keys: Sequence[str]) -> Position:
        return Position(self._descend(keys)[0])

    def splice(self, keys: Sequence[str], value: object) -> Splice:
        start, missing = self._descend(keys)
        if not missing or not self._members_at(start):
            _, end = _DECODER.raw_decode(self._text, start)
            return Splice(start, end, json.dumps(nested(missing, value)))
        # A new member goes first, so that no other line needs a comma.
        first = self._skip_separators(start + 1)
        member = json.dumps(nested(missing, value))[1:-1]
        return Splice(first, first, f"{member},{self._text[start + 1 : first]}")

    def _descend(self, keys: Sequence[str]) -> tuple[int, Sequence[str]]:
        """The deepest value on the way that exists, and the keys that are left."""
        start = self._skip_separators(0)
        while keys and keys[0] in (members := self._members_at(start)):
            start, keys = members[keys[0]], keys[1:]
        return start, keys

    def _members_at(self, start: int) -> dict[str, int]:
        text = self._text
        if start not in self._members:
            offsets = self._members[start] = {}
            position = start + 1
            while text[start] in "[{" and text[position := self._skip_separators(position)] not in "]}":
                key = str(len(offsets))
                if text[start] == "{":
                    key, position = _DECODER.raw_decode(text, position)
                offsets[key] = position = self._skip_separators(position)
                _, position = _DECODER.raw_decode(text, position)
        return self._members[start]

    def _skip_separators(self, position: int) -> int:
        return next(_NEXT_TOKEN.finditer(self._text, position)).start()


def _slip(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
    if not after:
        return "it ends too early" if before else "it is empty"
    if after.startswith(("//", "/*", "#")):
        return "JSON allows no comments"
    if after.startswith("```"):
        return "remove the Markdown fence around it"
    if before.endswith(",") and after[0] in "]}":
        return "JSON allows no comma before a closing bracket"
    return error.msg.removesuffix(" at")
