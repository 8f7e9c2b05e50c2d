"""Where a failing voice provider ends the call, the agent needs a second voice."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for voice in review.agent.lone_voices:
        says = "has no fallback voice: if its voice provider fails, the platform hangs up on the caller."
        yield Fault(
            Level.WARNING, voice.at, voice.speaker, says, "Add a fallback voice from another provider."
        )
