"""One check's word on one line."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from watchdog.core.layer import Layer


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"  # our own trouble: never shown as healthy, never blamed on the agent


class Check(StrEnum):
    PROBE = "probe"
    PROBE_EFFECTS = "probe-effects"
    CALLS = "calls"
    SILENCE = "silence"
    VOLUME = "volume"
    PROBE_PACE = "probe-pace"
    PROBE_TOOL = "probe-tool"
    REQUEST = "request"
    TOOL = "tool"
    FAILURES = "failures"
    TRANSFERS = "transfers"
    PACE = "pace"
    ERRORS = "errors"
    WEBHOOKS = "webhooks"
    PLATFORM_LOG = "platform-log"
    TWILIO_LOG = "twilio-log"
    CALL_DETAILS = "call-details"
    PUBLIC_URL = "public-url"
    AUDIT = "audit"
    ROUTE = "route"
    FALLBACK = "fallback"
    BYPASS = "bypass"
    RELAY = "relay"
    ACCOUNT_RELAY = "account-relay"


QUIETNESS = (Check.SILENCE, Check.VOLUME)  # calls that did not come, as opposed to calls that failed


class Cause(StrEnum):
    ACCOUNT_BLOCKED = "account-blocked"
    ACCOUNT_SUSPENDED = "account-suspended"
    NO_ROUTE = "no-route"
    UNBOUND_NUMBER = "unbound-number"
    ON_FALLBACK = "on-fallback"
    BROKEN_FORWARDING = "broken-forwarding"
    REFUSED_BEFORE_PLATFORM = "refused-before-platform"
    CALL_ERROR = "call-error"
    NO_ANSWER = "no-answer"
    AGENT_NOT_REACHED = "agent-not-reached"
    MUTE_AGENT = "mute-agent"
    NO_REPLY = "no-reply"
    WRONG_REPLY = "wrong-reply"
    CALLS_FAILING = "calls-failing"
    FELL_BACK = "fell-back"
    WRONG_AGENT = "wrong-agent"
    STILL_BYPASSED = "still-bypassed"
    BYPASS_BROKEN = "bypass-broken"
    HALF_SWITCHED = "half-switched"
    UNPROBED_SILENCE = "unprobed-silence"
    SILENCE = "silence"
    FEWER_CALLS = "fewer-calls"
    SLOW_AGENT = "slow-agent"
    CALL_LENGTH = "call-length"
    TRANSFERS_FAILING = "transfers-failing"
    FALLBACK_FIRED = "fallback-fired"
    REPEATED_ERROR = "repeated-error"
    TOOL_FAILING = "tool-failing"
    TOOL_UNRELIABLE = "tool-unreliable"
    TOOL_NOT_CALLED = "tool-not-called"
    REQUEST_FAILING = "request-failing"
    NO_RECORD = "no-record"
    NO_POST_CALL_EVENT = "no-post-call-event"
    RELAY_DOWN = "relay-down"
    PROBE_SIDE_EFFECT = "probe-side-effect"
    CANNOT_PROBE = "cannot-probe"
    WRONG_AGENT_NUMBER = "wrong-agent-number"
    CANNOT_HEAR = "cannot-hear"
    CANNOT_BE_REACHED = "cannot-be-reached"
    CANNOT_READ_CALLS = "cannot-read-calls"
    CANNOT_AUDIT = "cannot-audit"


@dataclass(frozen=True)
class Observation:
    check: Check
    outcome: Outcome
    at: datetime  # when it was so, which may be well before we learnt of it
    evidence: str  # whole sentences, without callers' details: they go into pages
    cause: Cause | None = None
    layer: Layer | None = None  # None when the evidence does not show which
    skips_forwarding: bool = False  # the call may have been dialled straight to the agent's number
    by_ear: bool = False  # it rests on what we heard, which a transcript could not have shown
    greeting_only: bool = False  # the call ended before any reply, so it says nothing of replies or tools
    subject: str = ""  # the tool or the error, where a line can have an incident for each
    sign: str = ""  # which of the check's measures found it, since only that one can show it to be over


def passed(check: Check, at: datetime, evidence: str) -> Observation:
    return Observation(check, Outcome.PASS, at, evidence)


def failed(
    check: Check, at: datetime, evidence: str, cause: Cause, layer: Layer | None = None
) -> Observation:
    return Observation(check, Outcome.FAIL, at, evidence, cause, layer)


def unknown(check: Check, at: datetime, evidence: str, cause: Cause) -> Observation:
    return Observation(check, Outcome.UNKNOWN, at, evidence, cause)
