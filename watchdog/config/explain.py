"""Pydantic's complaints, reworded as a cause and a fix. Values are never quoted here: one may be a secret."""

from collections.abc import Iterator, Sequence
from typing import get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from watchdog.config.settings import Settings
from watchdog.core.errors import did_you_mean

_EXAMPLES = {
    "timezone": "America/New_York",
    "country": "US",
    "public_number": "+12025550100",
    "provider": "twilio, retell, vapi or elevenlabs",
    "account_sid": "${TWILIO_ACCOUNT_SID}, which starts with AC",
    "auth_token": "${TWILIO_AUTH_TOKEN}",
    "api_key": "${PLATFORM_API_KEY}",
    "language": "en-US",
}


def explain(problem: ErrorDetails, kind: type[BaseModel], within: Sequence[str]) -> tuple[str, str]:
    *parents, key = [*within, *(step for step in problem["loc"] if isinstance(step, str))]
    details = problem.get("ctx", {})
    example = f"For example, {key}: {_EXAMPLES.get(key, '...')}"
    match problem["type"]:
        case "mistake":
            return details["cause"], details["fix"]
        case "missing":
            return f"{parents[-1]} has no {key}.", example
        case "extra_forbidden":
            return f"{key} is not a key here.", did_you_mean(key, _keys(kind, problem["loc"][:-1]))
        case "enum":
            return f"{key} cannot take this value.", f"Use {details['expected']}."
        case "string_pattern_mismatch":
            return f"{key} does not have the right form.", example
        case "string_type":
            return f"{key} takes a single value here.", "Put the text in quotes, without [ ] or { }."
        case "model_type" | "dict_type":
            return f"{key} must hold keys.", "Indent `key: value` lines under it."
        case "tuple_type":
            return f"{key} must be a list.", "Start each entry with a dash."
    return f"{key} cannot take this value.", problem["msg"].replace("Input should be", "Use") + "."


def _keys(kind: type[BaseModel], path: Sequence[str | int]) -> list[str]:
    for step in path:
        if isinstance(step, str) and (field := kind.model_fields.get(step)):
            kind = next(_models_in(field.annotation), kind)
    return [*kind.model_fields, *(["defaults"] if kind is Settings else [])]


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in get_args(annotation):
        yield from _models_in(part)
