"""An n8n test address answers only while somebody has the editor open."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.audit.workflows import is_for_testing
from watchdog.core.finding import Level


def check(review: Review) -> Iterator[Fault]:
    for subject, address in review.requests():
        if is_for_testing(address):
            yield Fault(
                Level.ERROR,
                address.at,
                subject,
                "points at a /webhook-test/ address, which answers 404 unless the n8n editor is listening: "
                "it fails for every real caller.",
                "Use the production address, with /webhook/, and activate the workflow.",
            )
