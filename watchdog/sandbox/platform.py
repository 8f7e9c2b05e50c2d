"""What the voice platforms share: a log of conversations, a guarded API, and when webhooks leave."""

import hmac
import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.callback import Callback
from watchdog.sandbox.calls import Conversation, Line
from watchdog.sandbox.log import Log
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.world import World

ANALYSIS_SECONDS = 3.0
RETRY_SECONDS = 5.0
DOLLARS_PER_SECOND = 0.002
STAFF_NUMBER = "+12025550102"
SUMMARY = "A caller spoke to the agent."

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)

Stage = Literal["started", "ended", "analysed"]


class Platform(Api):
    name: str
    key_header, key_prefix = "Authorization", "Bearer "
    webhook_retries = 0

    def __init__(self, world: World) -> None:
        self.world = world
        self.log: Log[Conversation] = Log()

    def new_id(self) -> str:
        raise NotImplementedError

    def webhook_body(self, conversation: Conversation, stage: Stage, now: datetime) -> Json | None:
        """None if this platform has no event for that stage."""
        raise NotImplementedError

    def signature_headers(self, body: bytes, now: datetime) -> dict[str, str]:
        raise NotImplementedError

    def signed(self, request: Request) -> bool:
        """Whether a receiver that follows the platform's recipe would take this webhook now."""
        raise NotImplementedError

    def lines(self) -> list[Line]:
        return [line for line in dict.fromkeys(self.world.lines.values()) if self._hosts(line)]

    def numbers(self) -> dict[str, Line]:
        """Where lines share an agent's number, the first of them speaks for it."""
        numbers: dict[str, Line] = {}
        for line in self.lines():
            numbers.setdefault(line.twilio_number, line)
        return numbers

    def bound_agent_id(self, line: Line) -> str | None:
        return None if self.world.faults.on("unbound-number", line) else line.answering_agent_id

    def agents(self) -> list[Line]:
        """Each line's own agent, then a copy for any other agent that its number is bound to."""
        lines = self.lines()
        return lines + [replace(line, agent_id=line.bound_agent_id) for line in lines if line.bound_agent_id]

    def agent_ids(self) -> list[str]:
        return list(dict.fromkeys(line.agent_id for line in self.agents()))

    def agent_name(self, agent_id: str) -> str:
        return self.world.controls.agent_names.get(agent_id, "Receptionist")

    def line_of(self, agent_id: str) -> Line:
        for line in self.agents():
            if line.agent_id == agent_id:
                return line
        raise Refusal(404, f"{agent_id} was not found.")

    def admit(self, request: Request) -> None:
        if any(
            self.world.faults.anywhere(name, self._hosts) for name in ("platform-down", "platform-api-down")
        ):
            raise Refusal(503, "Service unavailable")
        if self.world.faults.anywhere("platform-throttled", self._hosts):
            raise Refusal(429, "Too many requests", headers={"Retry-After": "30"})
        if request.headers[self.key_header] != self.key_prefix + self.world.api_key:
            raise Refusal(401, "Invalid API key")

    def at_answer(self, conversation: Conversation) -> Process:
        if not conversation.refusal:
            yield from self._announce(conversation, "started")

    def after_call(self, conversation: Conversation) -> Process:
        # Apart from this process, so that retrying one event does not hold back the next.
        self.world.timeline.start(self._announce(conversation, "ended"))
        yield ANALYSIS_SECONDS
        conversation.analysed = True
        yield from self._announce(conversation, "analysed")

    def _hosts(self, line: object) -> bool:
        return isinstance(line, Line) and line.platform == self.name

    def _announce(self, conversation: Conversation, stage: Stage) -> Process:
        url, timeline = conversation.line.webhook_url, self.world.timeline
        if not url or (stage != "started" and self.world.faults.on("no-webhook", conversation.line)):
            return
        if (event := self.webhook_body(conversation, stage, timeline.now())) is None:
            return
        body = json.dumps(event).encode()
        for attempt in range(1 + self.webhook_retries):
            if attempt:
                yield RETRY_SECONDS
            # Signed at the clock's time, or an event that runs late would look like a replay.
            signature = self.signature_headers(body, timeline.clock.now())
            callback = Callback(url, body, {"Content-Type": "application/json", **signature})
            yield callback
            if callback.succeeded:
                return


def page_after(keys: list[str], cursor: str | None, size: int) -> tuple[list[str], str | None]:
    """One page of a list, and the cursor of the next if there is one."""
    rest = keys[keys.index(cursor) + 1 :] if cursor else keys
    return rest[:size], rest[size - 1] if rest[size:] else None


def hmac_hex(key: str, message: bytes) -> str:
    return hmac.digest(key.encode(), message, "sha256").hex()


def epoch_ms(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def window(bounds: Mapping[str, int]) -> tuple[datetime | None, datetime | None]:
    """Turn ge, gt, le and lt, in epoch milliseconds, into a log's `since` and `before`."""
    if unknown := bounds.keys() - {"ge", "gt", "le", "lt"}:
        raise Refusal(400, f"Unknown comparison: {', '.join(unknown)}.")
    edges = {op: EPOCH + (ms + (op in ("gt", "le"))) * MILLISECOND for op, ms in bounds.items()}
    since = max((edge for op, edge in edges.items() if op.startswith("g")), default=None)
    return since, min((edge for op, edge in edges.items() if op.startswith("l")), default=None)
