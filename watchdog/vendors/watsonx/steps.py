"""Read the steps of a watsonx flow, with those of its nested flows among them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from watchdog.core.flow import Exit, Kind, On, Step, Unhandled
from watchdog.core.place import Text
from watchdog.core.tool import Effect, Heard, Retries, Tool, Wait
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.watsonx.branches import read_branch
from watchdog.vendors.watsonx.scope import Edge, Node, Scope

# The kinds that call out, with their effect. A model that reads a prompt or a document changes nothing.
CALLS = {
    "tool": None,
    "agent": None,
    "prompt": Effect.READS,
    "docclassifier": Effect.READS,
    "docext": Effect.READS,
    "docproc": Effect.READS,
}
LOOPS = {"loop": Kind.CONDITION, "foreach": Kind.EACH}


def read_steps(scope: Scope, after: Sequence[Exit] = ()) -> Iterator[Step]:
    """`after` is where the run goes from the end of this scope."""
    for node in scope.nodes.values():
        edges = scope.edges[node.id]
        onward = after if node.kind == "end" else [Exit(On.NEXT, edge.to) for edge in edges]
        step = Step(node.id, node.name, Kind.OTHER, node.source.at, tuple(onward))
        if node.kind in CALLS:
            yield _call(step, node, edges)
        elif node.kind == "branch":
            kind, exits = read_branch(node, scope)
            yield replace(step, kind=kind, exits=tuple(exits))
        elif node.kind == "user":
            yield _exchange(step, node.spec)
        elif node.kind == "timer":
            yield replace(step, kind=Kind.PAUSE, pause_ms=int(max(node.spec.number("delay") or 0, 0)))
        elif node.source.holds(dict, "nodes"):
            yield from _nested(step, node)
        else:
            yield step


def _nested(step: Step, node: Node) -> Iterator[Step]:
    body = Scope(node.source, f"{node.id}/")
    if node.kind in LOOPS:
        condition = node.spec["evaluator"].whole("expression")
        again = [Exit(On.TRUE, start, condition) for start in body.starts]
        done = [Exit(On.FALSE, each.to, condition) for each in step.exits]
        yield replace(step, kind=LOOPS[node.kind], exits=(*again, *done))
        yield from read_steps(body, [Exit(On.NEXT, node.id)])
    else:
        yield replace(step, exits=tuple(Exit(On.NEXT, start) for start in body.starts) or step.exits)
        yield from read_steps(body, step.exits)


def _exchange(step: Step, spec: Cursor) -> Step:
    fields = spec.each("fields") + spec["form"].each("fields")
    # A form waits for its button, even if it only shows things.
    only_shows = fields and not spec["form"].value and all(map(_is_output, fields))
    says = [text for part in (spec, spec["form"], *fields) for text in _words(part)]
    says += [text for field in fields if not _is_output(field) for text in field.prose("display_name")]
    return replace(step, kind=Kind.SAY if only_shows else Kind.LISTEN, says=tuple(says))


def _is_output(field: Cursor) -> bool:
    return field.whole("direction") == "output"


def _words(part: Cursor) -> list[Text]:
    return part.prose("text") + part["jsonSchema"].prose("description")


def _call(step: Step, node: Node, edges: Sequence[Edge]) -> Step:
    handler = node.spec["error_handler_config"]
    on_error, edge_id = handler.whole("on_error"), handler["error_edge_id"]
    wanted = handler.whole(edge_id.key) if on_error == "branch" else ""
    exits = tuple(Exit(On.FAILURE if wanted and edge.id == wanted else On.NEXT, edge.to) for edge in edges)
    is_lost = on_error == "branch" and all(each.on is not On.FAILURE for each in exits)
    message = handler.prose("error_message")
    tool = Tool(
        name=node.name,
        at=step.at,
        timeout=None,
        waits=(Wait(step.at, Heard.ELSEWHERE),),
        retries=_retries(handler),
        effect=CALLS[node.kind],
        description=node.spec.whole("description"),
        announces_failure=on_error == "show_message" and bool(message),
    )
    return replace(
        step,
        kind=Kind.CALL,
        exits=exits,
        unhandled=Unhandled.OWN_APOLOGY if on_error == "show_message" else Unhandled.RUN_FAILS,
        tools=(tool,),
        says=tuple(message),
        lost_failure_edge=edge_id.nearest.at if is_lost else None,
    )


def _retries(handler: Cursor) -> Retries | None:
    count, pause_ms = int(handler.number("max_retries") or 0), handler.number("retry_interval")
    if count <= 0:
        return None
    return Retries(handler["max_retries"].at, count, None if pause_ms is None else int(max(pause_ms, 0)))
