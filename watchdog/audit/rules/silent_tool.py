"""A caller who hears nothing while a tool runs takes the line for dead."""

from collections.abc import Iterator

from watchdog.audit.repeats import longest_wait
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.tool import Heard

FIX = 'Have the agent say something like "One moment while I check" as the tool starts.'


def check(review: Review) -> Iterator[Fault]:
    for tool in review.awaited_tools:
        brief = longest_wait(tool, review.repeats[tool]) <= review.expectations.patience_ms
        for wait in tool.waits:
            if wait.heard is Heard.UNKNOWN:
                says = (
                    "is not checkable: its settings leave open whether the caller hears anything as it runs."
                )
                yield Fault(Level.NOTE, wait.at, tool.name, says, f"Listen on a test call. {FIX}")
            elif wait.heard is Heard.SILENCE and brief:
                says = "runs in silence, though never for longer than a caller waits."
                yield Fault(Level.NOTE, wait.at, tool.name, says, FIX)
            elif wait.heard is Heard.SILENCE:
                says = "runs in silence: when it is slow, the caller thinks that the line has gone dead."
                yield Fault(Level.WARNING, wait.at, tool.name, says, FIX)
