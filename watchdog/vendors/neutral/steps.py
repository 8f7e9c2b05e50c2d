"""Read the nodes and edges of one neutral flow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from watchdog.core.flow import Exit, Kind, On, Step, Unhandled
from watchdog.core.tool import Destination, Effect, Heard, Retries, Tool, Transfer, Wait
from watchdog.vendors.cursor import Cursor

KINDS = {
    "response": Kind.SAY,
    "await_reply": Kind.LISTEN,
    "approval": Kind.LISTEN,
    "tool": Kind.CALL,
    "action": Kind.CALL,
    "condition": Kind.CONDITION,
    "router": Kind.ROUTER,
    "wait": Kind.PAUSE,
    "transfer": Kind.TRANSFER,
    "voicemail": Kind.VOICEMAIL,
    "goto": Kind.JUMP,
    "hang_up": Kind.HANG_UP,
}
# A webhook step makes a request too, but cannot have a failure edge.
REQUESTS = ("tool", "action", "webhook")
LABELS = {
    "success": On.SUCCESS,
    "failure": On.FAILURE,
    "loop_exhausted": On.EXHAUSTED,
    "true": On.TRUE,
    "yes": On.TRUE,
    "false": On.FALSE,
    "no": On.FALSE,
    "default": On.DEFAULT,
    "": On.NEXT,
}
TARGET_KEYS = {"defaultTarget": On.DEFAULT, "trueTarget": On.TRUE, "falseTarget": On.FALSE}
EFFECTS = {"reads": Effect.READS, "sets": Effect.SETS, "creates": Effect.CREATES}
TEXT_KEYS = ("text", "message", "messageTemplate", "template", "content")


def node_id(node: Cursor) -> str:
    return str(node["id"].value or node.key)


def type_of(node: Cursor) -> str:
    return (node["data"].text("nodeType", "type") or node.text("type")).lower()


def read_steps(
    nodes: Sequence[Cursor], edges: Sequence[Cursor], unhandled: Unhandled, answers_calls: bool
) -> dict[str, Step]:
    by_id = {node_id(node): node for node in nodes}
    leaving, sources = defaultdict(list), defaultdict(list)
    for edge in edges:
        source, target = str(edge["source"].value), str(edge["target"].value)
        if source in by_id and target in by_id:
            leaving[source].append(edge)
            sources[target].append(type_of(by_id[source]))

    steps = {}
    for key, node in by_id.items():
        kind, name = KINDS.get(type_of(node), Kind.OTHER), node.text("name", "id") or "(unnamed)"
        # Under any other key, a request's text is what it sends, not what the caller hears.
        spoken = ("text",) if type_of(node) in REQUESTS else TEXT_KEYS
        says = [text for setting in spoken for text in _holder(node, setting).prose(setting)]
        announced = bool(node.prose("text")) or set(sources[key]) == {"response"}
        heard = Heard.ELSEWHERE if not answers_calls else Heard.SPEECH if announced else Heard.SILENCE
        visits = _holder(node, "maxVisits")
        steps[key] = Step(
            id=key,
            name=name,
            kind=kind,
            at=node.at,
            exits=tuple(way for way in _exits(node, kind, leaving[key]) if way.to in by_id),
            unhandled=unhandled,
            tools=(_tool(node, name, heard),) if type_of(node) in REQUESTS else (),
            transfer=_transfer(node, name) if kind is Kind.TRANSFER else None,
            says=tuple(says),
            pause_ms=_whole(node, "waitMs") or 0 if kind is Kind.PAUSE else 0,
            max_visits=_whole(node, "maxVisits") or None,
            visits_at=visits["maxVisits"].at if visits["maxVisits"].value else None,
            jumps_to=node.text("flow"),
        )
    return steps


def _holder(node: Cursor, key: str) -> Cursor:
    """Wetel does not say where in a node its settings sit."""
    places = (node, node["config"], node["data"], node["data"]["config"])
    return next((place for place in places if place[key].value is not None), node)


def _whole(node: Cursor, key: str) -> int | None:
    number = _holder(node, key).number(key)
    return None if number is None or number < 0 else int(number)


def _exits(node: Cursor, kind: Kind, edges: Sequence[Cursor]) -> Iterator[Exit]:
    condition = _holder(node, "condition").whole("condition")
    # Of a condition's unlabelled edges, the first is taken for the true one.
    unlabelled = iter([On.TRUE, On.FALSE] if kind is Kind.CONDITION else [])
    for edge in edges:
        given = edge["label"].value
        label = "" if given is None else str(given).strip().lower()
        on = LABELS.get(label, On.CASE) if label else next(unlabelled, On.NEXT)
        yield Exit(on, str(edge["target"].value), label if on is On.CASE else condition)
    for key, on in TARGET_KEYS.items():
        if (target := _holder(node, key)[key].value) is not None:
            yield Exit(on, str(target), condition)


def _tool(node: Cursor, name: str, heard: Heard) -> Tool:
    timed, retried = _holder(node, "timeoutMs"), _holder(node, "retries")
    unlimited, count = retried.text("retries") == "unlimited", _whole(node, "retries")
    return Tool(
        name=name,
        at=node.at,
        timeout=timed.timeout("timeoutMs", None, unit_ms=1, allowed_ms=(1_000, 600_000)),
        waits=(Wait(node.at, heard),),
        retries=Retries(retried["retries"].at, count, _whole(node, "waitMs")) if unlimited or count else None,
        address=_holder(node, "url").address("url", _holder(node, "method").text("method") or None),
        effect=EFFECTS.get(node.text("effect")),
        description=node.whole("description"),
    )


def _transfer(node: Cursor, name: str) -> Transfer:
    return Transfer(name, node.at, (Destination(node["to"].nearest.at, node.whole("to")),))
