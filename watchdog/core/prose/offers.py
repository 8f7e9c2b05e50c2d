"""What an agent promises the caller."""

from dataclasses import dataclass

from watchdog.core.prose.sentences import first_line


@dataclass(frozen=True)
class Offer:
    line: int
    to_person: bool


def transfer_offer(prompt: str) -> Offer | None:
    line = first_line(r"transfer (you|the call|them)", prompt)
    return Offer(line, True) if line else None


def call_back_promise(prompt: str) -> int | None:
    return first_line(r"(call|get) (you back|back to you)", prompt)
