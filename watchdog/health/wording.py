"""An episode as an observation. Nothing that a caller said, or that a tool replied, goes into it."""

from collections import Counter
from datetime import timedelta
from statistics import median

from watchdog.config.settings import Line
from watchdog.core.error_log import ErrorKind
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause
from watchdog.core.vitals import Mark, Topic
from watchdog.core.words import clock_time, span
from watchdog.health.signs import LATEST, Episode, Series
from watchdog.store.errors import LoggedError

Finding = tuple[Cause, Layer | None, str]

_FAILURES = {
    Mark.REFUSED: (
        Cause.REFUSED_BEFORE_PLATFORM,
        Layer.TELEPHONY,
        "failed between Twilio's trunk and the platform, which has no record of them",
    ),
    Mark.TELEPHONY: (Cause.CALL_ERROR, Layer.TELEPHONY, "ended with a telephony or SIP error"),
    Mark.PLATFORM: (Cause.CALL_ERROR, Layer.PLATFORM, "ended with an error of the platform"),
    Mark.MODELS: (Cause.CALL_ERROR, Layer.MODELS, "ended with an error of the transcriber, model or voice"),
    Mark.NO_REPLY: (Cause.NO_REPLY, Layer.MODELS, "ended with the caller waiting for the agent to speak"),
}
_SLOW = {
    Topic.MODEL: (Layer.MODELS, "the language model took"),
    Topic.VOICE: (Layer.MODELS, "the voice took"),
    Topic.TOOL: (Layer.TOOLS, "the tool {subject} took"),
    Topic.WAIT: (None, "the caller's longest wait in silence was"),
}
_ERRORS = {
    ErrorKind.TIMEOUT: "timeout",
    ErrorKind.RATE_LIMIT: "rate-limit error",
    ErrorKind.BROKEN_OUTPUT: "broken output",
    ErrorKind.CONTENT: "content error",
    ErrorKind.EXTERNAL: "error",
}
# Where some callers are failed and others served.
SCATTERED = {
    Topic.CALL: (Cause.CALLS_FAILING, None),
    Topic.TOOL: (Cause.TOOL_UNRELIABLE, Layer.TOOLS),
    Topic.TRANSFER: (Cause.TRANSFERS_FAILING, Layer.FALLBACK),
}


def of_episode(line: Line, found: Episode, subject: str, error: LoggedError | None) -> Finding:
    topic, bad = found.sign.topic, found.bad
    some = f"The last {len(bad)}" if found.running else f"{len(bad)} of the last {found.of}"
    if not found.sign.marks:
        times = (
            f"about {_length(median(each.ms or 0 for each in bad))}; usually {_length(found.usual_ms or 0)}"
        )
        if topic is Topic.LENGTH:
            return Cause.CALL_LENGTH, None, f"{some} calls lasted {times}."
        layer, what = _SLOW[topic]
        which = f"calls that used {subject}" if subject and topic is Topic.WAIT else "calls"
        return Cause.SLOW_AGENT, layer, f"In {some} {which}, {what.format(subject=subject)} {times}."
    (cause, layer), latest = SCATTERED[topic], f"the latest at {clock_time(bad[-1].at, line.timezone)}"
    if topic is Topic.TRANSFER:
        return cause, layer, f"{some} transfers reached nobody, {latest}."
    if topic is Topic.TOOL:
        how = f" ({name_of(error)})" if error else ""
        evidence = f"It failed in {some.lower()} calls that used it, {latest}{how}."
        return Cause.TOOL_FAILING if found.running else cause, layer, evidence
    [(mark, times_seen)] = Counter(each.mark for each in bad).most_common(1)
    outage, layer, what = _FAILURES[mark]
    if times_seen * 2 <= len(bad):
        outage, layer, what = Cause.CALL_ERROR, None, "failed, in several layers"
    elif times_seen < len(bad):
        what = f"failed; most {what}"
    return outage if found.running else cause, layer, f"{some} calls {what}, {latest}."


def of_proof(line: Line, series: Series) -> str:
    if not series.sign.marks:
        return f"{LATEST - sum(series.shown[-LATEST:])} of the last {LATEST} calls were as usual."
    good = series.good_since
    what = {Topic.TOOL: "The tool worked", Topic.TRANSFER: "A transfer was answered"}
    since = f" That makes {len(good)} calls without a failure." * (len(good) > 1)
    when = clock_time(good[-1].at, line.timezone)
    return f"{what.get(series.sign.topic, 'A caller spoke with the agent')} at {when}.{since}"


def of_repeat(line: Line, error: LoggedError, times: int) -> str:
    when = clock_time(error.at, line.timezone)
    return f"The same {name_of(error)} came {times} times in a day, the latest at {when}."


def name_of(error: LoggedError) -> str:
    return f"HTTP {error.status} error" if error.status else _ERRORS[error.kind]


def _length(ms: float) -> str:
    return span(timedelta(milliseconds=ms))
