"""Who says what, and when: the agent and its caller."""

import json
from itertools import pairwise

from watchdog.sandbox import sentences
from watchdog.sandbox.calls import Call, Cut, Ending, Errand, Lag, Pace, Speech, ToolFailure, ToolRun

TURN_GAP_SECONDS = 1.0
GLANCE_SECONDS = 1.0  # how often a caller looks again at what cannot be planned ahead
CUSTOMER_PATIENCE_SECONDS = 5.0  # with an agent that has not answered
LONGEST_WAIT_SECONDS = 15.0  # with one that seems to be working on it
SILENCE_TIMEOUT_SECONDS = 10.0
ERROR_SECONDS = 2.0  # from a provider's failure until the platform ends the call
DROP_SECONDS = 9.0
SLOW_MODEL_SECONDS = 5.5
SLOW_TOOL_SECONDS = 25.0
STALL_SECONDS = 12.0
RESULT_SECONDS = 0.2  # from a tool's result to the reply
SPREAD = 0.25  # of the logarithm of each delay, in calls that vary

NO_GREETING = {"mute-agent", "unpaid", "at-capacity"}
NO_REPLY = {*NO_GREETING, "no-reply", "agent-hangs-up"}
ENDS_CALLS = {"llm-error", "voice-error", "transcriber-error", "agent-hangs-up", "call-dropped"}
TOOL_FAILURES: dict[str, ToolFailure] = {"tool-404": "404", "tool-503": "503", "tool-timeout": "timeout"}

BOOKING_TOOL = "book_appointment"
SOFT_FAILURE = '{"success": false, "error": "The calendar could not be reached."}'
CUSTOMER_OPENING = "Hello, I would like to come in for a check-up, ideally early one morning next week."
SALES_PITCH = "This is an important message about your business listing. Press one to speak to a specialist."

Turn = tuple[str, str, str | None]  # what the customer says next, the agent's reply, and the tool behind it
BOOKING_TURNS: list[Turn] = [
    (
        "Could you see whether there is anything free on Tuesday, some time before I start work?",
        "There is a free slot on Tuesday at half past nine. Would you like me to book it for you?",
        None,
    ),
    (
        "Yes please, that suits me well. You can reach me on the number I am calling from.",
        "You are booked for Tuesday at half past nine, and we will send a reminder the day before.",
        BOOKING_TOOL,
    ),
]
QUESTIONS: list[Turn] = [
    ("Is there anywhere to park nearby?", "Yes, there is free parking behind the building.", None),
    ("Do you take new patients at the moment?", "We do, and a first visit takes about an hour.", None),
    ("What should I bring with me on the day?", "Please bring your insurance card and some photo ID.", None),
]
LAST_TURN: Turn = ("That is all I needed, thank you very much.", "You are welcome. Goodbye.", None)
TRANSFER_TURN: Turn = (
    "Could I speak to somebody at the front desk?",
    "Of course, I am putting you through.",
    None,
)


def agent_greets(call: Call) -> None:
    line, faults, start = call.line, call.faults, call.agent_from + TURN_GAP_SECONDS
    if line is None or faults & NO_GREETING:
        return
    if "voice-error" in faults and line.platform != "retell":  # Retell has no end reason for it
        _agent_leaves(call, start + ERROR_SECONDS, "voice-error")
        return
    greeting = _agent_says(
        call, sentences.LONG_GREETING if "long-greeting" in faults else line.greeting, start
    )
    if "agent-hangs-up" in faults:
        _agent_leaves(call, greeting.end + TURN_GAP_SECONDS, "agent-hang-up")
    if "call-dropped" in faults:
        _agent_leaves(call, call.agent_from + DROP_SECONDS, "dropped")


def caller_says(call: Call, text: str, start: float) -> Speech:
    """Add the caller's words and the agent's usual reply. Speaking again puts off a reply not yet begun."""
    # The greeting comes even if the caller speaks first.
    settled = max(start, call.agent_from + TURN_GAP_SECONDS)
    call.speech = [said for said in call.speech if said.start <= settled or said.speaker != "agent"]
    call.tool_runs = [run for run in call.tool_runs if run.start <= start]
    reply, tool = (call.line.reply, call.line.tool_on_question) if call.line else ("", None)
    return _take_turn(call, text, start, reply, tool)


def customer_talks(call: Call, opening: str | None = None) -> float:
    """Plan a customer's whole call, and return when it ends. Left without a reply, a customer gives up."""
    match call.errand.manner:
        case "hangs-up":
            return _next_turn(call)
        case "silent":
            return _stay_silent(call)
        case "robocall":
            start = call.agent_from + _varied(call, TURN_GAP_SECONDS / 2)
            return _take_turn(call, SALES_PITCH, start, "", None).end + CUSTOMER_PATIENCE_SECONDS
    for text, reply, tool in _turns(call, opening):
        said = _take_turn(call, text, _next_turn(call), reply, tool)
        if call.speech[-1] is said or not call.speech[-1].audible:
            return said.end + CUSTOMER_PATIENCE_SECONDS
        for earlier, later in pairwise(each for each in call.speech if each.start >= said.start):
            if later.start - earlier.end > LONGEST_WAIT_SECONDS:
                return earlier.end + LONGEST_WAIT_SECONDS
    call.ends_in_transfer = bool(call.errand.transfer_to)
    return _next_turn(call)


