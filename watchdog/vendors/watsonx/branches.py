"""Read a watsonx branch node, which has either `cases` for one expression or a list of `conditions`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from watchdog.core.flow import Exit, Kind, On
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.watsonx.scope import Node, Scope

CASE_LABELS = {"true": On.TRUE, "false": On.FALSE, "__default__": On.DEFAULT}
OPPOSITES = {On.TRUE: On.FALSE, On.FALSE: On.TRUE}
_BOOLEAN_TEST = re.compile(r"(.+?) ?(?:==|\bis) ?(true|false)", re.IGNORECASE)


class _Arm(NamedTuple):
    on: On
    condition: str
    to: str | None


def read_branch(branch: Node, scope: Scope) -> tuple[Kind, list[Exit]]:
    arms = [*_conditions(branch, scope), *_cases(branch.spec, scope)]
    tests = [arm for arm in arms if arm.on is not On.DEFAULT]
    is_two_way = bool(tests) and all(arm.on in OPPOSITES for arm in tests)
    if is_two_way and len(tests) == 1:
        otherwise = OPPOSITES[tests[0].on]
        arms = [arm if arm in tests else _Arm(otherwise, tests[0].condition, arm.to) for arm in arms]

    # Where ids were rewritten, the edges that no arm names are still in the order of their arms.
    named = {arm.to for arm in arms}
    spare = (edge.to for edge in scope.edges[branch.id] if edge.to not in named)
    exits = [Exit(arm.on, to, arm.condition) for arm in arms if (to := arm.to or next(spare, None))]
    return Kind.CONDITION if is_two_way else Kind.ROUTER, exits + [Exit(On.CASE, to) for to in spare]


def _cases(spec: Cursor, scope: Scope) -> Iterator[_Arm]:
    expression = spec["evaluator"].whole("expression") or spec.whole("evaluator")
    for case in spec["cases"].children():
        on = CASE_LABELS.get(case.key.lower(), On.CASE)
        condition = {On.CASE: f"{expression} == {case.key!r}", On.DEFAULT: ""}.get(on, expression)
        node = scope.nodes.get(case.value if isinstance(case.value, str) else case.whole("node"))
        yield _Arm(on, condition, node.id if node else None)


def _conditions(branch: Node, scope: Scope) -> Iterator[_Arm]:
    conditions = branch.spec["evaluator"].each("conditions")
    tests = [each.whole("expression") for each in conditions if not each.flag("default")]
    labels = iter(_labels(tests))
    edges = {edge.id: edge.to for edge in scope.edges[branch.id] if edge.id}
    for each in conditions:
        node = scope.nodes.get(each.whole("node_id"))
        on, condition = (On.DEFAULT, "") if each.flag("default") else next(labels)
        yield _Arm(on, condition, node.id if node else edges.get(each.whole("edge_id")))


def _labels(tests: list[str]) -> list[tuple[On, str]]:
    """One test, or a test and its opposite, is a plain if."""
    if len(tests) == 1 or (len(tests) == 2 and _are_opposite(*tests)):
        return [(On.TRUE, tests[0]), (On.FALSE, tests[0])]
    return [(On.CASE, test) for test in tests]


def _are_opposite(first: str, second: str) -> bool:
    (subject, holds), (other_subject, other_holds) = _claim(first), _claim(second)
    return subject == other_subject and holds != other_holds


def _claim(test: str) -> tuple[str, bool]:
    """What a test is about, and whether it passes when that holds."""
    test = " ".join(test.split())
    if " and " in test or " or " in test:
        return test, True
    if test.startswith("not "):
        return test.removeprefix("not "), False
    holds = "!=" not in test and " is not " not in test
    test = test.replace("!=", "==").replace(" is not ", " is ")
    if compared := _BOOLEAN_TEST.fullmatch(test):
        return compared[1], holds == (compared[2].lower() == "true")
    return test, holds
