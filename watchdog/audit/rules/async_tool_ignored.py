"""An agent that never gets the answer to a look-up makes one up."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review, effect_of
from watchdog.core.finding import Level
from watchdog.core.tool import Effect


def check(review: Review) -> Iterator[Fault]:
    for tool in review.used_tools:
        if tool.drops_answer and effect_of(tool) is Effect.READS:
            yield Fault(
                Level.WARNING,
                tool.drops_answer,
                tool.name,
                "seems to look something up, but the agent does not wait for its answer: "
                "the caller is told a guess.",
                "Have the agent wait for the result.",
            )
