"""The rules over graphs of steps, and the neutral format in which they are easiest to write."""

import copy
import json
import random

import pytest

from tests.exports import SECRET, found, levels, neutral
from tests.support import ROOT, cli
from watchdog.audit.graph import Graph
from watchdog.core.flow import Exit, Flow, Kind, On, Step
from watchdog.core.place import Place

WETEL = {
    name: json.loads((ROOT / f"docs/examples/wetel-{name}.json").read_text()) for name in ("good", "bad")
}


def visits(count, kind="response", **more):
    return (kind, {"maxVisits": count, **more})


@pytest.mark.parametrize("name", WETEL)
@pytest.mark.parametrize("holder", [None, "config", "data"])
def test_wetels_nodes_and_edges_are_read_as_they_are(audit, name, holder):
    def moved(node):
        settings = {key: node[key] for key in node.keys() & {"maxVisits", "text", "timeoutMs", "retries"}}
        return (
            {key: node[key] for key in node.keys() - settings.keys()} | {holder: settings} if holder else node
        )

    bare = {
        "nodes": [moved(node) | {"position": [0, 0]} for node in WETEL[name]["nodes"]],
        "edges": WETEL[name]["edges"],
    }

    assert found(audit(bare)) == found(audit(WETEL[name]))


def test_another_diagram_is_not_taken_for_wetel(audit):
    diagram = {
        "nodes": [{"id": "a", "type": "input"}, {"id": "b"}],
        "edges": [{"source": "a", "target": "b", "label": "success"}],
    }
    assert audit(diagram)["agents"] == []


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("format",), "voice-flow/2", '/format does not meet the schema\'s const: "voice-flow/1"'),
        (("nodes", 0, "type"), "respnse", "/nodes/0/type is not a known word. Did you mean response?"),
        (("nodes", 0, "maxvisits"), 3, "/nodes/0 has the unknown key maxvisits. Did you mean maxVisits?"),
        (("nodes", 0, "maxVisits"), SECRET, "/nodes/0/maxVisits does not meet the schema's type"),
        (("nodes", 1, "id"), "ask", "/nodes/1/id is already taken"),
        (("nodes", 1, "type"), "goto", "/nodes/1 lacks a key: 'flow'"),
        (("edges", 0, "target"), "heer", "/edges/0/target names no node. Did you mean hear?"),
    ],
)
def test_a_mistake_in_a_neutral_flow_is_named(write, path, value, reason):
    broken = holder = copy.deepcopy(WETEL["good"])
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    write(WETEL["bad"], "other.json")

    result = cli("audit", write(broken), "other.json")

    assert (result.code, SECRET in result.out) == (2, False)
    assert reason in result.out
    assert "1 agent" in result.out


def test_a_failure_edge_that_lands_on_the_success_target_is_no_failure_path(audit):
    export = neutral("book success > done", "book failure > done", book="action", done="response")
    assert levels(audit(export), "no-failure-path") == ["warning"]


def test_a_wetel_webhook_step_can_have_no_failure_edge(audit):
    export = neutral("say > notify", engine="wetel", say="response", notify="webhook")
    assert levels(audit(export), "no-failure-path") == []


def test_steps_that_no_call_reaches_are_not_judged(audit):
    orphans = {"book": "action", "say": ("response", {"text": "{{_lastNodeError}}"}), "route": "router"}
    assert found(audit(neutral(greet="response", **orphans))) == []


def test_nobody_waits_for_the_paperwork_after_a_transfer(audit):
    nodes = {"desk": ("transfer", {"to": "+12025550102"}), "log_call": ("action", {"timeoutMs": 60_000})}
    over = neutral("desk > log_call", **nodes) | {"answersCalls": True}
    not_over = neutral("desk > log_call", "log_call > bye", **nodes, bye="response") | {"answersCalls": True}

    assert found(audit(over), "tool-timeout", "no-failure-path") == [
        ("no-failure-path", "warning", "log_call")
    ]
    assert levels(audit(not_over), "tool-timeout") == levels(audit(not_over), "no-failure-path") == ["error"]


def test_a_capped_retry_in_a_flow_multiplies_the_wait_and_repeats_the_write(audit):
    book = visits(3, "action", effect="creates", timeoutMs=4000)
    report = audit(
        neutral("book failure > book", "book success > done", engine="wetel", book=book, done="response")
    )

    messages = {each["rule"]: each["message"] for each in report["findings"]}
    assert "for 12 s if it hangs: a timeout of 4 s, and the flow retries twice" in messages["tool-timeout"]
    assert levels(report, "unsafe-retry") == ["error"]
    assert levels(report, "retry-without-wait") == ["warning"]


