"""A webhook answers 404 to any HTTP method but its own."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.audit.workflows import certainty


def check(review: Review) -> Iterator[Fault]:
    for subject, address in review.requests():
        if (workflow := review.workflows.serving(address)) and not workflow.accepts(address):
            yield Fault(
                certainty(address),
                address.at,
                subject,
                f"sends {address.method}, but the workflow {workflow.name} listens for "
                f"{' or '.join(workflow.endpoint.methods)}: it fails for every caller.",
                "Use the same method on both sides.",
            )
