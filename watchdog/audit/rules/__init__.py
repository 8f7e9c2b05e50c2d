"""One rule to a file: its docstring says why it matters, and its `check` finds the faults."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module

from watchdog.audit.review import Fault, Review

# Most valuable first: what fails every call, then what misleads or loses a caller when something is down.
# Each has a section in docs/audit-rules.md.
_IDS = (
    "retired-agent",
    "webhook-test-url",
    "workflow-inactive",
    "workflow-wrong-method",
    "workflow-cannot-reply",
    "transfer-undialable",
    "unsafe-retry",
    "tool-timeout",
    "missing-error-edge",
    "no-failure-path",
    "workflow-confirms-failure",
    "workflow-answers-early",
    "async-tool-ignored",
    "phantom-transfer",
    "no-failure-rule",
    "silent-tool",
    "timeout-too-tight",
    "workflow-too-slow",
    "report-never-subscribed",
    "empty-promise",
    "details-lost",
    "no-transfer",
    "transfer-no-fallback",
    "raw-error-spoken",
    "error-flow-count",
    "error-flow-setup",
    "error-flow-exit",
    "error-flow-calls-out",
    "failure-without-success",
    "missing-branch",
    "unbounded-retry",
    "uncapped-loop",
    "max-visits-too-low",
    "no-loop-exit",
    "run-limit",
    "side-effect-first",
    "retry-without-wait",
    "no-fallback-voice",
)


@dataclass(frozen=True)
class Rule:
    reason: str
    check: Callable[[Review], Iterator[Fault]]


def _load(rule_id: str) -> Rule:
    module = import_module(f"{__name__}.{rule_id.replace('-', '_')}")
    return Rule(module.__doc__ or rule_id, module.check)


RULES = {rule_id: _load(rule_id) for rule_id in _IDS}
