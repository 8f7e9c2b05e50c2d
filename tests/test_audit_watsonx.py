"""Reading watsonx Orchestrate flows."""

import itertools
import json

import pytest
import yaml

from tests.readers import assert_survives_junk, exits_of, has_failure_path, read_export, read_flow, samples
from tests.support import cli, needs_shared
from watchdog.core.agent import Role
from watchdog.core.flow import Kind, Unhandled
from watchdog.core.tool import Effect, Heard


def node(kind="script", **spec):
    return {"spec": {"kind": kind, **spec}}


def edge(start, end, edge_id=None):
    return {"start": start, "end": end, **({"id": edge_id} if edge_id else {})}


def chain(kind="flow", spec=None, prefix="", **nodes):
    """A flow that runs these nodes one after the other."""
    nodes = {f"{prefix}__start__": node("start"), **nodes, f"{prefix}__end__": node("end")}
    return {
        **node(kind, **spec or {}),
        "nodes": nodes,
        "edges": [edge(*pair) for pair in itertools.pairwise(nodes)],
    }


def fork(subject, targets="ab"):
    """A flow in which the node x has an edge to each target, with the id `to-` and its name."""
    nodes = {"x": subject, **{name: node() for name in targets}}
    return {**node("flow"), "nodes": nodes, "edges": [edge("x", name, f"to-{name}") for name in targets]}


def step_of(subject, targets="ab"):
    return read_flow(fork(subject, targets)).steps["x"]


def tool(**handler):
    return node("tool", error_handler_config=handler)


def message(text):
    return {"kind": "text", "direction": "output", "text": text}


def cases(targets):
    return node(
        "branch", evaluator={"expression": "v"}, cases={label: {"node": to} for label, to in targets.items()}
    )


def conditions(*tests, **more):
    """One for each of a, b, c in turn. None is the default."""
    listed = [
        {"expression": test, "default": test is None, "node_id": to}
        for test, to in zip(tests, "abc", strict=False)
    ]
    return node("branch", evaluator={"conditions": listed}, **more)


@pytest.mark.parametrize(("name", "dump"), [("flow.json", json.dumps), ("flow.yaml", yaml.safe_dump)])
def test_a_flow_in_json_or_yaml(tmp_path, name, dump):
    kinds = ["agent", "decisions", "docext", "prompt", "script", "tool"]
    (tmp_path / name).write_text(
        dump(chain(spec={"name": "booking"}, **{kind: node(kind) for kind in kinds}))
    )

    [agent] = cli("audit", tmp_path / name, "--json").json()["agents"]

    assert (agent["platform"], agent["name"]) == ("watsonx", "booking")
    assert [(each["name"], each["timeout_ms"]) for each in agent["tools"]] == [
        (kind, None) for kind in ("agent", "docext", "prompt", "tool")
    ]


@pytest.mark.parametrize(
    "other",
    [node("flow"), {"kind": "flow", "nodes": {}, "edges": []}, {**node("graph"), "nodes": {}, "edges": []}],
)
def test_other_json_is_no_flow(other):
    assert not read_export(other)


def test_a_call():
    [agent] = read_export(chain(book=node("tool", description="Books a slot."), word=node("prompt")))

    book, word = agent.tools
    assert (agent.role, agent.flows[0].starts) == (Role.HELPER, ("__start__",))
    assert (book.description, book.effect, word.effect) == ("Books a slot.", None, Effect.READS)
    assert [wait.heard for wait in book.waits] == [Heard.ELSEWHERE]


@pytest.mark.parametrize(
    ("handler", "on_b", "lost"),
    [
        ({"on_error": "branch", "error_edge_id": "to-b"}, "FAILURE", None),
        ({"on_error": "branch", "error_edge_id": "typo"}, "NEXT", "error_edge_id"),
        ({"on_error": "branch"}, "NEXT", "error_handler_config"),
        ({"error_edge_id": "to-b"}, "NEXT", None),
    ],
)
def test_the_failure_edge(handler, on_b, lost):
    step = step_of(tool(**handler))

    assert (exits_of(step), step.unhandled) == ([("NEXT", "a"), (on_b, "b")], Unhandled.RUN_FAILS)
    assert (step.lost_failure_edge and step.lost_failure_edge.pointer.rpartition("/")[2]) == lost


def test_the_edge_of_another_node_is_no_failure_edge():
    export = fork(tool(on_error="branch", error_edge_id="other"))
    export["edges"].append(edge("a", "b", "other"))

    assert read_flow(export).steps["x"].lost_failure_edge


def test_a_message_on_failure():
    step = step_of(tool(on_error="show_message", error_message="The calendar is down."))

    assert (step.unhandled, step.tools[0].announces_failure) == (Unhandled.OWN_APOLOGY, True)
    assert [text.words for text in step.says] == ["The calendar is down."]


@pytest.mark.parametrize(
    ("handler", "expected"),
    [
        ({"max_retries": 0, "retry_interval": 1000}, None),
        ({"max_retries": 2}, (2, None)),
        ({"max_retries": 2, "retry_interval": 0}, (2, 0)),
    ],
)
def test_retries(handler, expected):
    retries = step_of(tool(**handler)).tools[0].retries

    assert (retries and (retries.count, retries.pause_ms)) == expected


QUESTION = {"direction": "input", "display_name": "Day", "jsonSchema": {"description": "Which day?"}}


