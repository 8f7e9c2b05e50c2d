"""The audit in CI: waivers, a baseline, and SARIF."""

import gzip
import json
from pathlib import Path

import jsonschema
import pytest

from tests.exports import TRANSFER, api_agent, found, llm, tool
from tests.support import ROOT, cli

POLICY = "watchdog-audit.yaml"


def slow(name, **settings):
    return tool(name, timeout_ms=60_000) | settings


def test_a_waiver_sets_aside_only_what_it_names(write, monkeypatch):
    for folder in ("north", "south"):
        write(llm(slow("find_a"), slow("find_b"), TRANSFER), f"{folder}/agent.json")
    write(b"waive: [{rule: tool-timeout, subject: find_a, file: north/*, reason: It plays music.}]", POLICY)
    monkeypatch.chdir("south")

    report = cli("audit", "..", "--json").json()

    assert [(each["file"], each["subject"], each["reason"]) for each in report["waived"]] == [
        ("../north/agent.json", "find_a", "It plays music.")
    ]
    assert len(report["findings"]) == 3


def test_a_waived_error_does_not_fail_the_run_and_is_still_counted(write):
    write(llm(slow("find"), TRANSFER))
    write(b"waive:\n  - rule: tool-timeout\n    reason: It plays music.", POLICY)

    result = cli("audit", "agent.json")

    assert (result.code, "Not shown: 1 waived" in result.out) == (0, True)


def test_one_agents_waiver_does_not_cover_another_that_shares_its_tools(write):
    write(llm(slow("find"), TRANSFER, llm_id="a"), "llm.json")
    for folder in ("north", "south"):
        write(api_agent(folder, llm_id="a"), f"{folder}/agent.json")
    write(b"waive: [{rule: tool-timeout, reason: Outbound only.}]", f"north/{POLICY}")

    assert cli("audit", ".").code == 1


def test_an_idempotent_tool_may_be_retried(write, audit):
    write(b"idempotent: [book_visit]", POLICY)
    report = audit(llm(tool("book_visit", max_retry=1), tool("send_sms", max_retry=1)))
    assert found(report, "unsafe-retry") == [("unsafe-retry", "warning", "send_sms")]


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("waive:\n  - rule: tool-timeout", "needs a reason"),
        ("waive:\n  - rule: tool-timout\n    reason: x", "Did you mean tool-timeout?"),
        ("waive:\n  - rule: tool-timeout\n    reason: x\n    subjet: a", "line 4"),
        ("waive: [tool-timeout]", "should have the keys rule, reason"),
        ("waivers: []", "Did you mean waive?"),
        ("idempotent: book", "should be a list"),
        ("waive: [", "not valid YAML"),
    ],
)
def test_a_mistake_in_the_policy_is_named(write, policy, words):
    write(policy.encode(), POLICY)
    result = cli("audit", write(llm()))
    assert (result.code, words in result.out, "no-transfer" in result.out) == (2, True, True)


def test_a_baseline_fails_only_what_is_new_or_worse(write, monkeypatch):
    old = [slow("find_a"), slow("find_b", timeout_ms=9000)]
    write(llm(*old, TRANSFER), "exports/agent.json")
    assert cli("audit", "exports", "--save-baseline", "baseline.json").code == 0
    monkeypatch.chdir("exports")

    def new(*tools):
        write(llm(TRANSFER, *tools), "exports/agent.json")
        result = cli("audit", ".", "--baseline", "../baseline.json", "--json")
        assert result.code == bool(result.json()["findings"])
        return [subject for _, _, subject in found(result.json())]

    assert new(*reversed(old)) == []
    assert new(slow("find_a", timeout_ms=9000)) == []
    assert new(*old, slow("find_c")) == ["find_c"]
    assert new(*old, slow("find_a")) == ["find_a"]
    assert new(slow("find_b")) == ["find_b"]


@pytest.mark.parametrize("option", ["--baseline", "--save-baseline"])
def test_an_export_is_neither_read_nor_overwritten_as_a_baseline(write, option):
    before = Path(write(llm())).read_bytes()

    result = cli("audit", option, "agent.json", write(llm(), "other.json"))

    assert (result.code, "is not a baseline" in result.err) == (2, True)
    assert Path("agent.json").read_bytes() == before


def test_sarif_is_valid_and_says_what_the_json_says(write):
    write(llm(slow("[click](https://example.com) {0}")), "my exports/büro #1.json")
    write(b"{", "broken.json")
    paths = (Path.cwd(), ROOT / "docs/examples")
    schema = json.loads(gzip.decompress((ROOT / "tests/data/sarif-2.1.0.json.gz").read_bytes()))

    result = cli("audit", *paths, "--sarif")

    jsonschema.Draft4Validator(schema, format_checker=jsonschema.FormatChecker()).validate(result.json())
    [run] = result.json()["runs"]
    places = [each["locations"][0]["physicalLocation"] for each in run["results"]]
    assert [
        (each["ruleId"], each["level"], place["region"]["startLine"], each["properties"]["pointer"])
        for each, place in zip(run["results"], places, strict=True)
    ] == [
        (each["rule"], each["level"], each["lineno"], each["pointer"])
        for each in cli("audit", *paths, "--json").json()["findings"]
    ]
    assert places[0]["artifactLocation"]["uri"] == "my%20exports/b%C3%BCro%20%231.json"
    assert run["results"][0]["message"]["text"].startswith(r"\[click\](https://example.com) {{0}}")
    assert (result.code, run["invocations"][0]["executionSuccessful"]) == (2, False)


def test_a_config_whose_secrets_are_missing_does_not_stop_ci(write):
    write(b"accounts: {retell: {provider: retell, api_key: '${NOT_SET_ANYWHERE}'}}", "watchdog.yaml")
    write(llm(tool(), TRANSFER))

    found_by_itself, asked_for = (
        cli("audit", "."),
        cli("audit", ".", "--config", Path("watchdog.yaml").resolve()),
    )

    assert (found_by_itself.code, "watchdog.yaml is not used" in found_by_itself.err) == (0, True)
    assert (asked_for.code, "NOT_SET_ANYWHERE" in asked_for.err) == (2, True)
