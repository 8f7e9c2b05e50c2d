"""Read one widget of a Twilio Studio flow."""

import re
from collections.abc import Iterator

from watchdog.core.flow import Exit, Kind, On
from watchdog.core.tool import Destination, Effect, Heard, Timeout, Tool, Transfer, Wait
from watchdog.core.words import printable
from watchdog.vendors.cursor import Cursor

REQUEST_TIMEOUT_MS = 10_000
# As Studio's first exports, and people who write by hand, spell the types.
SPELLINGS = {
    "InitialState": "trigger",
    "SayPlay": "say-play",
    "Gather": "gather-input-on-call",
    "Branch": "split-based-on",
    "Webhook": "make-http-request",
    "Function": "run-function",
    "ConnectCaller": "connect-call-to",
    "EnqueueCall": "enqueue-call",
    "SendToFlex": "send-to-flex",
    "Record": "record-voicemail",
    "Dial": "make-outgoing-call",
    "Message": "send-message",
    "MessagePrompt": "send-and-wait-for-reply",
    "gather-input": "gather-input-on-call",
    "http-request": "make-http-request",
    "twiml-redirect": "add-twiml-redirect",
    "hangup": "hang-up",
}
REQUESTS = {"make-http-request", "run-function"}
VOICE_KINDS = {
    "say-play": Kind.SAY,
    "gather-input-on-call": Kind.LISTEN,
    "capture-payments": Kind.LISTEN,
    "add-twiml-redirect": Kind.CALL,
    "run-conversation-relay": Kind.CALL,
    "connect-call-to": Kind.TRANSFER,
    "enqueue-call": Kind.TRANSFER,
    "record-voicemail": Kind.VOICEMAIL,
    "hang-up": Kind.HANG_UP,
}
KINDS = {
    **VOICE_KINDS,
    **dict.fromkeys(REQUESTS, Kind.CALL),
    "split-based-on": Kind.ROUTER,
    "send-to-flex": Kind.TRANSFER,
    "send-and-wait-for-reply": Kind.LISTEN,
    "connect-virtual-agent": Kind.LISTEN,
    "run-subflow": Kind.LISTEN,  # it may well hold a conversation
}
EVENTS = {
    "success": On.SUCCESS,
    "match": On.CASE,
    "noMatch": On.DEFAULT,
    "callCompleted": On.ANY,  # a dial ends this way whether or not anybody answered
}
OPERATORS = {"equal_to": "==", "not_equal_to": "!=", "less_than": "<", "greater_than": ">"}
QUEUE_KEYS = ("workflow", "workflow_sid", "queue_name")


class Widget:
    def __init__(self, state: Cursor) -> None:
        self.state, self.properties = state, state["properties"]
        self.id = state.whole("name", "sid") or state.key
        self.name = printable(self.id) or "(unnamed)"
        written = re.sub(r"-v\d$", "", state.text("type"))
        self.type = SPELLINGS.get(written, written)
        self.kind = KINDS.get(self.type, Kind.OTHER)
        self.says = tuple(self.properties.prose("say", "welcome_greeting"))

    def exit(self, transition: Cursor, to: str) -> Exit:
        event = transition.text("event")
        if re.search("fail|error", event, re.IGNORECASE):
            return Exit(On.FAILURE, to)
        tests = " or ".join(self._spelled(test) for test in transition.each("conditions"))
        on = EVENTS.get(event, On.CASE if tests else On.NEXT)
        return Exit(on, to, tests if on is On.CASE else "")

    def tool(self, heard: Heard | None) -> Tool | None:
        """`heard` is None where no caller is on the line."""
        if self.type not in REQUESTS:
            return None
        at = self.state.at
        method = "POST" if self.type == "run-function" else self.properties.text("method").upper()
        return Tool(
            name=self.name,
            at=at,
            timeout=Timeout(at, REQUEST_TIMEOUT_MS, is_default=True, is_fixed=True),
            waits=(Wait(at, heard),) if heard else (),
            address=self.properties.address("url", method or None),
            effect=Effect.READS if method == "GET" else None,
            parameters=tuple(self._parameters()),
        )

    def transfer(self) -> Transfer | None:
        if self.kind is not Kind.TRANSFER:
            return None
        is_dial = self.type == "connect-call-to"
        noun = self.properties.text("noun").lower() or "number"
        keys = (("sip_endpoint", "to") if noun == "sip" else ("to",)) if is_dial else QUEUE_KEYS
        spellings = [self.properties[key] for key in keys]
        target = next((each for each in spellings if each.value), spellings[0])
        dials = str(target.value or "").strip()
        is_number = is_dial and noun in ("number", "number-multi", "sip")
        is_list = is_dial and noun == "number-multi" and "{" not in dials
        numbers = re.findall(r"[^,\s][^,]*", dials) if is_list else []
        destinations = [
            Destination(target.nearest.at, each.strip(), is_number) for each in numbers or [dials]
        ]
        return Transfer(self.name, self.state.at, tuple(destinations))

    def value_given(self, variable: str) -> str:
        pairs = self.properties.each("variables") if self.type == "set-variables" else ()
        return next((each.whole("value").strip() for each in pairs if each.text("key") == variable), "")

    def _spelled(self, test: Cursor) -> str:
        subject = next((str(each.value) for each in test.each("arguments")), self.properties.whole("input"))
        operator, value = test.text("type"), test["value"].value
        operand = "" if value is None or operator.endswith("blank") else value
        return f"{subject} {OPERATORS.get(operator, operator.replace('_', ' '))} {operand}".strip()

    def _parameters(self) -> Iterator[str]:
        yield from (key for each in self.properties.each("parameters") if (key := each.text("key")))
        # A body is a template, and need not be JSON until it is filled in.
        yield from re.findall(r'"(\w{1,60})"\s*:', self.properties.whole("body"))
