"""When the agent cannot help, the caller needs a way to a person."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.agent import Role
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    agent, reason = review.agent, review.expectations.no_transfer_reason or ""
    if agent.transfers or agent.role is not Role.PHONE or reason.strip():
        return
    if agent.unseen:
        part = agent.unseen[0]
        says = f"{part.why}, so whether a caller can reach a person is not checkable."
        yield Fault(Level.NOTE, part.at, part.subject, says, part.fix)
    else:
        yield Fault(
            Level.WARNING,
            agent.logic_at,
            agent.name,
            "cannot transfer a call to a person: a caller who needs one has nowhere to go.",
            "Add a transfer to a staff number. If nobody could take it, say why with "
            "--no-transfer-reason, or no_transfer_reason in the line's config.",
        )
