"""If nobody answers a transfer, the caller is stranded."""

from collections.abc import Iterator

from watchdog.audit.failure_paths import (
    CONSEQUENCES,
)
from watchdog.audit.review import Fault, Review, first_mention
from watchdog.core.finding import Level
from watchdog.core.flow import On
from watchdog.core.prose.failures import transfer_failure_rule

FIX = "Give it a failure path that takes a message or tries another number."


def check(review: Review) -> Iterator[Fault]:
    for graph, step in review.steps():
        handled = graph.targets(step, On.FAILURE, On.ANY, On.CASE, On.DEFAULT)
        if step.transfer and not (handled or step.transfer.has_fallback):
            says = f"has no failure path: if nobody answers, {CONSEQUENCES[step.unhandled]}."
            yield Fault(Level.WARNING, step.at, step.name, says, FIX)

    in_flows = {step.transfer for flow in review.agent.flows for step in flow.steps.values()}
    bare = [each for each in review.agent.transfers if not (each in in_flows or each.has_fallback)]
    if bare and not first_mention(review.texts, transfer_failure_rule):
        # Vendors do not say what follows a failed transfer that a prompt made, hence only a note.
        says = "has no failure path: no setting or prompt says what the caller gets if nobody answers."
        fix = "Say in the prompt what to do when a warm transfer fails, or dial a number with voicemail."
        yield from (Fault(Level.NOTE, transfer.at, transfer.name, says, fix) for transfer in bare)
