"""Recognise flows in the neutral format, and Wetel's nodes and edges as they are."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from watchdog.core.agent import Agent, Role
from watchdog.core.flow import Engine, Flow, Purpose, Unhandled
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.neutral.steps import node_id, read_steps, type_of

FORMAT = "voice-flow"
GENERIC = Engine(error_variables=("_lastNodeError", "_error_flow_reason"))
ENGINES = {
    "generic": GENERIC,
    "error-flow": replace(GENERIC, needs_error_flow=True),
    "wetel": replace(
        GENERIC,
        counts_visits=True,
        max_steps=250,
        max_time=timedelta(minutes=10),
        needs_success_edge=True,
        needs_first_reply=True,
    ),
}
PURPOSES = {"error": Purpose.ERROR, "hang_up": Purpose.HANG_UP}


def is_export(node: Cursor) -> bool:
    if not _is_declared(node):
        return _looks_like_wetel(node)
    from watchdog.vendors.neutral.validate import validate  # jsonschema is slow to load

    validate(node)
    return True


def read_agents(exports: Sequence[Cursor]) -> list[Agent]:
    return [_agent(export) for export in exports]


def _is_declared(node: Cursor) -> bool:
    return node.whole("format").lower().startswith(FORMAT) or FORMAT in node.whole("$schema")


def _looks_like_wetel(node: Cursor) -> bool:
    """Every diagram editor writes nodes and edges with a source and a target. Wetel's words set it apart."""
    edges = node.each("edges")
    if not (edges and all(edge.holds(str, "source") and edge.holds(str, "target") for edge in edges)):
        return False
    labels, types = {edge.text("label") for edge in edges}, set(map(type_of, node.each("nodes", "steps")))
    return bool(types) and (
        "loop_exhausted" in labels
        or "await_reply" in types
        or bool("response" in types and types & {"tool", "action"})
        or bool("tool" in types and labels & {"success", "failure"})
    )


def _agent(export: Cursor) -> Agent:
    name = export.text("name") or export.file_stem
    product = (export.text("engine") or "generic") if _is_declared(export) else "wetel"
    answers_calls = product != "wetel" if export.flag("answersCalls") is None else export.flag("answersCalls")
    parts = (export.each("flows") if _is_declared(export) else []) or [export]
    if any(part.text("purpose") == "error" for part in parts):
        unhandled = Unhandled.ERROR_FLOW
    else:
        unhandled = Unhandled.STOCK_APOLOGY if product == "wetel" else Unhandled.RUN_FAILS
    flows = [_flow(part, name, ENGINES[product], unhandled, bool(answers_calls)) for part in parts]
    steps = [step for flow in flows for step in flow.steps.values()]
    return Agent(
        platform="neutral",
        name=name,
        role=Role.PHONE if answers_calls else Role.HELPER,
        at=export.at,
        logic_at=export.at,
        tools=tuple(tool for step in steps for tool in step.tools),
        transfers=tuple(step.transfer for step in steps if step.transfer),
        prompts=tuple(text for step in steps for text in step.says),
        flows=tuple(flows),
    )


def _flow(part: Cursor, agent_name: str, engine: Engine, unhandled: Unhandled, answers_calls: bool) -> Flow:
    nodes = part.each("nodes", "steps")
    steps = read_steps(nodes, part.each("edges"), unhandled, answers_calls)
    # Wetel's own list may be in any order, so the first node is only the last resort.
    entered = {way.to for step in steps.values() for way in step.exits}
    marked = [part.whole("start")] + [node_id(node) for node in nodes if type_of(node) == "start"]
    roots = [key for key, step in steps.items() if step.exits and key not in entered]
    starts = [key for key in marked if key in steps][:1] or roots or list(steps)[:1]
    return Flow(
        name=part.text("name") or agent_name,
        at=part.at,
        steps=steps,
        starts=tuple(starts),
        engine=engine,
        purpose=PURPOSES.get(part.text("purpose"), Purpose.MAIN),
        is_default=bool(part.flag("default")),
        is_subflow=bool(part.flag("subflow")),
    )
