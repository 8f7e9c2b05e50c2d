"""Read one ElevenLabs tool or transfer."""

from collections.abc import Iterator, Sequence

from watchdog.core.place import Edit, Text
from watchdog.core.tool import Destination, Heard, Timeout, TimeoutSetting, Tool, Transfer, Wait
from watchdog.core.words import printable
from watchdog.vendors.cursor import Cursor

DEFAULT_TIMEOUT_MS = dict.fromkeys(("webhook", "api_integration_webhook", "client"), 20_000)
ALLOWED_MS, CLIENT_ALLOWED_MS = (5_000, 300_000), (1_000, 120_000)
TIMEOUT, NO_LIMIT = "response_timeout_secs", -1
SPEECH, OLD_SPEECH = "pre_tool_speech", "force_pre_tool_speech"


def name_of(tool: Cursor) -> str:
    return tool.text("name") or tool["function"].text("name") or "(unnamed)"


def system_type(tool: Cursor) -> str:
    """Empty for a tool that calls out, as opposed to one that acts on the call itself."""
    is_system = tool.text("type") == "system"
    return tool["params"].text("system_tool_type") or (name_of(tool) if is_system else "")


def read_tool(tool: Cursor, prompts: Sequence[Text] = (), *, is_announced: bool = False) -> Tool:
    """`is_announced` if a workflow has always just spoken when it runs."""
    kind = tool.text("type") or ("webhook" if tool.holds(dict, "api_schema") else "")
    # Files that are written by hand keep the request under other keys.
    homes = [tool[key] for key in ("api_schema", "api", "webhook", "config")]
    request = next((home for home in homes if home.holds(str, "url")), tool)
    drops_answer = kind == "client" and not tool.flag("expects_response")
    in_background = drops_answer or tool.text("execution_mode") == "async"
    errors = tool["tool_error_handling_mode"]
    return Tool(
        name=name_of(tool),
        at=tool.at,
        timeout=_timeout(tool, kind),
        waits=() if in_background else (_wait(tool, is_announced),),
        address=request.address("url", request.text("method") or "GET"),
        description=tool.whole("description"),
        parameters=tuple(_parameters(tool, request)),
        prompts=tuple(prompts),
        drops_answer=tool["expects_response"].nearest.at if drops_answer else None,
        passes_raw_errors=errors.at if errors.value == "passthrough" else None,
    )


def read_transfer(name: str, action: Cursor) -> Transfer:
    """Of the transfer_to_number tool, or of a workflow's phone_number node."""
    settings = action["params"] if action.holds(dict, "params") else action
    rules = settings.each("transfers", "transfer_rules") or [settings]
    targets = [
        target
        for rule in rules
        for target in [provider["config"] for provider in rule.each("provider_configs")] or [rule]
    ]
    return Transfer(name, action.at, tuple(_destination(target) for target in targets))


def _destination(rule: Cursor) -> Destination:
    target = rule["transfer_destination"]
    spellings = [target["phone_number"], target["sip_uri"], target, rule["phone_number"]]
    written = next((each for each in spellings if each.value and isinstance(each.value, str | int)), None)
    if not written:
        # A contact centre takes the call into its own queue, and needs no number.
        is_queue = rule.text("type").endswith("_escalate")
        return Destination(target.nearest.at, rule.text("type") if is_queue else "", is_number=not is_queue)
    dials = str(written.value).strip()
    is_bare_variable = target.text("type").endswith("dynamic_variable") and "{{" not in dials
    return Destination(written.at, "{{" + dials + "}}" if is_bare_variable else dials)


def _timeout(tool: Cursor, kind: str) -> Timeout | None:
    allowed = CLIENT_ALLOWED_MS if kind == "client" else ALLOWED_MS
    if tool.number(TIMEOUT) == NO_LIMIT:
        return Timeout(tool[TIMEOUT].at, None, False, TimeoutSetting(tool[TIMEOUT].at, 1000, *allowed))
    return tool.timeout(TIMEOUT, DEFAULT_TIMEOUT_MS.get(kind), unit_ms=1000, allowed_ms=allowed)


def _wait(tool: Cursor, is_announced: bool) -> Wait:
    # The dashboard's JSON editor writes the new modes under the old key, which the API has as a flag.
    mode = tool.text(SPEECH, OLD_SPEECH)
    if is_announced or mode == "force" or (tool.flag(OLD_SPEECH) and mode != "off"):
        return Wait(tool.at, Heard.SPEECH)
    # Unless it is "always", the sound plays only after speech.
    if tool.text("tool_call_sound") and tool.text("tool_call_sound_behavior") == "always":
        return Wait(tool.at, Heard.SOUND)
    keys = [key for key in (SPEECH, OLD_SPEECH) if tool[key].value is not None] or [SPEECH]
    filler = [Edit(tool[key].at, "force" if tool.flag(key) is None else True) for key in keys]
    return Wait(tool.at, Heard.SILENCE if mode == "off" else Heard.UNKNOWN, tuple(filler))


def _parameters(tool: Cursor, request: Cursor) -> Iterator[str]:
    """The API keys them by name. The dashboard lists them, each with an id."""
    parts = ("path_params_schema", "query_params_schema", "request_body_schema", "body")
    for schema in [*(request[part] for part in parts), tool["parameters"]]:
        fields = (
            schema["properties"] if schema.holds(dict, "properties") or schema.each("properties") else schema
        )
        for field in fields.children():
            if isinstance(field.value, dict):
                yield field.text("id", "name") if isinstance(fields.value, list) else printable(field.key)
