"""A workflow that outlasts its tool's timeout finishes after the agent has said that it failed."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.words import seconds


def check(review: Review) -> Iterator[Fault]:
    for tool, workflow in review.served_tools():
        longest = workflow.graph.heaviest_path(workflow.before_reply, lambda step: step.longest_ms)
        if tool.timeout and tool.timeout.ms and longest > tool.timeout.ms:
            yield Fault(
                Level.WARNING,
                tool.timeout.at,
                tool.name,
                f"gives up after {seconds(tool.timeout.ms)}, but the workflow {workflow.name} can run for "
                f"{seconds(longest)} before it replies: the caller hears that it failed, and it may still "
                "go through.",
                "Shorten the workflow's timeouts, retries and pauses until together they fit in the tool's.",
            )
