"""Read the graph of a Vapi workflow."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from watchdog.core.flow import Exit, Flow, Kind, On, Step, Unhandled
from watchdog.core.place import Text
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.assistant import Assistant, listed_tools, tool_run_by
from watchdog.vendors.vapi.contents import Contents
from watchdog.vendors.vapi.tools import Use, messages, type_of, words_of

RETIRED = "is a Vapi workflow, and Vapi stopped running workflows after 18 August 2026"
KINDS = {"conversation": Kind.LISTEN, "gather": Kind.LISTEN, "say": Kind.SAY}
TOOL_NODES = ("apiRequest", "transfer", "hangup")


def read_flow(workflow: Cursor, settings: Assistant, contents: Contents) -> Flow:
    """Also adds the nodes' tools and prompts to `contents`."""
    nodes = {node.whole("name", "id") or node.key: node for node in workflow.each("nodes")}
    by_step = Use(server=settings.server, in_english=settings.in_english)
    runs = {}
    for key, node in nodes.items():
        contents.prompts += _says(node)
        offered = listed_tools(node["tools"]) + listed_tools(node["toolIds"])
        contents.add_tools(offered, replace(by_step, prompts=settings.prompts + node.prose("prompt")))
        tool = tool_run_by(node, TOOL_NODES)
        runs[key] = contents.add_tools([tool] if tool else [], by_step)

    exits = defaultdict(list)
    for edge in workflow.each("edges"):
        if edge.whole("to") in nodes:
            exits[edge.whole("from")].append(_exit(edge))
    steps = {key: _step(key, node, exits[key], runs[key], contents) for key, node in nodes.items()}
    starts = [key for key, node in nodes.items() if node.flag("isStart") or node.text("type") == "start"]
    anywhere = [
        Exit(On.CASE, key, node["globalNodePlan"].whole("enterCondition"))
        for key, node in nodes.items()
        if node["globalNodePlan"].flag("enabled")
    ]
    return Flow(settings.name, workflow.at, steps, tuple(starts or steps), tuple(anywhere))


def _says(node: Cursor) -> list[Text]:
    return node["messagePlan"].prose("firstMessage") + node.prose("firstMessage", "exact", "prompt")


def _exit(edge: Cursor) -> Exit:
    if edge["condition"].text("type") == "failed":
        return Exit(On.FAILURE, edge.whole("to"))
    condition = edge["condition"].whole("prompt", "liquid") or edge.whole("condition")
    return Exit(On.CASE if condition else On.NEXT, edge.whole("to"), condition)


def _step(key: str, node: Cursor, exits: Sequence[Exit], runs: Sequence[Cursor], contents: Contents) -> Step:
    step = Step(
        id=key,
        name=node.text("name", "id", "type") or "(unnamed)",
        kind=KINDS.get(node.text("type"), Kind.OTHER),
        at=node.at,
        exits=tuple(exits),
        says=tuple(_says(node)),
    )
    if not runs:
        return step
    [run] = runs
    if transfer := contents.transfers.get(run.at):
        return replace(step, kind=Kind.TRANSFER, transfer=transfer)
    if tool := contents.tools.get(run.at):
        failures = messages(run, "request-failed")
        apologises = any(words_of(each) and each.flag("endCallAfterSpokenEnabled") for each in failures)
        unhandled = Unhandled.OWN_APOLOGY if apologises else Unhandled.UNKNOWN
        return replace(step, kind=Kind.CALL if tool.waits else Kind.OTHER, tools=(tool,), unhandled=unhandled)
    return replace(step, kind=Kind.HANG_UP) if type_of(run) == "endCall" else step