@pytest.mark.parametrize(
    ("between", "engine", "expected"),
    [
        ("response", "generic", ["error"]),
        (("condition", {"condition": "not found"}), "generic", ["warning"]),
        (("condition", {"condition": "tries < 3"}), "generic", []),
        ("await_reply", "generic", []),
        ("await_reply", "wetel", ["error"]),
    ],
)
def test_uncapped_loop(audit, between, engine, expected):
    export = neutral("find failure > then", "then > find", engine=engine, find="tool", then=between)
    assert levels(audit(export), "uncapped-loop") == expected


@pytest.mark.parametrize(
    ("hear", "expected"), [(visits(3), []), (visits(9), []), (visits(2), ["warning"]), (visits(1), ["error"])]
)
def test_visits_are_held_against_the_step_that_gives_up(audit, hear, expected):
    edges = ("ask > hear", "hear > ask", "ask loop_exhausted > bye")
    export = neutral(*edges, engine="wetel", ask=visits(3), hear=hear, bye="response")
    assert found(audit(export), "max-visits-too-low") == [
        ("max-visits-too-low", each, "hear") for each in expected
    ]


@pytest.mark.parametrize(
    ("rounds", "wait_ms", "words"),
    [(124, 0, ""), (125, 0, "251 steps"), (10, 60_000, ""), (11, 60_000, "11 min")],
)
def test_run_limit_counts_the_loop_and_the_way_to_it(audit, rounds, wait_ms, words):
    nodes = {"greet": "response", "poll": visits(rounds), "pause": visits(rounds, "wait", waitMs=wait_ms)}
    report = audit(neutral("greet > poll", "poll > pause", "pause > poll", engine="wetel", **nodes))

    messages = [each["message"] for each in report["findings"] if each["rule"] == "run-limit"]
    assert [words in each for each in messages] == [True] * bool(words)


def test_a_look_up_may_come_before_the_first_reply(audit):
    export = neutral("get_customer > say", engine="wetel", get_customer="tool", say="response")
    assert levels(audit(export), "side-effect-first") == []


def test_a_second_error_flow_is_one_too_many(audit):
    flows = [
        {"name": name, "purpose": "error", "subflow": True, "nodes": [{"id": "end", "type": "hang_up"}]}
        for name in "AB"
    ]
    assert found(audit({"format": "voice-flow/1", "flows": flows}), "error-flow-count") == [
        ("error-flow-count", "error", "B")
    ]


def test_a_very_long_flow_does_not_overflow_the_stack(audit):
    nodes = [{"id": str(n), "type": "await_reply"} for n in range(3000)]
    edges = [{"source": str(n), "target": str((n + 1) % 3000)} for n in range(3000)]
    assert [rule for rule, _, _ in found(audit({"nodes": nodes, "edges": edges}))] == [
        "uncapped-loop",
        "run-limit",
    ]


def test_loops_and_longest_paths_agree_with_brute_force():
    chance = random.Random(3)
    for _ in range(300):
        keys = "abcdefg"[: chance.randint(1, 7)]
        links = {key: chance.sample(keys, min(chance.randint(0, 2), len(keys))) for key in keys}
        steps = {
            key: Step(key, key, Kind.OTHER, Place("", key), tuple(Exit(On.NEXT, to) for to in links[key]))
            for key in keys
        }
        graph = Graph(Flow("", Place("", ""), steps, ("a",)))

        def paths(path, links=links):
            return [path, *(each for to in links[path[-1]] if to not in path for each in paths(path + to))]

        after = {key: {to for path in paths(key) for to in links[path[-1]]} for key in keys}
        live = {"a"} | after["a"]
        loops = {frozenset(other for other in after[key] if key in after[other]) for key in live} - {
            frozenset()
        }

        assert {frozenset(step.id for step in loop) for loop in graph.loops(lambda _: False)} == loops
        heaviest, longest = graph.heaviest_path(graph.live, lambda _: 1), max(map(len, paths("a")))
        assert heaviest <= longest and (loops or heaviest == longest)


def test_mutated_flows_give_a_result_or_a_clear_error(write):
    chance = random.Random(2)
    junk = [None, True, -1, 0, 1e308, 10**14, "", "ask", "failure", "tool", "\ud800", [], {}, [None]]
    for _ in range(300):
        export = copy.deepcopy(chance.choice(list(WETEL.values())))
        if chance.random() < 0.8:
            del export["format"]
        for holder in chance.sample([export, *export["nodes"], *export["edges"]], 3):
            holder[chance.choice([*holder, "maxVisits", "defaultTarget"])] = chance.choice(junk)

        report = cli("audit", write(export), "--json").json()

        assert bool(report["agents"]) != bool(report["unreadable"]), export
