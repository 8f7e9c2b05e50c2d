"""YAML, alone or as the front matter of Markdown."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import yaml

from watchdog.core.yaml_limits import OverLimitError, within_limits
from watchdog.exports.syntax import Position, Splice, UnreadableError, nested
from watchdog.vendors.cursor import MARKDOWN_BODY
from watchdog.vendors.loose import MAX_DEPTH

_FRONT_MATTER = re.compile(r"\A(\s*---[ \t]*(?=[\r\n]).*?[\r\n])---[ \t]*(?:\r\n?|\n|\Z)", re.DOTALL)
_SLIPS = {"\t": "indent with spaces, not tabs", "`": "remove the Markdown fence around it"}
_LINE_END = re.compile(r"\r\n?|\n")

if TYPE_CHECKING or not yaml.__with_libyaml__:
    from yaml import SafeLoader
else:
    from yaml import CSafeLoader as SafeLoader


class _Loader(SafeLoader):
    """Types as in JSON: +12025550100, 17:00 and "off" stay text."""

    yaml_implicit_resolvers = {}  # noqa: RUF012 (PyYAML's own way to start afresh)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9]\d{0,20})",
    "float": r"-?\d+\.\d+",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None)


class YamlSyntax:
    """A file of several documents reads as an array of them."""

    def __init__(self, text: str) -> None:
        self._text = text
        try:
            for _ in within_limits(yaml.parse(text, _Loader), MAX_DEPTH):
                pass  # before composing, which recurses in C
            nodes = [node for node in yaml.compose_all(text, _Loader) if node.value]
            self._root: yaml.Node = (
                nodes[0] if len(nodes) == 1 else yaml.SequenceNode("tag:yaml.org,2002:seq", nodes)
            )
            # By way of JSON, so that keys are text and no two places share an object.
            self.value: object = json.loads(json.dumps(_Loader("").construct_document(self._root)))
        except OverLimitError as error:
            raise UnreadableError(str(error)) from None
        except yaml.MarkedYAMLError as error:
            # Never str(error): it quotes the line, which may hold a secret.
            lineno = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = re.sub(r" ['\"].{4,}", "", error.problem or "")
            at_fault = text[error.problem_mark.index :][:1] if error.problem_mark else ""
            problem = _SLIPS.get(at_fault, problem)
            raise UnreadableError(f"It is not valid YAML at line {lineno}: {problem}.") from None
        except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise UnreadableError(
                "It holds a character or a tagged value that JSON has no form for."
            ) from None

    def locate(self, keys: Sequence[str]) -> Position:
        node, _ = self._descend(keys)
        start = _span(node)[0]
        if getattr(node, "style", None) == "|" and (line_end := _LINE_END.search(self._text, start)):
            return Position(line_end.end(), keeps_lines=True)
        return Position(start)

    def splice(self, keys: Sequence[str], value: object) -> Splice:
        node, missing = self._descend(keys)
        start, end = _span(node)
        if not (missing and isinstance(node, yaml.MappingNode) and node.value):
            return Splice(start, end, " " * (start == end) + json.dumps(nested(missing, value)))
        first_key = node.value[0][0].start_mark
        line_end = "\r\n" if "\r\n" in self._text else "\n"
        separator = ", " if node.flow_style else line_end + " " * first_key.column
        member = f"{missing[0]}: {json.dumps(nested(missing[1:], value))}"
        return Splice(first_key.index, first_key.index, member + separator)

    def _descend(self, keys: Sequence[str]) -> tuple[yaml.Node, Sequence[str]]:
        node = self._root
        while keys and (child := _child(node, keys[0])):
            node, keys = child, keys[1:]
        return node, keys


class MarkdownSyntax(YamlSyntax):
    """The front matter, with the text below it under one more key."""

    def __init__(self, text: str) -> None:
        found = _FRONT_MATTER.match(text)
        if not found and text.startswith("---"):
            raise UnreadableError("Its front matter has no closing --- line.")
        super().__init__(found[1] if found else "")
        self._body_start = found.end() if found else 0
        if isinstance(self.value, dict):
            self.value[MARKDOWN_BODY] = _LINE_END.sub("\n", text[self._body_start :])

    def locate(self, keys: Sequence[str]) -> Position:
        is_body = list(keys) == [MARKDOWN_BODY]
        return Position(self._body_start, keeps_lines=True) if is_body else super().locate(keys)


def _child(node: yaml.Node, key: str) -> yaml.Node | None:
    if isinstance(node, yaml.MappingNode):
        return next((value for name, value in reversed(node.value) if name.value == key), None)
    is_item = isinstance(node, yaml.SequenceNode) and key.isdecimal() and int(key) < len(node.value)
    return node.value[int(key)] if is_item else None


def _span(node: yaml.Node) -> tuple[int, int]:
    return (node.start_mark.index, node.end_mark.index) if node.start_mark else (0, 0)
