"""A model that is not told what to do when a tool fails improvises, often by claiming success."""

from collections.abc import Iterator

from watchdog.audit.review import Fault, Review, first_mention
from watchdog.core.finding import Level
from watchdog.core.prose.failures import failure_rule
from watchdog.core.prose.sentences import is_understood

FIX = (
    'Add a rule such as: "If a tool fails, say so, and take the name and number. '
    'Never confirm what a tool did not."'
)


def check(review: Review) -> Iterator[Fault]:
    agent = review.agent
    for part in agent.unseen_prompts:
        says = f"{part.why}, so what it offers callers, and does when a tool fails, is not checkable."
        yield Fault(Level.NOTE, part.at, part.subject, says, part.fix)
    prompts = [
        prompt
        for tool in review.awaited_tools
        if not (tool.announces_failure or failure_rule(tool.description))
        for prompt in tool.prompts
    ]
    if not prompts or agent.unseen_prompts or first_mention(review.texts, failure_rule):
        return
    prompt = max(prompts, key=lambda text: len(text.words))
    if prompt.is_placeholder:
        says = "keeps its prompt in another file, so its failure rule is not checkable."
        yield Fault(Level.NOTE, prompt.at, agent.name, says, "Audit the agent as it is deployed.")
    elif is_understood(prompt.words):
        says = (
            "is not told what to do when a tool fails: it may stall, or tell the caller that all went well."
        )
        yield Fault(Level.WARNING, prompt.at, agent.name, says, FIX)
    else:
        says = "has a prompt in a language that the audit cannot read, so its failure rule is not checkable."
        yield Fault(Level.NOTE, prompt.at, agent.name, says, f"If it has none: {FIX}")
