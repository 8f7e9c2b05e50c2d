"""A flow that says it is in our format is held to it, so that a typo cannot pass for a missing edge."""

import json
from functools import cache, reduce
from importlib.resources import files

from jsonschema import Draft202012Validator, ValidationError

from watchdog.core.errors import did_you_mean
from watchdog.core.words import printable
from watchdog.vendors.cursor import Cursor, MalformedExport


def validate(document: Cursor) -> None:
    if error := next(_validator().iter_errors(document.value), None):
        raise _refusal(reduce(_member, error.path, document), _explain(error))
    flows = document.each("flows")
    names = _unique([flow["name"] for flow in flows])
    for flow in flows or [document]:
        nodes = flow.each("nodes")
        ids = _unique([node["id"] for node in nodes])
        ends = [edge[end] for edge in flow.each("edges") for end in ("source", "target")]
        _resolve([flow["start"], *ends, *(node["defaultTarget"] for node in nodes)], ids, "node")
        _resolve([node["flow"] for node in nodes], names, "flow")


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(json.loads(files(__package__).joinpath("voice-flow.schema.json").read_text()))


def _member(container: Cursor, key: str | int) -> Cursor:
    return container.children()[key] if isinstance(key, int) else container[key]


def _explain(error: ValidationError) -> str:
    """The library's own messages quote the value, which may be a secret."""
    match error.validator, error.schema, error.instance:
        case "additionalProperties", {"properties": dict(known)}, dict(given):
            unknown = printable(min(given.keys() - known.keys()), 40)
            return f"has the unknown key {unknown}. {did_you_mean(unknown, known)}"
        case "required", _, _:
            return f"lacks a key: {error.message}."
        case "enum", {"enum": list(known)}, given:
            return f"is not a known word. {did_you_mean(str(given)[:40], known)}"
        case None, _, _:
            return "has start, nodes or edges beside flows."
    return f"does not meet the schema's {error.validator}: {json.dumps(error.validator_value)}."


def _unique(names: list[Cursor]) -> set[str]:
    seen: set[str] = set()
    for name in names:
        if name.value in seen:
            raise _refusal(name, "is already taken.")
        seen.add(str(name.value))
    return seen


def _resolve(references: list[Cursor], known: set[str], noun: str) -> None:
    for reference in references:
        if reference.value is not None and reference.value not in known:
            hint = did_you_mean(str(reference.value), [printable(name, 40) for name in known])
            raise _refusal(reference, f"names no {noun}. {hint}".strip())


def _refusal(node: Cursor, problem: str) -> MalformedExport:
    return MalformedExport(node.at, f"{printable(node.at.pointer) or 'the flow'} {problem}")
