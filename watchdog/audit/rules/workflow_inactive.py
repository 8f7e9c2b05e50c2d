"""An inactive workflow answers 404 to every caller's request."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.audit.workflows import certainty


def check(review: Review) -> Iterator[Fault]:
    for subject, address in review.requests():
        if (workflow := review.workflows.serving(address)) and workflow.graph.flow.switched_off:
            says = f"is served by the workflow {workflow.name}, which is inactive: it fails for every caller."
            yield Fault(
                certainty(address), address.at, subject, says, "Activate the workflow, and export it again."
            )
