"""The named values in what a model wrote as JSON, which may be nested, cut short or not JSON at all."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from watchdog.core.prose.wording import Wording, flatten, name_words
from watchdog.core.words import printable

_LONGEST = 20_000  # characters
_DEEPEST = 6
# A string that is cut short matches to the end without its closing quote, so that none is scanned twice.
_TOKEN = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*+)(\1)?|[{}\[\]:,]|[\w+.-]+""", re.DOTALL)
_PLACEHOLDER = Wording(r"""
    ^(?:unknown|anonymous|wireless|private|withheld|valued)(?: (?:caller|customer|name|patient))?$
    ^(?:n/?a|none|null|nil|undefined|string|true|false|yes|no|tbd|tbc|empty|blank|pending|redacted|other)$
    ^(?:the )?(?:caller|customer|user|patient|client|guest)(?: name)?$
    ^(?:(?:first|last|full|your) )?name$, ^(?:test|placeholder|unspecified|unavailable)$
    ^(?:name |reason )?not (?:yet )?(?:provided|given|specified|stated|mentioned)(?: (?:yet|by \w+|in \w+))?$
    ^not (?:available|known|collected|applicable|set)$
    ^no (?:\w+ )?(?:name|reason|summary|message)(?: (?:was )?(?:provided|given|available|stated))?$
    ^(?:unbekannt|anonym|keine angabe|nicht angegeben|kunde|anrufer|desconocido|anonimo|cliente|inconnue?)$
    ^no (?:proporcionado|especificado|disponible)$, ^non (?:fourni|precise|renseigne)$
""")
_TEMPLATE = re.compile(r"\{\{|^(?:\[[^\[\]]*\]|<[^<>]*>|\$?\{[^{}]*\})$")


class Field(NamedTuple):
    parents: tuple[str, ...]  # as words, like the key
    key: str  # lower-case words, however it was spelt
    value: str  # one printable line, and never a placeholder


def as_words(key: str) -> str:
    return " ".join(name_words(key[:200]))


def fields_of(text: str, under: tuple[str, ...] = ()) -> Iterator[Field]:
    """In the order written. A value that was cut short is left out: half a number is a wrong number."""
    keys: list[str] = []
    key = last = ""
    text = text[:_LONGEST]
    is_value = False
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark == ":":
            key, is_value = as_words(last), True
        elif mark in "{[":
            keys.append(key if is_value else "")
            is_value = False
        elif mark in "}],":
            del keys[len(keys) - (mark != ",") :]
            is_value = False
        else:
            last = _unescaped(token[2]) if token[1] else mark
            is_whole = token[3] if token[1] else token.end() < len(text)
            if is_value and is_whole and len(keys) <= _DEEPEST:
                yield from named(key, last, (*under, *filter(None, keys)))
            is_value = False


def named(key: str, value: str, under: tuple[str, ...] = ()) -> Iterator[Field]:
    """The value itself, or the fields inside it if it is JSON."""
    if value.lstrip("[ \n").startswith("{") and ":" in value:
        if len(under) < _DEEPEST:
            yield from fields_of(value, (*under, key))
    elif not is_placeholder(line := printable(value[:_LONGEST], _LONGEST)):
        yield Field(under, key, line)


def is_placeholder(line: str) -> bool:
    if _TEMPLATE.search(line) or not any(char.isalnum() for char in line):
        return True
    plain = flatten(line).replace("_", " ").strip(" .()")
    is_redacted = "xx" in plain and not plain.strip("x ,.'?!-\"")
    return is_redacted or (len(plain) < 60 and _PLACEHOLDER.occurs_in(plain))


def _unescaped(inside: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{inside}"', strict=False))
    return inside.replace("\\'", "'")
