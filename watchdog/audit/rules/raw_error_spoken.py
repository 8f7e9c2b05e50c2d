"""A raw error means nothing to a caller, and can give away hosts, keys and other people's data."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review
from watchdog.core.finding import Level
from watchdog.core.flow import Engine
from watchdog.core.prose.failures import raw_error, reads_error_aloud

FIX = "Say a fixed, plain sentence, and send the error to your own log."


def check(review: Review) -> Iterator[Fault]:
    speakers = {text.at: (step, graph.flow.engine) for graph, step in review.steps() for text in step.says}
    for text in review.texts:
        step, engine = speakers.get(text.at, (None, Engine()))
        subject = step.name if step else review.agent.name
        if variable := next((name for name in engine.error_variables if name in text.words), None):
            yield Fault(
                Level.ERROR, text.at, subject, f"reads {variable}, the raw error, to the caller.", FIX
            )
        elif line := raw_error(text.words) or reads_error_aloud(text.words):
            yield Fault(
                Level.WARNING, text.at, subject, "seems to read a raw error to the caller.", FIX, line
            )
    for tool in review.used_tools:
        if tool.passes_raw_errors:
            says = "hands its raw errors to the model, which may read them to the caller."
            yield Fault(
                Level.NOTE, tool.passes_raw_errors, tool.name, says, "Have them summarised or hidden."
            )
