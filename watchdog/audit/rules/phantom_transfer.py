"""An agent that offers a transfer it cannot make leaves the caller holding for nobody."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.agent import Role
from watchdog.core.finding import Level
from watchdog.core.prose.offers import transfer_offer


def check(review: Review) -> Iterator[Fault]:
    agent = review.agent
    if review.live_transfers or agent.unseen or agent.role is not Role.PHONE:
        return
    for text in review.texts:
        if (offer := transfer_offer(text.words)) and (offer.to_person or not agent.hands_over):
            says = "offers to transfer the caller, but has no transfer to make: the caller holds for nobody."
            if named := next((tool.name for tool in agent.tools if "transfer" in tool.name.lower()), None):
                says += f" {named} is an ordinary request, which moves the call only if its server does."
            fix = "Add a transfer to a staff number, or take the offer out."
            yield Fault(Level.WARNING, text.at, agent.name, says, fix, offer.line)
            return
