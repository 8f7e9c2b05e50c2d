"""A webhook whose way of replying does not fit its steps fails before it does anything."""

from collections.abc import Iterator

from watchdog.audit.graph import is_reply
from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Kind, Replies


def check(review: Review) -> Iterator[Fault]:
    for graph in review.graphs:
        for endpoint in graph.flow.endpoints:
            step = graph.flow.steps[endpoint.step]
            needs_reply = endpoint.replies is Replies.AT_REPLY_STEP
            # A reply after a pause may answer the request that resumes the run.
            following = graph.onward([step], stop_at=lambda each: each.kind is Kind.PAUSE)
            has_reply = any(map(is_reply, graph.served_by(endpoint) if needs_reply else following))
            if has_reply == needs_reply:
                continue
            if has_reply:
                says = "is not set to use the Respond node that follows it: the agent never gets that answer."
                fix = "Set the webhook to respond with that node."
            else:
                says = "is set to answer from a Respond node, but none follows it: it fails for every caller."
                fix = "Add a Respond to Webhook node at the end of each path."
            yield Fault(Level.ERROR, step.at, step.name, says, fix)
