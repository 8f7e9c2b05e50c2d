"""Precision and recall of the functions that read prompts and tool names, against model-labelled facts.

    .venv/bin/python benchmarks/prose.py FOLDER_OF_EXPORTS FACTS.json

The facts are per file, so each file is read alone. Every disagreement is listed.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from watchdog.cli.output import print_table
from watchdog.core.prose.effects import guess_effect
from watchdog.core.prose.failures import failure_rule
from watchdog.core.prose.offers import call_back_promise, transfer_offer
from watchdog.core.prose.retries import retries
from watchdog.core.tool import Effect, Tool
from watchdog.exports.read import read_paths

Facts = dict[str, Any]


class Verdict(NamedTuple):
    label: str
    subject: str
    found: bool
    labelled: bool


def verdicts(folder: Path, facts: Facts) -> Iterator[Verdict]:
    for file, stated in facts["files"].items():
        agents = read_paths([folder / file]).agents
        tools = [tool for agent in agents for tool in agent.tools]
        effects = {tool.name: _effect(tool) for tool in tools}
        # Two tools of a file can share a name.
        by_pointer = {tool.at.pointer: _effect(tool) for tool in tools}
        if labels := stated["model_labelled"]:
            prompts = [prompt.words for agent in agents for prompt in agent.prompts]
            yield from _of_prompts(file, prompts, effects, labels)
        for tool in stated["tools"]:
            if labels := tool.get("model_labelled"):
                subject = f"{file}: {tool['name']}"
                pointer = re.sub(r"[.\[]", "/", tool["path"].lstrip("$").replace("]", ""))
                effect = by_pointer.get(pointer, effects.get(tool["name"]))
                duplicates = labels.get("repeat") == "would duplicate"
                yield Verdict("tool reads", subject, effect is Effect.READS, labels["effect"] == "read")
                yield Verdict("tool would duplicate", subject, effect is Effect.CREATES, duplicates)


def _effect(tool: Tool) -> Effect | None:
    method = tool.address.method if tool.address else None
    return tool.effect or guess_effect(tool.name, tool.description, tool.parameters, method)


def _of_prompts(
    file: str, prompts: list[str], effects: dict[str, Effect | None], labels: Facts
) -> Iterator[Verdict]:
    asked = [retry for prompt in prompts for retry in retries(prompt, tuple(effects))]
    retried = {effects[name] for retry in asked for name in retry.tools or effects}
    has_rule = any(map(failure_rule, prompts))
    found = {
        "tool_failure_rule": has_rule,
        "says_retry": bool(asked),
        "retry_covers_a_write": bool(retried & {Effect.SETS, Effect.CREATES}),
        "promises_call_back": any(map(call_back_promise, prompts)),
        "offers_live_transfer": any(map(transfer_offer, prompts)),
    }
    # The audit reports a rule that is missing, so this is the precision that its users see.
    yield Verdict("no tool_failure_rule", file, not has_rule, not labels["tool_failure_rule"])
    for label, is_found in found.items():
        yield Verdict(label, file, is_found, labels[label])


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.0%})" if whole else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("facts", type=Path)
    arguments = parser.parse_args()
    by_label = defaultdict(list)
    for verdict in verdicts(arguments.folder, json.loads(arguments.facts.read_text(encoding="utf-8"))):
        by_label[verdict.label].append(verdict)

    scores, disagreements = [], []
    for label, cases in by_label.items():
        right = sum(case.found and case.labelled for case in cases)
        precision = _share(right, sum(case.found for case in cases))
        recall = _share(right, sum(case.labelled for case in cases))
        scores.append((label, str(len(cases)), precision, recall))
        disagreements += [
            (label, "found, not labelled" if case.found else "labelled, not found", case.subject)
            for case in cases
            if case.found != case.labelled
        ]
    print_table(("Label", "Cases", "Precision", "Recall"), scores)
    print()
    print_table(("Label", "Disagreement", "Where"), disagreements)


if __name__ == "__main__":
    main()
