"""A webhook that is not subscribed to the end of the call never runs any follow-up."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for webhook in review.agent.webhooks:
        if webhook.unsubscribed:
            yield Fault(
                Level.WARNING,
                webhook.unsubscribed,
                review.agent.name,
                "leaves the end-of-call report out of its webhook's events: tools work, but no caller's "
                "summary or message is ever delivered.",
                "Add that event to the list, or remove the list.",
            )
