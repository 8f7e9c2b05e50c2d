"""A write that timed out may have gone through, so a second attempt books twice."""

from collections.abc import Iterator

from watchdog.audit.policy import FILE_NAME
from watchdog.audit.review import Fault, Review, effect_of
from watchdog.core.finding import Level
from watchdog.core.tool import Effect

FIX = (
    "Do not retry it: take a message instead. If its server ignores a repeat, "
    f"list the tool under idempotent in {FILE_NAME}."
)


def check(review: Review) -> Iterator[Fault]:
    for tool in review.used_tools:
        if not review.repeats[tool] or tool.name in review.expectations.policy.idempotent:
            continue
        effect = effect_of(tool)
        for repeat in review.repeats[tool]:
            if effect is Effect.CREATES:
                level = Level.ERROR if tool.effect and repeat.is_certain else Level.WARNING
                says = (
                    f"{'creates' if tool.effect else 'seems to create'} something, and {repeat}: after a "
                    "timeout, the caller can be booked, charged or messaged twice."
                )
                yield Fault(level, repeat.at, tool.name, says, FIX, repeat.line)
            elif effect in (None, Effect.VARIES) and repeat.is_certain:
                says = f"is not checkable: {repeat}, and nothing shows whether a repeat would book twice."
                yield Fault(Level.NOTE, repeat.at, tool.name, says, f"If it writes: {FIX}")
