"""What the platforms' call records have in common."""

import json
import re
import statistics
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from watchdog.core.call import End, Ending, ToolOutcome, ToolRun, TransferOutcome, Turn, Utterance
from watchdog.core.waits import Speech
from watchdog.core.words import printable
from watchdog.vendors import loose
from watchdog.vendors.loose import Json
from watchdog.vendors.replies import outcome_of_reply as outcome_of_reply
from watchdog.vendors.source import MalformedEvent

_EARLIEST, _LATEST = datetime(1990, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
_LONGEST_MS = 7 * 86_400_000
_TWILIO_SID = re.compile(r"CA[0-9a-f]{32}")
MAX_DETAIL_CHARS = 4000


def envelope(body: bytes) -> Json:
    try:
        event = json.loads(body)
    except (ValueError, RecursionError):
        raise MalformedEvent("The body is not JSON.") from None
    if not isinstance(event, dict):
        raise MalformedEvent("The body is not a JSON object.")
    return event


def required(value: object, *path: str) -> str:
    found = loose.text(value, *path)
    if found is None or len(found) > 200 or not found.isprintable():
        raise MalformedEvent(f"The body has no usable {'.'.join(path)}.")
    return found


def epoch(amount: float | None, per_second: int = 1) -> datetime | None:
    if amount is None or not _EARLIEST.timestamp() < amount / per_second < _LATEST.timestamp():
        return None
    return datetime.fromtimestamp(amount / per_second, UTC)


def iso_time(text: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo and _EARLIEST < moment < _LATEST else None


def millis(amount: float | None, scale: int = 1) -> int | None:
    """A length of time, from milliseconds or, with a scale of 1000, from seconds."""
    return round(amount * scale) if amount is not None and 0 <= amount * scale < _LONGEST_MS else None


def elapsed(start: float | None, end: float | None, scale: int = 1) -> int | None:
    return None if start is None or end is None else millis(end - start, scale)


def typical(amounts: Iterable[float | None], scale: int = 1) -> int | None:
    """The median of a call's latencies. A turn that was not measured comes as 0."""
    measured = [amount for amount in amounts if amount]
    return millis(statistics.median(measured), scale) if measured else None


def spoken(speech: Iterable[tuple[Turn, Utterance]]) -> list[Speech]:
    return [Speech(turn.speaker, said.text, turn.start_ms, turn.end_ms) for turn, said in speech]


def twilio_sid(*candidates: str | None) -> str | None:
    """On SIP calls the same fields hold other ids."""
    return next((sid for sid in candidates if sid and _TWILIO_SID.fullmatch(sid)), None)


def classify(reason: str | None, patterns: Mapping[Ending, Iterable[str]]) -> End | None:
    """The first pattern that matches wins. A reason that we have never seen is not taken for normal."""
    if reason is None:
        return None
    spelt = reason.lower()
    kinds = (kind for kind, globs in patterns.items() if any(fnmatchcase(spelt, glob) for glob in globs))
    return End(printable(reason), next(kinds, Ending.UNCLASSIFIED))


def outcome_of_transfer(run: ToolRun) -> TransferOutcome:
    """A transfer tool that did not fail has only handed the call on, which proves no answer."""
    return TransferOutcome.FAILED if run.outcome is ToolOutcome.FAILED else TransferOutcome.UNCONFIRMED


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return loose.text(value)
    try:
        return loose.text(json.dumps(value, ensure_ascii=False, sort_keys=True))
    except RecursionError:
        return None


def shortened(text: str | None) -> str | None:
    return text and text[:MAX_DETAIL_CHARS]


def filled(values: Mapping[str, object]) -> dict[str, str]:
    """Named details, without those that were not captured, which come back as "", 0 or false."""
    named = ((loose.text(name), shortened(as_text(value))) for name, value in values.items() if value)
    return {name: text for name, text in named if name and text}