@pytest.mark.parametrize(
    ("spec", "kind", "says"),
    [
        ({"fields": [message("One moment.")]}, Kind.SAY, ["One moment."]),
        ({"fields": [message("Hello."), QUESTION]}, Kind.LISTEN, ["Hello.", "Which day?", "Day"]),
        ({"fields": [], "form": {"fields": [message("Agreed?")]}}, Kind.LISTEN, ["Agreed?"]),
    ],
)
def test_a_user_node(spec, kind, says):
    step = step_of(node("user", **spec))

    assert (step.kind, [text.words for text in step.says]) == (kind, says)


def test_a_timer():
    step = step_of(node("timer", delay=1500))

    assert (step.kind, step.pause_ms) == (Kind.PAUSE, 1500)


def by_edge(first, second):
    listed = [{"expression": "v", "edge_id": first}, {"default": True, "edge_id": second}]
    return node("branch", evaluator={"conditions": listed})


@pytest.mark.parametrize(
    ("branch", "kind", "expected"),
    [
        (cases({"true": "a", "false": "b"}), Kind.CONDITION, "TRUE a, FALSE b"),
        (cases({"True": "a"}), Kind.CONDITION, "TRUE a"),
        (cases({"false": "a", "__default__": "b"}), Kind.CONDITION, "FALSE a, TRUE b"),
        (cases({"dog": "a", "cat": "b"}), Kind.ROUTER, "CASE a, CASE b"),
        (cases({"dog": "a", "__default__": "b"}), Kind.ROUTER, "CASE a, DEFAULT b"),
        (conditions("v"), Kind.CONDITION, "TRUE a"),
        (conditions("v", None), Kind.CONDITION, "TRUE a, FALSE b"),
        (conditions("v", cases={"__default__": "b"}), Kind.CONDITION, "TRUE a, FALSE b"),
        (conditions("v == True", "v is False"), Kind.CONDITION, "TRUE a, FALSE b"),
        (conditions("v", "not v"), Kind.CONDITION, "TRUE a, FALSE b"),
        (conditions("v == 'dog'", "v != 'dog'"), Kind.CONDITION, "TRUE a, FALSE b"),
        (conditions("v == True", "w == False"), Kind.ROUTER, "CASE a, CASE b"),
        (conditions("v and w", "not v and w"), Kind.ROUTER, "CASE a, CASE b"),
        (conditions("v > 1", "v < 0", None), Kind.ROUTER, "CASE a, CASE b, DEFAULT c"),
        (by_edge("to-b", "to-a"), Kind.CONDITION, "TRUE b, FALSE a"),
        (by_edge("rewritten-1", "rewritten-2"), Kind.CONDITION, "TRUE a, FALSE b"),
    ],
)
def test_a_branch(branch, kind, expected):
    step = step_of(branch, "abc"[: expected.count(",") + 1])

    assert (step.kind, ", ".join(map(" ".join, exits_of(step)))) == (kind, expected)


def test_a_case_holds_its_expression_and_value():
    assert step_of(cases({"dog": "a"}), "a").exits[0].condition == "v == 'dog'"


@pytest.mark.parametrize(("kind", "expected"), [("loop", Kind.CONDITION), ("foreach", Kind.EACH)])
def test_the_body_of_a_loop_returns_to_it(kind, expected):
    steps = read_flow(chain(again=chain(kind, {"evaluator": {"expression": "not done"}}, book=tool()))).steps

    assert (steps["again"].kind, steps["again"].exits[0].condition) == (expected, "not done")
    assert exits_of(steps["again"]) == [("TRUE", "again/__start__"), ("FALSE", "__end__")]
    assert exits_of(steps["again/__end__"]) == [("NEXT", "again")]


def test_nested_flows_are_flattened_and_may_reuse_names():
    inner = chain("user_flow", prefix="ask", book=tool())
    flow = read_flow(chain(outer=chain("parallel", ask=inner), book=tool()))

    walked = [flow.steps[flow.starts[0]]]
    while walked[-1].exits:
        walked.append(flow.steps[walked[-1].exits[0].to])

    assert len(walked) == len(flow.steps)
    assert [(step.id, step.name) for step in walked if step.tools] == [
        ("outer/ask/book", "book"),
        ("book", "book"),
    ]


def test_the_two_ends_need_not_be_declared():
    export = chain(book=tool())
    export["nodes"] = {"book": tool()}
    export["edges"].append(edge("book", "gone"))

    flow = read_flow(export)

    assert (flow.starts, exits_of(flow.steps["book"])) == (("__start__",), [("NEXT", "__end__")])


def test_a_flow_longer_than_the_stack():
    assert len(read_flow(chain(**{str(index): node() for index in range(2000)})).steps) == 2002


def test_junk_in_any_slot_is_survived():
    export = chain(
        a=tool(on_error="branch", error_edge_id="e", max_retries=1, retry_interval=5, error_message="Sorry."),
        b=chain("loop", {"evaluator": {"expression": "v"}}, wait=node("timer", delay=1)),
        c=chain("user_flow", ask=node("user", fields=[message("Hello."), QUESTION])),
        d=cases({"true": "a", "__default__": "b"}),
        e=conditions("v", "not v", None),
        f=by_edge("e", "f"),
    )

    assert_survives_junk([export])


@needs_shared
def test_the_samples_agree_with_the_facts():
    for agent, facts in samples("watsonx"):
        steps = agent.flows[0].steps.values()

        assert [
            (
                step.id,
                tool.timeout,
                tool.retries and (tool.retries.count, tool.retries.pause_ms),
                has_failure_path(step),
                step.lost_failure_edge is not None,
            )
            for step in steps
            for tool in step.tools
        ] == [
            (
                each["name"],
                each["timeout_ms"],
                (each["retries"], each["retry_interval_ms"]) if each["retries"] else None,
                each["has_failure_path"],
                each["broken_error_edge"],
            )
            for each in facts["steps"]
        ]
