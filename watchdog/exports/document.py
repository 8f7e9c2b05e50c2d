"""One file or text."""

import json
import re
from bisect import bisect
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePath

from watchdog.core.place import Edit
from watchdog.exports.json_syntax import JsonSyntax
from watchdog.exports.syntax import Syntax, UnreadableError
from watchdog.vendors import loose
from watchdog.vendors.cursor import Cursor

MAX_MEGABYTES = 10
MAX_BYTES = MAX_MEGABYTES * 1_000_000
YAML_SUFFIXES = (".yml", ".yaml")
MARKDOWN_SUFFIXES = (".md",)


class Document:
    def __init__(self, name: str, content: bytes) -> None:
        if len(content) > MAX_BYTES:
            raise UnreadableError(f"It is larger than {MAX_MEGABYTES} MB.")
        self.name, self.content = name, content
        self._encoding = json.detect_encoding(content)
        try:
            self._text = content.decode(self._encoding)
        except UnicodeDecodeError:
            raise UnreadableError("It is not Unicode text. Save it as UTF-8.") from None
        self._syntax = _parse(name, self._text)
        self.root = Cursor(self._syntax.value, name)

    @classmethod
    def read(cls, path: Path) -> "Document":
        return cls(str(path), read_bytes(path))

    def lineno(self, pointer: str, line_within: int = 1) -> int:
        """The line on which the value starts or, where its text is written line for line, that line of it."""
        position = self._syntax.locate(keys_of(pointer))
        return bisect(self._line_ends, position.offset) + (line_within if position.keeps_lines else 1)

    def value_at(self, pointer: str) -> object:
        value = self.root.value
        for key in keys_of(pointer):
            value = value[int(key)] if isinstance(value, list) and key.isdecimal() else loose.at(value, key)
        return value

    def edited(self, edits: Sequence[Edit]) -> bytes | None:
        """The content with these values set and every other byte kept. None where that cannot be done."""
        expected = json.loads(json.dumps(self.root.value))
        splices = sorted(self._syntax.splice(keys_of(edit.at.pointer), edit.value) for edit in edits)
        pieces, position = [], 0
        for splice in splices:
            pieces += [self._text[position : splice.start], splice.text]
            position = splice.end
        content = "".join([*pieces, self._text[position:]]).encode(self._encoding)
        # A YAML anchor, say, would carry the change to a tool that must keep its timeout.
        try:
            for edit in edits:
                expected = _with_value(expected, keys_of(edit.at.pointer), edit.value)
            as_meant = Document(self.name, content).root.value == expected
        except (UnreadableError, ValueError, IndexError):
            return None
        return content if as_meant and self._text.encode(self._encoding) == self.content else None

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.end() for end in re.finditer(r"\r\n?|\n", self._text)]


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableError(f"{error.strerror}.") from None


def keys_of(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def _parse(name: str, text: str) -> Syntax:
    suffix = PurePath(name).suffix.lower()
    if suffix not in YAML_SUFFIXES + MARKDOWN_SUFFIXES:
        return JsonSyntax(text)
    from watchdog.exports.yaml_syntax import MarkdownSyntax, YamlSyntax  # most audits need no PyYAML

    return YamlSyntax(text) if suffix in YAML_SUFFIXES else MarkdownSyntax(text)


def _with_value(container: object, keys: Sequence[str], value: object) -> object:
    if not keys:
        return value
    if isinstance(container, list):
        container[int(keys[0])] = _with_value(container[int(keys[0])], keys[1:], value)
        return container
    if container is not None and not isinstance(container, dict):
        raise ValueError("a value is in the way")
    members = container or {}
    members[keys[0]] = _with_value(members.get(keys[0]), keys[1:], value)
    return members
