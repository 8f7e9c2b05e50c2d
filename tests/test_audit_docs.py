"""What the audit's manual shows is what the audit does."""

import json
import re

import pytest
import yaml

from tests.support import ROOT, cli
from watchdog.audit.rules import RULES

MANUAL = (ROOT / "docs/audit-rules.md").read_text()
EXAMPLES = dict(re.findall(r"^### (\S+)\n.*?```diff\n(.*?)```", MANUAL, re.DOTALL | re.MULTILINE))


def rules_found(folder, diff, keep):
    file = folder / "example.yaml"
    file.write_text("".join(line[1:] for line in diff.splitlines(keepends=True) if line[0] in keep))
    report = cli("audit", file, "--json").json()
    assert report["unreadable"] == []
    return {finding["rule"] for finding in report["findings"]}


def test_every_rule_has_a_section_and_no_section_is_left_over():
    assert sorted(EXAMPLES) == sorted(RULES)


# That one needs stored calls, and is tested with the daemon.
@pytest.mark.parametrize("rule", sorted(set(RULES) - {"timeout-too-tight"}))
def test_the_bad_example_trips_its_rule_and_the_good_one_does_not(tmp_path, rule):
    assert rule in rules_found(tmp_path, EXAMPLES[rule], " -")
    assert rule not in rules_found(tmp_path, EXAMPLES[rule], " +")


@pytest.mark.parametrize(
    ("example", "rules"),
    [
        ("wetel-good.json", ""),
        ("error-flow-good.yaml", ""),
        (
            "wetel-bad.json",
            "unsafe-retry no-failure-path raw-error-spoken failure-without-success missing-branch "
            "max-visits-too-low no-loop-exit tool-timeout side-effect-first",
        ),
        (
            "error-flow-bad.yaml",
            "raw-error-spoken error-flow-setup error-flow-exit error-flow-calls-out no-transfer",
        ),
    ],
)
def test_the_shipped_flows(example, rules):
    result = cli("audit", ROOT / "docs/examples" / example, "--json")

    assert {finding["rule"] for finding in result.json()["findings"]} == set(rules.split())
    assert result.code == (1 if rules else 0)


def test_the_pre_commit_hook_audits_the_repository(tmp_path, monkeypatch):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    (tmp_path / "agent.json").write_text(json.dumps({"general_tools": [{"type": "custom", "name": "book"}]}))
    monkeypatch.chdir(tmp_path)

    result = cli(*hook["entry"].split()[1:], *hook["args"])

    assert (result.code, hook["pass_filenames"]) == (1, False)
    assert re.search(hook["files"], "agent.json")
