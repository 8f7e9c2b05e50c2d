"""Say when each regular output of an n8n node is taken."""

from collections.abc import Sequence
from typing import NamedTuple

from watchdog.core.flow import On
from watchdog.vendors.n8n.conditions import describe, describe_rule, operand
from watchdog.vendors.n8n.nodes import AI_PACKAGE, BASE_PACKAGE, Node

OUTPUT_COUNTS = {"compareDatasets": 4, "stopAndError": 0}
VARYING_OUTPUTS = {"dynamicCredentialCheck", "evaluation", "respondToWebhook", "textClassifier"}
SWITCH_OUTPUTS = 4  # where its rules do not decide how many
SENTIMENTS = "Positive, Neutral, Negative"


class Way(NamedTuple):
    """One reason to leave by an output. An output of a Switch may have several, or none."""

    output: int
    on: On
    condition: str = ""


def read_ways(node: Node) -> tuple[list[Way], int]:
    """With the number of regular outputs, which is the index of the error output."""
    if node.type == "switch":
        return _switch(node)
    labels = _labels(node)
    return [Way(output, *label) for output, label in enumerate(labels)], len(labels)


def webhook_methods(webhook: Node) -> tuple[str, ...]:
    parameters = webhook.parameters
    given = [each.value for each in parameters.each("httpMethod")] or [parameters.whole("httpMethod")]
    methods = tuple(method.upper() for method in given if isinstance(method, str) and method.isalpha())
    return methods or (("GET", "POST") if parameters.flag("multipleMethods") else ("GET",))


def picks_by_expression(switch: Node) -> bool:
    return switch.parameters.whole("mode") == "expression"


def _labels(node: Node) -> Sequence[tuple[On, str]]:
    parameters = node.parameters
    match node.type:
        case "if":
            test = describe(parameters)
            return [(On.TRUE, test), (On.FALSE, test)]
        case "splitInBatches":
            loop, done = (On.TRUE, ""), (On.FALSE, "")
            return [done, loop] if node.version >= 3 else [loop, done]
        case "webhook" if len(methods := webhook_methods(node)) > 1:
            return [(On.CASE, method) for method in methods]
        case "sentimentAnalysis":
            categories = parameters["options"].whole("categories") or SENTIMENTS
            return [(On.CASE, category.strip()) for category in categories.split(",")]
        case "textClassifier" if classes := parameters["categories"].each("categories"):
            other = [(On.DEFAULT, "")] if parameters["options"].whole("fallback") == "other" else []
            return [(On.CASE, each.whole("category")) for each in classes] + other
        case "guardrails" if parameters.whole("operation") != "sanitize":
            return [(On.CASE, "passes the guardrails"), (On.DEFAULT, "")]
    # A wire from an output that the node does not have is never taken. Only n8n's own nodes are known.
    is_known = node.package in (BASE_PACKAGE, AI_PACKAGE) and node.type not in VARYING_OUTPUTS
    return [(On.NEXT, "")] * OUTPUT_COUNTS.get(node.type, 1 if is_known else max(_wired_outputs(node), 1))


def _wired_outputs(node: Node) -> int:
    return len(node.wires) - node.has_error_output


def _switch(node: Node) -> tuple[list[Way], int]:
    parameters = node.parameters
    if picks_by_expression(node):
        count = int(
            parameters.number("numberOutputs") or parameters.number("outputsAmount") or SWITCH_OUTPUTS
        )
        picked = operand(parameters["output"])
        wired = range(min(count, len(node.wires)))
        return [Way(output, On.CASE, f"{picked} equals {output}") for output in wired], count

    rules = parameters["rules"].each("values", "rules")
    tests = [describe_rule(parameters, rule) for rule in rules]
    settings = parameters if parameters["options"]["fallbackOutput"].value is None else parameters["options"]
    has_extra = settings.whole("fallbackOutput") == "extra"
    if node.version < 2 and rules:
        count = SWITCH_OUTPUTS
        outputs = [int(rule.number("output") or 0) for rule in rules]
    else:
        # Rules written by hand, in a shape that n8n does not have, still show as wires.
        tests = tests or [""] * (_wired_outputs(node) - has_extra)
        count = len(tests) + has_extra
        outputs = list(range(len(tests)))
    ways = [Way(output, On.CASE, test) for output, test in zip(outputs, tests, strict=True)]
    fallback = count - 1 if has_extra else settings.number("fallbackOutput")
    return ways + ([] if fallback is None else [Way(int(fallback), On.DEFAULT)]), count
