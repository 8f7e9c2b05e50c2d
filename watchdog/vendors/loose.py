"""Read vendors' JSON, in which any field may be missing, null or of another type than documented."""

import json
import math
from typing import Any

Json = dict[str, Any]
MAX_DEPTH = 64


def parse_shallow(source: str | bytes) -> object:
    """Raises ValueError, or RecursionError past MAX_DEPTH."""
    level = [value := json.loads(source)]
    for _ in range(MAX_DEPTH + 1):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    if level:
        raise RecursionError
    return value


def at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def mapping(value: object, *path: str) -> Json:
    found = at(value, *path)
    return found if isinstance(found, dict) else {}


def mappings(value: object, *path: str) -> list[Json]:
    found = at(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def text(value: object, *path: str) -> str | None:
    found = at(value, *path)
    if not isinstance(found, str):
        return None
    # JSON can spell half a surrogate pair, which no database or terminal accepts.
    return found.encode(errors="replace").decode().strip() or None


def number(value: object, *path: str) -> float | None:
    found = at(value, *path)
    if isinstance(found, bool) or not isinstance(found, int | float):
        return None
    return found if abs(found) < 1e15 and not math.isnan(found) else None


def flag(value: object, *path: str) -> bool | None:
    found = at(value, *path)
    return found if isinstance(found, bool) else None
