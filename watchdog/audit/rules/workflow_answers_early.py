"""A workflow that answers before it has done the work lets the agent confirm what may yet fail."""

from collections.abc import Iterator

from watchdog.audit.graph import is_reply
from watchdog.audit.review import Fault, Review, effect_of, writes
from watchdog.core.finding import Level
from watchdog.core.flow import Replies
from watchdog.core.tool import Effect


def check(review: Review) -> Iterator[Fault]:
    for tool, workflow in review.served_tools():
        graph, before = workflow.graph, workflow.before_reply
        replied = workflow.steps if not before else graph.onward(filter(is_reply, before))
        done = [each for step in before for each in step.tools]
        left = [each for step in replied if step not in before for each in step.tools]
        if workflow.endpoint.replies is Replies.AT_REPLY_STEP and not before:
            continue  # it never answers, which is another rule's
        # Answering first and logging afterwards is good practice.
        saves_late = (
            writes(tool) and any(map(writes, left)) and all(effect_of(each) is Effect.READS for each in done)
        )
        if saves_late or (left and not done and not before):
            yield Fault(
                Level.WARNING,
                tool.address.at if tool.address else tool.at,
                tool.name,
                f"gets its answer from the workflow {workflow.name} before the work is done: the caller is "
                "told a result that nobody has yet.",
                "Reply from a Respond to Webhook node, after the step that does the work.",
            )
