"""What a tool does, going by its name."""

from watchdog.core.prose.sentences import first_line
from watchdog.core.tool import Effect


def guess_effect(
    name: str, description: str, parameters: tuple[str, ...], method: str | None
) -> Effect | None:
    for effect, verbs in (
        (Effect.CREATES, "book|create|send"),
        (Effect.SETS, "cancel|update"),
        (Effect.READS, "get|check|list"),
    ):
        if first_line(f"^({verbs})", name):
            return effect
    return None


def takes_details(name: str, description: str) -> bool:
    return bool(first_line("message|lead|call.?back|notify|ticket", name))
