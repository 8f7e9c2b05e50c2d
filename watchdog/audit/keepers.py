"""Where a caller's name, number and reason can land, so that somebody can ring back."""

from dataclasses import dataclass

from watchdog.audit.review import Review, effect_of
from watchdog.core.agent import Agent
from watchdog.core.flow import Kind, Step
from watchdog.core.prose.effects import takes_details
from watchdog.core.tool import Address, Effect, Tool


@dataclass(frozen=True)
class Keeper:
    host: str = ""  # empty where it is not known
    tool: Tool | None = None


def keepers(review: Review) -> list[Keeper]:
    agent = review.agent
    by_itself = agent.keeps_details or any(step.kind is Kind.VOICEMAIL for _, step in review.steps())
    return [
        *[Keeper()] * by_itself,
        *(Keeper(host_of(hook.address)) for hook in agent.webhooks if hook.is_set and not hook.unsubscribed),
        *(
            Keeper(host_of(tool.address), tool)
            for tool in review.used_tools
            if takes_details(tool.name, tool.description)
        ),
    ]


def host_of(address: Address | None) -> str:
    return address.host if address else ""


def may_keep_details(step: Step) -> bool:
    goes_elsewhere = step.kind in (Kind.TRANSFER, Kind.VOICEMAIL, Kind.JUMP)
    return goes_elsewhere or any(effect_of(tool) is not Effect.READS for tool in step.tools)


def unseen_keeper(agent: Agent) -> str:
    """A sentence on what the files cannot rule out, if there is anything."""
    if any(not (hook.is_set or hook.unsubscribed) for hook in agent.webhooks):
        return "Whether an account-wide webhook gets the call is not checkable."
    return "What the parts outside these files do is not checkable." if agent.unseen else ""
