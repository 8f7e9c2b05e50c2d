"""What the launch checklist asks of an agent, besides its findings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AwaitedTool:
    name: str
    timeout_ms: int | None
    p99_ms: int | None  # None until enough calls are stored


@dataclass(frozen=True)
class Traits:
    awaited_tools: tuple[AwaitedTool, ...] = ()
    transfers: tuple[str, ...] = ()  # that a call can reach
    keeps_details: bool = False  # of a caller, whatever its other tools do