def _turns(call: Call, opening: str | None) -> list[Turn]:
    errand = call.errand
    books = errand.manner == "books" and (errand.name or not errand.transfer_to)
    return [
        (opening or _opening(errand), call.line.reply if call.line else "", None),
        *(QUESTIONS[n % len(QUESTIONS)] for n in range(errand.questions)),
        *(BOOKING_TURNS if books else []),
        TRANSFER_TURN if errand.transfer_to else LAST_TURN,
    ]


def _opening(errand: Errand) -> str:
    if not errand.name:
        return CUSTOMER_OPENING
    return f"Hello, this is {errand.name}." + (f" I am calling about {errand.wants}." if errand.wants else "")


def _stay_silent(call: Call) -> float:
    end = _next_turn(call) + SILENCE_TIMEOUT_SECONDS
    if call.line:
        if not call.faults & NO_REPLY:
            end = _agent_says(call, sentences.STILL_THERE, end).end + SILENCE_TIMEOUT_SECONDS
        _agent_leaves(call, end, "silence")
    return end + CUSTOMER_PATIENCE_SECONDS


def _next_turn(call: Call) -> float:
    last = call.speech[-1] if call.speech else None
    quiet_from = (
        last.end if last and last.start >= call.agent_from else call.agent_from + CUSTOMER_PATIENCE_SECONDS
    )
    return round(quiet_from + _varied(call, TURN_GAP_SECONDS), 3)


def _take_turn(call: Call, text: str, start: float, reply: str, tool: str | None) -> Speech:
    greeting = next((said for said in call.speech if said.speaker == "agent"), None)
    said = Speech("caller", text, start, transcribed=greeting is None or start >= greeting.end)
    call.speech.append(said)
    if not (call.line and reply and said.transcribed) or call.faults & NO_REPLY:
        return said
    if "transcriber-error" in call.faults:
        said.transcribed = False
        _agent_leaves(call, said.end + ERROR_SECONDS, "transcriber-error")
    elif "llm-error" in call.faults:
        _agent_leaves(call, said.end + ERROR_SECONDS, "llm-error")
    else:
        _respond(call, call.line.pace, said.end, reply, None if "tool-skipped" in call.faults else tool)
    return said


def _respond(call: Call, pace: Pace, asked_at: float, reply: str, tool: str | None) -> None:
    model = SLOW_MODEL_SECONDS if "slow-model" in call.faults else pace.model
    lag = Lag(*(_varied(call, seconds) for seconds in (pace.transcriber, model, pace.voice)))
    start, spoke = asked_at + sum(lag), False
    if tool:
        runs = _run_tool(call, tool, round(asked_at + sum(lag) / 2, 3), pace)
        stall = STALL_SECONDS if "stall-after-tool" in call.faults else 0
        ready = runs[-1].end + RESULT_SECONDS
        if spoke := bool(stall or ready > start + TURN_GAP_SECONDS):
            start = _agent_says(call, sentences.FILLER, start, lag).end + (stall or RESULT_SECONDS)
        start = max(start, ready)
        if runs[-1].failure or runs[-1].result == SOFT_FAILURE:
            reply = sentences.NOT_BOOKED if tool == BOOKING_TOOL else sentences.NOT_CHECKED
    reply = sentences.WRONG_REPLY if "wrong-reply" in call.faults else reply
    _agent_says(call, reply, start, None if spoke else lag)  # platforms time only a turn's first words


def _run_tool(call: Call, tool: str, start: float, pace: Pace) -> list[ToolRun]:
    errand, faults, runs = call.errand, call.faults, []
    for attempt in range(2 if faults & {"tool-twice", "tool-retried"} else 1):
        run = ToolRun(tool, start, _varied(call, SLOW_TOOL_SECONDS if "tool-slow" in faults else pace.tool))
        run.failure = next((failure for fault, failure in TOOL_FAILURES.items() if fault in faults), None)
        if errand.name:
            reason = {"reason": errand.wants} if errand.wants else {}
            run.arguments = json.dumps({"name": errand.name} | reason)
        if (errand.name and "tool-down" in faults) or ("tool-retried" in faults and not attempt):
            run.failure = "503"
        if run.failure == "timeout" and call.line:
            run.seconds = call.line.agent_timeout_ms / 1000
        if "tool-soft-failure" in faults:
            run.result = SOFT_FAILURE
        runs.append(run)
        start = round(run.end + pace.model, 3)
    call.tool_runs += runs
    return runs


def _agent_says(call: Call, text: str, start: float, lag: Lag | None = None) -> Speech:
    audible = not call.faults & {"one-way-audio", "voice-error"}
    if lag and "voice-error" in call.faults:
        lag = lag._replace(voice=0)
    call.speech.append(said := Speech("agent", text, round(start, 3), audible=audible, lag=lag))
    return said


def _agent_leaves(call: Call, offset: float, ending: Ending) -> None:
    call.cut = min(filter(None, (call.cut, Cut(round(offset, 3), ending))))


def _varied(call: Call, seconds: float) -> float:
    chance = call.errand.chance
    return round(seconds * chance.lognormvariate(0, SPREAD), 3) if chance else seconds
