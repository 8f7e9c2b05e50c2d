"""A call-back that nothing arranges leaves the caller waiting by the phone."""

from collections.abc import Iterator

from watchdog.audit.keepers import keepers, may_keep_details, unseen_keeper
from watchdog.audit.review import Fault, Review, first_mention
from watchdog.core.finding import Level
from watchdog.core.prose.offers import call_back_promise

FIX = "Add a tool that takes a message, or a post-call webhook that tells staff. Or take the promise out."


def check(review: Review) -> Iterator[Fault]:
    agent = review.agent
    if keepers(review) or not (promise := first_mention(review.texts, call_back_promise)):
        return
    text, line = promise
    for graph, step in review.steps():
        if text in step.says and any(map(may_keep_details, graph.onward(graph.targets(step)))):
            return
    says = "promises a call-back, but nothing in its files passes the request to anybody."
    if doubt := unseen_keeper(agent):
        yield Fault(Level.NOTE, text.at, agent.name, f"{says} {doubt}", FIX, line)
    else:
        yield Fault(Level.WARNING, text.at, agent.name, f"{says} The caller waits in vain.", FIX, line)
