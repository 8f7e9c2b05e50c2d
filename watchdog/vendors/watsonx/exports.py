"""Find watsonx Orchestrate flows in exports."""

from collections.abc import Sequence

from watchdog.core.agent import Agent, Role
from watchdog.core.flow import Flow
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.watsonx.scope import Scope
from watchdog.vendors.watsonx.steps import read_steps


def is_export(node: Cursor) -> bool:
    return node["spec"].whole("kind") == "flow" and node.holds(dict, "nodes") and node.holds(list, "edges")


def read_agents(exports: Sequence[Cursor]) -> list[Agent]:
    return [_agent(export) for export in exports]


def _agent(export: Cursor) -> Agent:
    name = export["spec"].text("display_name", "name") or export.file_stem
    scope = Scope(export)
    steps = {step.id: step for step in read_steps(scope)}
    return Agent(
        platform="watsonx",
        name=name,
        role=Role.HELPER,
        at=export.at,
        logic_at=export.at,
        tools=tuple(tool for step in steps.values() for tool in step.tools),
        prompts=tuple(text for step in steps.values() for text in step.says),
        flows=(Flow(name, export.at, steps, scope.starts),),
    )
