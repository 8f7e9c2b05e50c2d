"""The agent's `take_message` tool. A caller is waiting for the answer."""

from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.call import Call, Direction, Message
from watchdog.intake.arrivals import NotAuthentic
from watchdog.intake.record import record_calls
from watchdog.jobs.context import Context
from watchdog.store.calls import LOOSE_MESSAGE
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json
from watchdog.vendors.message_tool import MESSAGE_TOOLS
from watchdog.vendors.source import Delivery, ToolRequest

PATH = "/hooks/{account}/take-message"
SAVED = "The message is saved, and a person will ring the caller back."
NOT_SAVED = "Nobody will get this message, so do not promise a call-back."
FAILURE_RULE = (
    "If a tool fails or does not answer, or a transfer fails, do not try again and do not ask the caller to "
    "call back. Say that you are having trouble with the system. Make sure that you have their name, what "
    "they need, and the best number to reach them on, then call take_message. Once it has succeeded, tell "
    "them that a person will call them back."
)
MOST_ARGUMENTS = 20


@dataclass(frozen=True)
class Taken:
    reply: Json
    call: Call | None  # to be stored


def take(context: Context, account: str, delivery: Delivery, line_id: str | None) -> Taken:
    """Touches no database. Raises NotAuthentic or MalformedEvent."""
    settings, now = context.settings, context.clock.now()
    if not context.vendors.platforms[account].is_its_tool(delivery, now):
        raise NotAuthentic
    tool = MESSAGE_TOOLS[settings.accounts[account].provider]
    request = tool.read(payloads.envelope(delivery.body))
    line = _line_for(settings, account, request.call, line_id)
    if (
        not line
        or request.call.direction is Direction.OUTBOUND
        or request.call.caller.number in line.ignore_callers
    ):
        return Taken(tool.reply(request.arguments, NOT_SAVED, saved=False), None)
    call = _with_messages(request, line, delivery.body, now)
    return Taken(tool.reply(request.arguments, SAVED, saved=True), call)


def store(tx: Session, context: Context, account: str, call: Call) -> None:
    record_calls(tx, context.settings, account, [call], context.clock.now())


def _line_for(settings: Settings, account: str, call: Call, named: str | None) -> Line | None:
    """The dialled number wins over the address, since one agent may serve many lines."""
    if (line := settings.line_of(account, call)) or call.business_number:
        return line
    lines = [each for each in settings.lines_on(account) if named in (None, each.id)]
    return lines[0] if len(lines) == 1 else None


def _with_messages(request: ToolRequest, line: Line, body: bytes, now: datetime) -> Call:
    said = (dict(list(payloads.filled(each).items())[:MOST_ARGUMENTS]) for each in request.arguments.values())
    messages = tuple(sorted(Message(now, payloads.as_text(each) or "{}") for each in said))
    call = replace(request.call, caller=replace(request.call.caller, messages=messages))
    if not call.vendor_id:  # the same words in the same hour are a retry
        mark = sha256(f"{line.id} {now:%F %H}".encode() + body).hexdigest()[:32]
        call = replace(call, vendor_id=LOOSE_MESSAGE + mark, finished=True, detailed=True)
    return replace(call, line_hint=line.id)
