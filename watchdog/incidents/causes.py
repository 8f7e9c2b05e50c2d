"""Each cause: how bad it is, what proves it over, and how to say it. The most telling comes first."""

from dataclasses import dataclass

from watchdog.core.incident import Concern, Severity
from watchdog.core.observation import Cause, Check

DOWN, DEGRADED = Severity.DOWN, Severity.DEGRADED
_ANY_CALL = (Check.PROBE, Check.CALLS)
_DIVERT = "Until it is fixed, send callers to staff with `watchdog bypass`."
_UNSEEN = "Perhaps nothing wrong, but an outage could go unnoticed."


@dataclass(frozen=True)
class Case:
    severity: Severity
    summary: str
    callers_hear: str
    next_step: str
    concern: Concern = Concern.ANSWERING
    cleared_by: tuple[Check, ...] = ()  # besides a pass of the check that found it
    unanswered: bool = False  # so on a line that we cannot hear, a probe being picked up ends it
    after_greeting: bool = False  # so a greeting alone does not end it


CASES = {
    Cause.ACCOUNT_BLOCKED: Case(
        DOWN,
        "the voice platform is refusing calls",
        "The call drops at once, on every line of this account.",
        f"Fix the payment or top up the credit in the platform's billing page. {_DIVERT}",
        cleared_by=_ANY_CALL,
        unanswered=True,
    ),
    Cause.ACCOUNT_SUSPENDED: Case(
        DOWN,
        "the Twilio account is suspended",
        "An error message or a busy tone. No fallback at Twilio can run.",
        "Pay or top up in Twilio's console. Meanwhile, have the phone company forward the number to staff.",
        cleared_by=_ANY_CALL,
    ),
    Cause.NO_ROUTE: Case(
        DOWN,
        "the number leads nowhere",
        "An error message or a dropped call.",
        f"See `watchdog route`, and put back the number's trunk or voice URL in Twilio. {_DIVERT}",
        cleared_by=_ANY_CALL,
    ),
    Cause.UNBOUND_NUMBER: Case(
        DOWN,
        "the number is bound to no agent",
        "A busy tone or a dropped call.",
        f"Assign the agent to the number in the platform's dashboard. {_DIVERT}",
        cleared_by=_ANY_CALL,
    ),
    Cause.ON_FALLBACK: Case(
        DOWN,
        "the fallback is answering in place of the agent",
        "An apology, then staff or voicemail.",
        "Check that the platform is up, and Twilio's error log. Tell staff to expect the calls.",
        cleared_by=(*_ANY_CALL, Check.SILENCE),
    ),
    Cause.BROKEN_FORWARDING: Case(
        DOWN,
        "calls are not being forwarded to the agent",
        "Ringing, a busy tone or the carrier's voicemail.",
        "Ask the phone company to restore forwarding, and have staff answer the line meanwhile.",
        unanswered=True,
    ),
    Cause.REFUSED_BEFORE_PLATFORM: Case(
        DOWN,
        "calls reach Twilio but not the agent",
        "An error message, silence, a busy tone or a dropped call.",
        f"Check the number's trunk or voice URL in Twilio, and that the platform is up. {_DIVERT}",
        cleared_by=_ANY_CALL,
        unanswered=True,
    ),
    Cause.CALL_ERROR: Case(
        DOWN,
        "calls are being cut off",
        "Silence, then the call drops.",
        f"Look up the last call in the platform's call log. {_DIVERT}",
        cleared_by=_ANY_CALL,
        unanswered=True,
    ),
    Cause.NO_ANSWER: Case(
        DOWN,
        "nobody is answering",
        "Ringing or a busy tone.",
        f"Check the forwarding, then that the number is bound to the agent. {_DIVERT}",
        cleared_by=_ANY_CALL,
        unanswered=True,
    ),
    Cause.AGENT_NOT_REACHED: Case(
        DOWN,
        "something other than the agent is answering",
        "Probably a voicemail or an announcement.",
        "Ring the number and listen. Check the forwarding, and agent_number in the watchdog's config.",
        cleared_by=_ANY_CALL,
        unanswered=True,
    ),
    # A transcript cannot clear these two: it shows speech even when none reaches the caller.
    Cause.MUTE_AGENT: Case(
        DOWN,
        "the agent picks up but says nothing",
        "Dead air.",
        f"Check the agent's voice and language model, and their keys and credit. {_DIVERT}",
    ),
    Cause.NO_REPLY: Case(
        DOWN,
        "the agent greets, then does not reply",
        "The greeting, then dead air.",
        f"Check the agent's transcriber and language model, and their keys and credit. {_DIVERT}",
        after_greeting=True,
    ),
    Cause.UNPROBED_SILENCE: Case(
        DOWN,
        "calls have stopped",
        "Not known: no test call could check.",
        "Ring the number from a mobile now. If the agent does not answer, check the forwarding.",
    ),
    Cause.BYPASS_BROKEN: Case(
        DOWN,
        "the bypass has stopped working",
        "Not staff or voicemail, as was meant.",
        "See `watchdog route`, then run `watchdog bypass` again, or `watchdog restore`.",
        Concern.BYPASS,
        cleared_by=(Check.BYPASS,),
    ),
    Cause.HALF_SWITCHED: Case(
        DOWN,
        "the kill switch was left half flipped",
        "Not known: perhaps nothing at all.",
        "Run `watchdog bypass` or `watchdog restore` again. Either finishes from where it stopped.",
        Concern.BYPASS,
    ),
    Cause.CALLS_FAILING: Case(
        DEGRADED,
        "some calls are failing",
        "Most hear the agent. Some get silence, a busy tone or a dropped call.",
        "See `watchdog errors` and the platform's status page. Ring back the callers in `watchdog backlog`.",
    ),
    Cause.FELL_BACK: Case(
        DEGRADED,
        "a caller got the fallback in place of the agent",
        "An apology, then staff or voicemail.",
        "Look the call up with `watchdog calls`, and in Twilio's error log.",
        cleared_by=(*_ANY_CALL, Check.SILENCE),
    ),
    Cause.WRONG_AGENT: Case(
        DEGRADED,
        "the number is bound to another agent",
        "An agent, but perhaps another business's.",
        "Assign the right agent to the number, or correct agent.id in the watchdog's config.",
    ),
    Cause.WRONG_REPLY: Case(
        DEGRADED,
        "the agent is giving the wrong answer",
        "The agent, but perhaps not what they need.",
        "Ring it and ask the same. If its answer is right, update probe.expect in the watchdog's config.",
        after_greeting=True,
    ),
    Cause.NO_RECORD: Case(
        DEGRADED,
        "a test call was answered but left no record",
        "The right words, but perhaps from a recording or another agent.",
        "Ring the number and listen. Check the account and agent_number in the watchdog's config.",
    ),
    Cause.SILENCE: Case(
        DEGRADED,
        "calls have stopped",
        "Perhaps nothing wrong: a test call does not travel every carrier's path.",
        "Ring the number from a mobile, and ask whether the business is closed today.",
    ),
    Cause.FEWER_CALLS: Case(
        DEGRADED,
        "far fewer calls are coming in",
        "Perhaps nothing wrong, but some may not be getting through.",
        "Ring the number from two different networks, and ask the business whether anything has changed.",
    ),
    Cause.SLOW_AGENT: Case(
        DEGRADED,
        "the agent is keeping callers waiting",
        "Long silences before the agent speaks.",
        "Check the latency of the agent's language model, voice and tools in the platform's call log.",
        Concern.PACE,
        after_greeting=True,
    ),
    Cause.CALL_LENGTH: Case(
        DEGRADED,
        "the length of calls has changed sharply",
        "Not known: perhaps an agent that they cannot hear, or one that goes round in circles.",
        "Listen to the latest calls, and check what has changed in the agent.",
        Concern.PACE,
    ),
    Cause.TRANSFERS_FAILING: Case(
        DEGRADED,
        "transfers to staff are failing",
        "That they are being put through, and then nobody.",
        "Ring the number that the agent transfers to. Then ring back the callers in `watchdog backlog`.",
        Concern.TRANSFER,
    ),
    Cause.FALLBACK_FIRED: Case(
        DEGRADED,
        "a fallback fired at {subject}",
        "The workflow's fallback, in place of what they asked for.",
        "Read the error in `watchdog errors`, and check the service behind that step.",
        Concern.ERRORS,
    ),
    Cause.REPEATED_ERROR: Case(
        DEGRADED,
        "an error keeps coming at {subject}",
        "Not known: it depends on what that step does.",
        "Read the error in `watchdog errors`, and check the service behind that step.",
        Concern.ERRORS,
    ),
    Cause.TOOL_FAILING: Case(
        DOWN,
        "the tool {subject} is failing",
        "The agent, but it cannot do what they ask.",
        "Check the workflow or service behind the tool. Then ring back the callers in `watchdog backlog`.",
        Concern.TOOL,
        cleared_by=(Check.TOOL, Check.PROBE_TOOL),
        after_greeting=True,
    ),
    Cause.TOOL_UNRELIABLE: Case(
        DEGRADED,
        "the tool {subject} is failing for some callers",
        "The agent, but sometimes it cannot do what they ask.",
        "Read the errors in `watchdog errors`. Then ring back the callers in `watchdog backlog`.",
        Concern.TOOL,
    ),
    Cause.TOOL_NOT_CALLED: Case(
        DEGRADED,
        "the agent is answering without its tool {subject}",
        "An answer that may be made up.",
        "Check that the agent still has the tool, and that its prompt says when to use it.",
        Concern.TOOL,
        after_greeting=True,
    ),
    Cause.REQUEST_FAILING: Case(
        DEGRADED,
        "the request {subject} is failing",
        "The agent, but it may not be able to do what they ask.",
        "Check that the workflow is active and its token has not expired.",
        Concern.TOOL,
    ),
    Cause.NO_POST_CALL_EVENT: Case(
        DEGRADED,
        "post-call events have stopped",
        "Nothing wrong, but follow-ups that wait for the event will not run.",
        "Check the agent's webhook URL and secret. If it was moved on purpose, set agent.webhooks: false.",
        Concern.CAPTURE,
    ),
    Cause.RELAY_DOWN: Case(
        DEGRADED,
        "calls are not reaching your automation",
        "Nothing wrong, but no follow-up runs and the CRM is not told.",
        "Check that the workflow at relay_to is up and active. Then run `watchdog backlog replay`.",
        Concern.RELAY,
    ),
    Cause.PROBE_SIDE_EFFECT: Case(
        DEGRADED,
        "test calls are setting off real actions",
        "Nothing wrong, but staff may be rung or records made up.",
        "Choose a probe.question that needs no action, or have the tool ignore the probe's number.",
        Concern.PROBING,
    ),
    Cause.STILL_BYPASSED: Case(
        DEGRADED,
        "calls are still bypassing the agent",
        "Staff or voicemail, and not the agent.",
        "When the agent works again, run `watchdog restore`.",
        Concern.BYPASS,
    ),
    Cause.CANNOT_PROBE: Case(
        DEGRADED,
        "the watchdog cannot place test calls",
        _UNSEEN,
        "Check the Twilio account. Transfers and fallbacks that dial out from it may be failing too.",
        Concern.BLINDNESS,
    ),
    Cause.CANNOT_READ_CALLS: Case(
        DEGRADED,
        "the watchdog cannot read the call log",
        _UNSEEN,
        "Check the account's key in the watchdog's config, and the vendor's status page.",
        Concern.BLINDNESS,
    ),
    Cause.WRONG_AGENT_NUMBER: Case(
        DEGRADED,
        "the watchdog is watching the wrong number",
        _UNSEEN,
        "Set agent_number in the watchdog's config to the number that the call arrived at.",
        Concern.BLINDNESS,
    ),
    Cause.CANNOT_HEAR: Case(
        DEGRADED,
        "the watchdog cannot hear its test calls",
        _UNSEEN,
        "Give the watchdog a public_url or its speech extra, or the line an agent.account with transcripts.",
        Concern.BLINDNESS,
    ),
    Cause.CANNOT_BE_REACHED: Case(
        DEGRADED,
        "Twilio cannot reach the watchdog",
        "Nothing wrong, but each test call is being placed twice.",
        "Check public_url and the proxy in front of the watchdog.",
        Concern.BLINDNESS,
    ),
    Cause.CANNOT_AUDIT: Case(
        DEGRADED,
        "the watchdog cannot audit the agent",
        "Nothing wrong, but a bad setting could go unnoticed.",
        "Check agent.exports and agent.id in the watchdog's config.",
        Concern.BLINDNESS,
    ),
}
