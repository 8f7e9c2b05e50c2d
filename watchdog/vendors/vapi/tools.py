"""Read one Vapi tool."""

from collections.abc import Sequence
from dataclasses import dataclass

from watchdog.core.place import Edit, Text
from watchdog.core.tool import Address, Effect, Heard, Retries, Timeout, Tool, Wait
from watchdog.vendors.cursor import Cursor

EFFECTS = {
    "query": Effect.READS,
    "google.calendar.availability.check": Effect.READS,
    "gohighlevel.calendar.availability.check": Effect.READS,
    "gohighlevel.contact.get": Effect.READS,
    "google.calendar.event.create": Effect.CREATES,
    "google.sheets.row.append": Effect.CREATES,
    "gohighlevel.calendar.event.create": Effect.CREATES,
    "gohighlevel.contact.create": Effect.CREATES,
    "slack.message.send": Effect.CREATES,
    "sms": Effect.CREATES,
    "mcp": Effect.VARIES,
}
SERVED = {"function", "mcp", "bash", "computer", "textEditor"}  # by the customer's own server
# Actions on the call itself, as opposed to tools whose answer the caller waits for.
CALL_CONTROLS = {"endCall", "dtmf", "voicemail", "handoff", "sipRequest", "output"}
TYPES = {*EFFECTS, *SERVED, *CALL_CONTROLS, "transferCall", "apiRequest", "code", "make", "ghl"}
# Early workflows and hooks, and people who write by hand.
OTHER_SPELLINGS = {
    "": "function",
    "transfer": "transferCall",
    "transfer_call": "transferCall",
    "hangup": "endCall",
    "end_call": "endCall",
}
DEFAULT_TIMEOUT_MS, ALLOWED_MS = 20_000, (1_000, 300_000)
CODE_TIMEOUT_MS, CODE_ALLOWED_MS = 10_000, (1_000, 30_000)
MAX_RETRIES = 10
FILLER = "One moment, please."


@dataclass(frozen=True)
class Use:
    """The setting in which an assistant, a hook or a step runs a tool."""

    prompts: Sequence[Text] = ()
    server: Address | None = None  # for a tool that has none of its own
    in_english: bool = True
    caller_waits: bool = True


def type_of(tool: Cursor) -> str:
    return OTHER_SPELLINGS.get(kind := tool.text("type"), kind)


def name_of(tool: Cursor) -> str:
    # The dashboard gives every API request the same stand-in for a function name.
    owners = (tool, tool["function"]) if type_of(tool) == "apiRequest" else (tool["function"], tool)
    return next((name for owner in owners if (name := owner.text("name"))), type_of(tool))


def read_tool(tool: Cursor, uses: Sequence[Use]) -> Tool:
    kind = type_of(tool)
    described = tool["function"] if tool.holds(dict, "function") and kind != "apiRequest" else tool
    schema = described["body" if kind == "apiRequest" else "parameters"]
    # An API request is always waited for, and never retried, whatever its settings say.
    is_async = kind != "apiRequest" and tool.flag("async")
    only_computes = kind == "code" and tool.only_computes()
    is_waited_for = any(use.caller_waits for use in uses) and not (is_async or only_computes)
    # These are not spoken, but given to the model when the tool fails.
    hints = [
        f"If it fails: {each.whole('content')}"
        for each in messages(tool, "request-failed")
        if each.text("role") == "system"
    ]
    return Tool(
        name=name_of(tool),
        at=tool.at,
        timeout=_timeout(tool, kind),
        waits=(_wait(tool, all(use.in_english for use in uses)),) if is_waited_for else (),
        retries=None if kind == "apiRequest" else _retries(tool["server"]["backoffPlan"]),
        address=_address(tool, kind, uses),
        effect=EFFECTS.get(kind),
        description="\n".join(
            [described.whole("description") or tool["function"].whole("description"), *hints]
        ),
        parameters=tuple(each.key for each in schema["properties"].children()),
        prompts=tuple(dict.fromkeys(text for use in uses for text in use.prompts)),
        announces_failure=any(words_of(message) for message in messages(tool, "request-failed")),
        drops_answer=tool["async"].at if is_async else None,
    )


def server_of(owner: Cursor) -> Address | None:
    return owner["server"].address("url", "POST") or owner.address("serverUrl", "POST")


def messages(tool: Cursor, kind: str) -> list[Cursor]:
    return [message for message in tool.each("messages") if message.text("type") == kind]


def words_of(message: Cursor) -> list[Text]:
    """`contents` has a variant for each language, and overrides `content`."""
    variants = [text for variant in message.each("contents") for text in variant.prose("text")]
    return variants or message.prose("content")


def _address(tool: Cursor, kind: str, uses: Sequence[Use]) -> Address | None:
    if kind == "apiRequest":
        return tool.address("url", tool.text("method") or "POST")
    inherited = next((use.server for use in uses if use.server and kind == "function"), None)
    return server_of(tool) or server_of(tool["function"]) or tool.address("url", "POST") or inherited


def _timeout(tool: Cursor, kind: str) -> Timeout | None:
    if kind == "code":
        return tool.timeout("timeoutSeconds", CODE_TIMEOUT_MS, unit_ms=1000, allowed_ms=CODE_ALLOWED_MS)
    owner = tool if kind == "apiRequest" else tool["server"]
    if owner is tool or owner.whole("url") or owner["timeoutSeconds"].value is not None:
        return owner.timeout("timeoutSeconds", DEFAULT_TIMEOUT_MS, unit_ms=1000, allowed_ms=ALLOWED_MS)
    # No setting: a `server` that holds only a timeout might cut the tool off from the assistant's server.
    return Timeout(tool.at, DEFAULT_TIMEOUT_MS, is_default=True) if kind in SERVED else None


def _retries(plan: Cursor) -> Retries | None:
    count = int(min(plan.number("maxRetries") or 0, MAX_RETRIES))
    if count < 1:
        return None
    seconds = plan.number("baseDelaySeconds")
    mean_growth = (2**count - 1) / count if plan.text("type") == "exponential" else 1
    pause_ms = None if seconds is None else round(max(seconds, 0) * mean_growth * 1000)
    return Retries(plan["maxRetries"].at, count, pause_ms)


def _wait(tool: Cursor, in_english: bool) -> Wait:
    starts = messages(tool, "request-start")
    # With no start message at all, Vapi says a stock phrase.
    if not starts or any(words_of(start) for start in starts):
        return Wait(tool.at, Heard.SPEECH)
    usual = [start for start in starts if not start.each("conditions")]
    speaks_later = any(words_of(message) for message in messages(tool, "request-response-delayed"))
    if speaks_later or not usual or not all(start.holds(str, "content") for start in usual):
        return Wait(starts[0].at, Heard.UNKNOWN)
    # Vapi says the words as they are, so English ones would be wrong in any other language.
    filler = [Edit(start["content"].at, FILLER) for start in usual if in_english]
    return Wait(usual[0].at, Heard.SILENCE, tuple(filler))
