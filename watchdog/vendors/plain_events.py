"""Our own format for pushed events, as docs/api.md gives it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from watchdog.core.call import (
    AnsweredBy,
    Call,
    Caller,
    Direction,
    End,
    Ending,
    ToolExchange,
    ToolOutcome,
    ToolRun,
    Transfer,
    TransferOutcome,
)
from watchdog.core.error_log import ErrorKind, Mishap, Path, step_name
from watchdog.core.phones import reported_number
from watchdog.vendors import payloads
from watchdog.vendors.loose import Json
from watchdog.vendors.pushed import Pushed, Reported
from watchdog.vendors.source import MalformedEvent

ERROR_FLOW_REASON = "_error_flow_reason"


def _plausible(moment: datetime) -> datetime:
    if (checked := payloads.iso_time(moment.isoformat())) is None:
        raise ValueError("it is not a time of this era")
    return checked


Name = Annotated[str, Field(min_length=1, max_length=200)]
Time = Annotated[AwareDatetime, AfterValidator(_plausible)]
Millis = Annotated[float, Field(ge=0, le=86_400_000), AfterValidator(round)]


class _Keys(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Error(_Keys):
    message: Annotated[str, Field(min_length=1)]
    step: Name = "workflow"
    kind: ErrorKind | None = None
    path: Path = Path.ENDED
    id: Name | None = None
    call_id: Name | None = None
    at: Time | None = None

    def told(self) -> Pushed:
        mishap = Mishap(step_name(self.step), self.message, self.path, self.kind)
        key = self.id and f"id {self.id} {mishap.step}"
        return Pushed(at=self.at, call_id=self.call_id, errors=(Reported(mishap, key),))


class _Success(_Keys):
    step: Name = "workflow"
    at: Time | None = None

    def told(self) -> Pushed:
        return Pushed(at=self.at, worked=(step_name(self.step),))


class _Tool(_Keys):
    name: Name
    ok: bool
    latency_ms: Millis | None = None
    error: str | None = None


class _Call(_Keys):
    id: Name
    duration_ms: Millis
    started_at: Time | None = None
    caller: Name | None = None
    direction: Direction = Direction.INBOUND
    ending: Ending = Ending.NORMAL
    transfer: Literal["connected", "failed"] | None = None
    tools: Annotated[list[_Tool], Field(max_length=100)] = []
    model_ms: Millis | None = None
    voice_ms: Millis | None = None
    longest_wait_ms: Millis | None = None

    def told(self) -> Pushed:
        outcomes = {True: ToolOutcome.OK, False: ToolOutcome.FAILED}
        runs = (
            ToolRun(step_name(each.name), outcomes[each.ok], None, payloads.millis(each.latency_ms))
            for each in self.tools
        )
        replies = (
            ToolExchange(step_name(each.name), str(n), payloads.shortened(each.error))
            for n, each in enumerate(self.tools)
        )
        call = Call(
            vendor_id=self.id,
            direction=self.direction,
            started_at=self.started_at,
            finished=True,
            detailed=True,
            duration_ms=payloads.millis(self.duration_ms),
            answered_by=AnsweredBy.AGENT if self.duration_ms else AnsweredBy.NOBODY,
            end=End(self.ending, self.ending),
            tools=tuple(runs),
            transfers=(Transfer(TransferOutcome(self.transfer)),) if self.transfer else (),
            model_ms=payloads.millis(self.model_ms),
            voice_ms=payloads.millis(self.voice_ms),
            longest_wait_ms=payloads.millis(self.longest_wait_ms),
            caller=Caller(number=reported_number(self.caller), tools=tuple(replies)),
        )
        return Pushed(call=call)


TYPES: dict[str, type[_Error | _Success | _Call]] = {"error": _Error, "success": _Success, "call": _Call}


def read_error_flow(event: Json) -> Pushed:
    """An error flow is itself the fallback."""
    reason = payloads.as_text(event[ERROR_FLOW_REASON]) or "The error flow gave no reason."
    return read_plain(
        "error", {"step": "error flow", "path": Path.FALLBACK} | _given(event) | {"message": reason}
    )


def read_plain(kind: str, event: Json) -> Pushed:
    try:
        return TYPES[kind].model_validate(_given(event)).told()
    except ValidationError as error:
        mistakes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:3])
        raise MalformedEvent(" ".join(mistakes)) from None


def _given(event: Json) -> Json:
    """A template leaves what it has no value for null or empty."""
    return {key: value for key, value in event.items() if value not in (None, "")}
