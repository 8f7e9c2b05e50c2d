"""Read one Retell tool or transfer."""

import re
from collections.abc import Collection, Mapping, Sequence

from watchdog.core.place import Edit, Text
from watchdog.core.tool import Destination, Effect, Heard, Retries, Timeout, Tool, Transfer, Wait
from watchdog.vendors.cursor import Cursor

DEFAULT_TIMEOUT_MS = {"custom": 120_000, "code": 30_000, "mcp": 120_000}
ALLOWED_MS = (1_000, 600_000)
ALLOWED_FOR_CODE_MS = (5_000, 60_000)  # a cautious guess: the SDK states no range
EFFECTS = {"check_availability_cal": Effect.READS, "book_appointment_cal": Effect.CREATES}
MAX_RETRIES = 5
FILLER = {"type": "prompt", "text": "In the caller's language, ask them to hold for a moment."}


def name_of(action: Cursor) -> str:
    return (
        action.text("mcp_tool_name", "name")
        or action["function"].text("name")
        or action.text("id", "type")
        or "(unnamed)"
    )


def read_tool(
    tool: Cursor,
    users: Sequence[Cursor | None],
    prompts: Sequence[Text],
    servers: Mapping[str, Cursor],
    announced: Collection[str],
) -> Tool:
    """`users` are the steps that call it, with None for a prompt. `announced` ones follow a spoken line."""
    kind = tool.text("type")
    server = servers.get(tool.text("mcp_id")) if kind == "mcp" else tool
    only_computes = kind == "code" and tool.only_computes()
    waited_at = [step for step in users if not (only_computes or (step and is_background(step)))]
    retries = int(min(max(tool.number("max_retry") or 0, 0), MAX_RETRIES))
    described = tool["function"] if tool.holds(dict, "function") else tool
    method = (tool.text("method") or "POST") if kind == "custom" else None
    return Tool(
        name=name_of(tool),
        at=tool.at,
        timeout=_timeout(server, kind) if server else None,
        waits=tuple(_wait(tool, step, announced) for step in waited_at),
        retries=Retries(tool["max_retry"].at, retries) if retries else None,
        address=server.address("url", method) if server else None,
        effect=EFFECTS.get(kind),
        description=described.whole("description"),
        parameters=tuple(each.key for each in described["parameters"]["properties"].children()),
        prompts=tuple(prompts),
    )


def is_background(step: Cursor) -> bool:
    return step.flag("wait_for_result") is False


def read_transfer(action: Cursor, variables: Cursor) -> Transfer:
    target = action["transfer_destination"]
    if target.text("type") == "inferred":
        return Transfer(name_of(action), action.at, destinations=())
    # Early exports, and people who write by hand, put the number on the tool.
    spellings = [target["number"], target, action["number"], action["phone_number"], action["transfer_to"]]
    number = next((each for each in spellings if isinstance(each.value, str | int)), spellings[0])
    dials = re.sub(
        r"\{\{\s*([^{}\s]+)\s*\}\}",
        lambda variable: variables.whole(variable[1]) or variable[0],
        written := str(number.value or "").strip(),
    )
    is_number = not (dials and action.flag("ignore_e164_validation"))
    return Transfer(
        name_of(action), action.at, (Destination(number.nearest.at, dials, is_number, dials != written),)
    )


def _timeout(owner: Cursor, kind: str) -> Timeout | None:
    allowed = ALLOWED_FOR_CODE_MS if kind == "code" else ALLOWED_MS
    return owner.timeout("timeout_ms", DEFAULT_TIMEOUT_MS.get(kind), unit_ms=1, allowed_ms=allowed)


def _wait(tool: Cursor, step: Cursor | None, announced: Collection[str]) -> Wait:
    # A function step has its own speech switch. A subagent step leaves that to the tool.
    speaker = step if step and step.text("type") == "function" else tool
    speaks = speaker.flag("speak_during_execution")
    # The Cal.com tools, and types that Retell does not list, have no switch to leave off.
    has_switch = speaker is step or speaks is False or tool.text("type") in DEFAULT_TIMEOUT_MS
    if speaks:
        return Wait(speaker.at, Heard.SPEECH)
    if any(part.flag("enable_typing_sound") for part in (tool, step) if part):
        return Wait(speaker.at, Heard.SOUND)
    if not has_switch:
        return Wait(speaker.at, Heard.UNKNOWN)
    filler = [Edit(speaker["speak_during_execution"].at, True)]
    if speaker is step and not speaker["instruction"].whole("text"):
        filler += [Edit(speaker["instruction"].at, FILLER)]
    # Retell does not say who wins when a step and its tool disagree.
    unclear = tool.flag("speak_during_execution") or (
        speaks is None and speaker.text("speak_during_execution")
    )
    follows_speech = step is not None and step.whole("id") in announced
    return Wait(speaker.at, Heard.UNKNOWN if unclear or follows_speech else Heard.SILENCE, tuple(filler))
