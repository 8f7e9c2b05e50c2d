"""Who says what, and when: the agent and its caller."""

import json

from watchdog.sandbox.calls import Call, Errand, Speech, ToolRun

TURN_GAP_SECONDS = 1.0
GLANCE_SECONDS = 1.0  # how often a caller looks again at what cannot be planned ahead
CUSTOMER_PATIENCE_SECONDS = 5.0

BOOKING_TOOL = "book_appointment"
WRONG_REPLY = "Sorry, I am not able to help with that."
LONG_GREETING = (
    "Thanks for calling. Before we begin, please note that this call may be recorded for training, "
    "and that in an emergency you should hang up and dial the emergency services. How can I help you?"
)
CUSTOMER_OPENING = "Hello, I would like to come in for a check-up, ideally early one morning next week."
CUSTOMER_TURNS = [  # what the customer says next, the agent's reply, and the tool behind it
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
    ("That is all I needed, thank you very much.", "You are welcome. Goodbye.", None),
]
NOT_BOOKED = "I am sorry, I could not book that just now."
TRANSFER_TURN = ("Could I speak to somebody at the front desk?", "Of course, I am putting you through.", None)


def agent_greets(call: Call) -> None:
    if call.line and not call.faults & {"mute-agent", "unpaid"}:
        greeting = LONG_GREETING if "long-greeting" in call.faults else call.line.greeting
        _agent_says(call, greeting, call.agent_from + TURN_GAP_SECONDS)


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
    errand, turns = call.errand, CUSTOMER_TURNS
    if errand.transfer_to:
        turns = [*(turns[:-1] if errand.name else []), TRANSFER_TURN]
    first_turn = (opening or _opening(errand), call.line.reply if call.line else "", None)
    for text, reply, tool in [first_turn, *turns]:
        said = _take_turn(call, text, _next_turn(call), reply, tool)
        if call.speech[-1] is said or not call.speech[-1].audible:
            return said.end + CUSTOMER_PATIENCE_SECONDS
    call.ends_in_transfer = bool(errand.transfer_to)
    return _next_turn(call)


def _opening(errand: Errand) -> str:
    if not errand.name:
        return CUSTOMER_OPENING
    return f"Hello, this is {errand.name}." + (f" I am calling about {errand.wants}." if errand.wants else "")


def _next_turn(call: Call) -> float:
    last = call.speech[-1] if call.speech else None
    quiet_from = (
        last.end if last and last.start >= call.agent_from else call.agent_from + CUSTOMER_PATIENCE_SECONDS
    )
    return round(quiet_from + TURN_GAP_SECONDS, 3)


def _take_turn(call: Call, text: str, start: float, reply: str, tool: str | None) -> Speech:
    greeting = next((said for said in call.speech if said.speaker == "agent"), None)
    said = Speech("caller", text, start, transcribed=greeting is None or start >= greeting.end)
    call.speech.append(said)
    if reply and said.transcribed and not call.faults & {"mute-agent", "no-reply", "unpaid"}:
        if tool:
            run = _run_tool(call, tool, round(said.end + TURN_GAP_SECONDS / 2, 3))
            reply = NOT_BOOKED if run.failed else reply
        _agent_says(call, WRONG_REPLY if "wrong-reply" in call.faults else reply, said.end + TURN_GAP_SECONDS)
    return said


def _run_tool(call: Call, tool: str, start: float) -> ToolRun:
    run, errand = ToolRun(tool, start), call.errand
    if errand.name:
        run.arguments = json.dumps({"name": errand.name} | ({"reason": errand.wants} if errand.wants else {}))
        run.failed = "tool-down" in call.faults
    call.tool_runs.append(run)
    return run


def _agent_says(call: Call, text: str, start: float) -> None:
    call.speech.append(Speech("agent", text, round(start, 3), audible="one-way-audio" not in call.faults))
