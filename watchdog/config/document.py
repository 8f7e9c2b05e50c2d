"""YAML as plain text values that remember their line numbers.

A usual loader would turn +12025550100 into a number, 17:00 into 1020 and Norway into False,
and would let a repeated key win in silence.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from watchdog.core.yaml_limits import OverLimitError, within_limits

MAX_DEPTH = 20
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # by an escape, or from the environment
# What editors, web pages and chats do to a file, mostly unseen.
_SLIPS = {
    "\t": "Replace the tab with spaces.",
    "\xa0": "Replace the no-break space with an ordinary one.",
    "```": "Remove the Markdown fence around the file.",
}
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # ten times faster, where it is compiled in


@dataclass(frozen=True, order=True)
class Mistake:
    lineno: int
    cause: str
    fix: str


class Section(dict[str, object]):
    def __init__(self) -> None:
        self.linenos: dict[str, int] = {}

    def put(self, key: str, value: object, lineno: int) -> None:
        self[key], self.linenos[key] = value, lineno

    def inherit(self, base: "Section") -> None:
        for key, value in base.items():
            if key not in self:
                self.put(key, value, base.linenos[key])


class Items(list[object]):
    def __init__(self) -> None:
        self.linenos: dict[int, int] = {}


class Document:
    """`root` is the file with each `${NAME}` filled in, or None when it is not YAML."""

    def __init__(self, source: bytes, environment: Mapping[str, str]) -> None:
        self.mistakes: list[Mistake] = []
        self.unfilled: set[int] = set()  # lines whose value cannot be judged
        self.filled: dict[str, str] = {}
        self.root: object = None
        self._environment = environment
        self._anchors: dict[str | None, object] = {}
        try:
            events = within_limits(yaml.parse(source, _PARSER), MAX_DEPTH)
            documents = [
                self._read(next(events), events)
                for event in events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except OverLimitError as error:
            fix = "Put what the lines share under `defaults`, and check the indentation."
            self.mistakes.append(Mistake(_lineno(error.event), str(error), fix))
            return
        except yaml.YAMLError as error:
            self.mistakes.append(_syntax_mistake(error, source))
            return
        written = [document for document in documents if document is not None]
        self.root = written[0] if written else Section()
        if written[1:]:
            self.mistakes.append(
                Mistake(1, "The file holds several YAML documents.", "Remove the --- lines.")
            )

    def lineno(self, path: Sequence[str | int]) -> int:
        """The line of the deepest part of `path` that is in the file."""
        node: Any = self.root
        lineno = 1
        for step in path:
            if step in getattr(node, "linenos", ()):
                node, lineno = node[step], node.linenos[step]
        return lineno

    def _read(self, event: yaml.Event, events: Iterator[yaml.Event]) -> object:
        value: object
        match event:
            case yaml.AliasEvent() if event.anchor in self._anchors:
                return self._anchors[event.anchor]
            case yaml.ScalarEvent():
                is_null = not event.style and event.value.lower() in ("", "~", "null")
                value = None if is_null else self._fill(event.value, _lineno(event))
            case yaml.MappingStartEvent():
                value = self._read_section(events)
            case yaml.SequenceStartEvent():
                value = self._read_items(events)
            case _:
                raise _refusal(event, "a * refers to an anchor that is not defined above it")
        self._anchors[event.anchor] = value
        return value

    def _read_items(self, events: Iterator[yaml.Event]) -> Items:
        items = Items()
        while not isinstance(event := next(events), yaml.SequenceEndEvent):
            if (value := self._read(event, events)) is not None:
                items.linenos[len(items)] = _lineno(event)
                items.append(value)
        return items

    def _read_section(self, events: Iterator[yaml.Event]) -> Section:
        section, bases = Section(), list[object]()
        while not isinstance(key := next(events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise _refusal(key, "a key must be plain text")
            value = self._read(next(events), events)
            if key.value in section:
                cause = f"{key.value} is already set on line {section.linenos[key.value]}."
                self.mistakes.append(Mistake(_lineno(key), cause, "Keep one of the two."))
            elif key.value == "<<":
                bases += value if isinstance(value, Items) else [value]
            else:
                section.put(key.value, value, _lineno(key))
        for base in bases:
            if isinstance(base, Section):
                section.inherit(base)
        return section

    def _fill(self, text: str, lineno: int) -> str:
        def value_of(variable: re.Match[str]) -> str:
            if value := self._environment.get(variable[1], "").strip():
                self.filled[value] = variable[0]
                return value
            fix = f"Export it, or put {variable[1]}=... in a .env file beside the config."
            self.mistakes.append(Mistake(lineno, f"The variable {variable[1]} is not set.", fix))
            self.unfilled.add(lineno)
            return variable[0]

        if _NOT_TEXT.search(filled := _VARIABLE.sub(value_of, text)):
            cause = "This value holds a NUL, or a byte that is not UTF-8."
            self.mistakes.append(Mistake(lineno, cause, "Type it again."))
            self.unfilled.add(lineno)
            return _NOT_TEXT.sub("?", filled)
        return filled


def _lineno(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _refusal(event: yaml.Event, problem: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(
        problem=problem, problem_mark=yaml.Mark("", 0, _lineno(event) - 1, 0, None, 0)
    )


def _syntax_mistake(error: yaml.YAMLError, source: bytes) -> Mistake:
    # Never str(error): it quotes the line, which may hold a secret.
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return Mistake(1, "The file is not UTF-8 text.", "Save it as UTF-8.")
    fix = 'Indent with spaces, and leave one after each colon. Quote text that holds ": " or a ${NAME}.'
    if "quoted scalar" in (error.context or "") and error.context_mark:  # noticed only at the end of the file
        return Mistake(
            error.context_mark.line + 1,
            f"This is not valid YAML: {error.problem} in quotes.",
            "Close the quotes.",
        )
    lineno, lines = error.problem_mark.line + 1, source.splitlines()
    # A key without its space is noticed only on the line after it.
    for at in range(min(lineno, len(lines)), max(lineno - 2, 0), -1):
        if slip := next((slip for slip in _SLIPS if slip.encode() in lines[at - 1]), None):
            lineno, fix = at, _SLIPS[slip]
            break
    return Mistake(lineno, f"This is not valid YAML: {error.problem}.", fix)
