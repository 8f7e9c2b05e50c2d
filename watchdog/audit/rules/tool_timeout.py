"""A tool that hangs keeps the caller waiting until its last attempt times out."""

from collections.abc import Iterator

from watchdog.audit.repeats import Repeat, longest_wait
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.tool import Heard, Timeout, Tool
from watchdog.core.words import seconds

# "One moment, please" buys some time, but not this many times the caller's patience.
FAR_BEYOND = 3


def check(review: Review) -> Iterator[Fault]:
    for tool in review.awaited_tools:
        if tool.timeout:
            yield from _judge(review, tool, tool.timeout)
        else:
            says = "is not checkable: no timeout is known for it, so a caller's longest wait is unknown."
            yield Fault(Level.NOTE, tool.at, tool.name, says, "Time it on a test call.")
    for part in review.agent.unseen:
        says = f"{part.why}, so how long a caller waits, and to what sound, is not checkable."
        yield Fault(Level.NOTE, part.at, part.subject, says, part.fix)


def _judge(review: Review, tool: Tool, timeout: Timeout) -> Iterator[Fault]:
    patience = review.expectations.patience_ms
    repeats = [repeat for repeat in review.repeats[tool] if repeat.times]
    worst = longest_wait(tool, repeats)
    if worst <= patience:
        return
    heard = {wait.heard for wait in tool.waits}
    silent = Heard.SILENCE in heard
    # Our reading of a prompt adds to the figure, but only settings can make an error of it.
    proven = longest_wait(tool, [repeat for repeat in repeats if repeat.is_certain])
    if proven > patience * (1 if silent else FAR_BEYOND) and Heard.ELSEWHERE not in heard:
        level = Level.ERROR
    else:
        level = Level.NOTE if timeout.is_fixed and not repeats else Level.WARNING

    how_long = f"for {seconds(worst)}" if timeout.ms else "for ever"
    cause = ", and ".join([_limit(timeout), *map(str, repeats)])
    says = (
        f"leaves the caller {'in silence' if silent else 'waiting'} {how_long} if it hangs: {cause}. "
        f"A caller waits about {seconds(patience)}."
    )
    says += "".join(f" See line {each.line} of the prompt." for each in repeats if (each.line or 1) > 1)
    yield Fault(level, timeout.at, tool.name, says, _fix(timeout, repeats, patience))


def _limit(timeout: Timeout) -> str:
    if timeout.ms is None:
        return "its timeout is switched off"
    kind = "fixed " if timeout.is_fixed else "default " if timeout.is_default else ""
    return f"a {kind}timeout of {seconds(timeout.ms)}"


def _fix(timeout: Timeout, repeats: list[Repeat], patience: int) -> str:
    if timeout.is_fixed:
        return "Say something just before it, and have its server answer or give up sooner."
    return (
        f"{'Drop the retry, and set' if repeats else 'Set'} the timeout to {seconds(patience)} or less. "
        "If the tool books or saves, first make sure that it answers in that time."
    )
