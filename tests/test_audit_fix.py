"""`watchdog audit --fix`."""

import io
import json
import random
import shutil
from pathlib import Path

import pytest
import yaml

from tests.exports import SECRET, TRANSFER, flow, found, llm, n8n, step, tool
from tests.support import SHARED, cli, needs_shared
from watchdog.core.place import Edit, Place
from watchdog.exports.document import Document

SLOW = tool(timeout_ms=120_000)
GET = {"parameters": {"url": "https://example.com"}}


def fix(*paths):
    return cli("audit", *(paths or ["."]), "--fix", "--yes", "--json")


def timeouts(result):
    return {each["name"]: each["timeout_ms"] for agent in result.json()["agents"] for each in agent["tools"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_other_byte_is_kept(write, encoding):
    before = (
        '{\r\n\t"general_prompt" : "Büro \\/ \\u00e9",\r\n\t"n": 1.50,\r\n\t"general_tools": [ {\r\n'
        '\t\t"type":"custom", "name":"find_slots",\r\n\t\t"timeout_ms" :  120000 } ]}  '
    )
    file = Path(write(before.encode(encoding)))
    file.chmod(0o640)

    fix()

    after = before.replace("120000", "8000").replace(
        '\t\t"type"', '\t\t"speak_during_execution": true,\r\n\t\t"type"'
    )
    assert file.read_bytes() == after.encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o640
    assert [each.name for each in Path().iterdir()] == ["agent.json"]


def test_yaml_keeps_its_comments(write):
    before = (
        "# Büro\ntype: function\nfunction: {name: find_slots}\nserver:\n  url: https://example.com  # ours\n"
        'messages:\n  - type: request-start\n    content: ""  # quiet\n'
    )
    write(before.encode(), "tool.yml")

    result = fix()

    after = before.replace("  url", "  timeoutSeconds: 8\n  url").replace('""', '"One moment, please."')
    assert Path("tool.yml").read_text() == after
    assert (result.code, found(result.json())) == (0, [])


@pytest.mark.parametrize(("answer", "applied"), [("y\n", True), ("n\n", False), ("\n", False), ("", False)])
def test_it_shows_the_change_and_asks(write, monkeypatch, answer, applied):
    before = json.dumps(llm(SLOW | {"headers": {"key": SECRET}}, TRANSFER)).encode()
    write(before)
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))

    result = cli("audit", ".", "--fix")

    assert (
        'no measurement, so set from the caller\'s patience\n-"timeout_ms": 120000\n+"timeout_ms": 8000'
        in result.out
    )
    assert SECRET not in result.out + result.err
    assert (Path("agent.json").read_bytes() != before, result.code) == (applied, 0 if applied else 1)


@pytest.mark.parametrize(
    "risky",
    [
        {"name": "book_appointment"},
        {"name": "cancel_appointment"},
        {"name": "acme"},
        {"name": "check_calendar", "description": "For checking availability and booking appointments."},
        {"name": "check_slot", "description": "Looks at the day, and where it is free, book the visit."},
        {"name": "lookup_patient", "description": "Finds a patient, creating a record for a new one."},
        {"name": "get_refund", "description": "Issues a refund."},
        {"name": "find_driver", "description": "Dispatches the nearest driver."},
        {"name": "check_slot", "parameters": {"properties": {"confirm": {}}}},
        {"name": "get_user_data", "description": "Creates a record for the caller."},
    ],
)
def test_what_may_write_is_not_shortened_unmeasured(write, risky):
    write(llm(SLOW | risky))

    result = fix()

    assert timeouts(result) == {risky["name"]: 120_000}
    [left] = result.json()["fix"]["left_alone"]
    assert "no measurement" in left["why"]


@pytest.mark.parametrize(
    "workflow",
    [
        n8n(("Create event", "googleCalendar", {}), replies="lastNode"),
        n8n(("Wait", "wait", {"parameters": {"amount": 10}}), replies="lastNode"),
        b'{"nodes": [',
    ],
    ids=["writes", "pauses", "is unreadable"],
)
def test_a_look_up_keeps_its_timeout_when_its_workflow(write, workflow):
    write(llm(SLOW | {"url": "https://example.com/webhook/hook"}, SLOW | {"name": "find_other"}))
    write(workflow, "workflow.json")
    assert timeouts(fix()).items() >= {"check_calendar": 120_000, "find_other": 8000}.items()


def test_a_get_request_that_is_named_for_a_write_is_one(write):
    write(
        n8n(
            *((name, "httpRequest", GET) for name in ("Send SMS", "Dispatch", "Get slots")),
            replies="lastNode",
        )
    )
    assert timeouts(fix()) == {"Send SMS": 300_000, "Dispatch": 300_000, "Get slots": 8000}


def test_retries_share_the_callers_patience_down_to_a_floor(write):
    write(llm(SLOW | {"name": "find_a", "max_retry": 1}, SLOW | {"name": "find_b", "max_retry": 5}))
    assert timeouts(fix()) == {"find_a": 4000, "find_b": 4000}


def test_a_timeout_that_a_write_shares_is_kept(write):
    tools = [{"type": "mcp", "mcp_id": "crm", "name": name} for name in ("find_slots", "book_slot")]
    write(llm(*tools, mcps=[{"id": "crm", "timeout_ms": 60_000}]))
    assert set(timeouts(fix()).values()) == {60_000}


def test_a_whole_mcp_server_is_never_only_a_look_up(write):
    write({"type": "mcp", "function": {"name": "lookup_tools"}, "server": {"url": "https://example.com"}})
    assert timeouts(fix()) == {"lookup_tools": 20_000}


def test_a_yaml_anchor_does_not_carry_the_change_to_a_write(write):
    before = (
        b"- {type: function, function: {name: find_slots}, server: &ours {url: u, timeoutSeconds: 60}}\n"
        b"- {type: function, function: {name: book_slot}, server: *ours}\n"
    )
    write(before, "tools.yml")

    result = fix()

    assert Path("tools.yml").read_bytes() == before
    assert {each["subject"] for each in result.json()["fix"]["left_alone"]} == {"find_slots", "book_slot"}


def test_a_step_gets_words_only_if_it_has_none(write):
    own = {"type": "static_text", "text": "Einen Moment."}
    silent = {"speak_during_execution": False}
    write(flow(step(**silent), step(id="b", instruction=own, **silent), tools=[tool(**silent)]))

    fix()

    first, second = json.loads(Path("agent.json").read_text())["nodes"]
    assert (first["speak_during_execution"], first["instruction"]["type"]) == (True, "prompt")
    assert (second["speak_during_execution"], second["instruction"]) == (True, own)


def test_a_waived_finding_is_not_fixed(write):
    write(llm(SLOW))
    write(b"waive: [{rule: tool-timeout, reason: It plays music.}]", "watchdog-audit.yaml")
    assert timeouts(fix()) == {"check_calendar": 120_000}


def test_a_file_saved_while_it_asks_is_not_overwritten(write, monkeypatch):
    write(llm(SLOW))
    monkeypatch.setattr("watchdog.cli.audit.confirmed", lambda _: write(llm(SLOW, general_prompt="Newer.")))

    result = cli("audit", ".", "--fix")

    assert (result.code, "has changed" in result.err) == (2, True)
    assert "Newer." in Path("agent.json").read_text()


def test_a_link_stays_a_link(write):
    Path("link.json").symlink_to(write(llm(SLOW), "real.txt"))
    fix("link.json")
    assert Path("link.json").is_symlink() and "8000" in Path("real.txt").read_text()


def test_any_value_can_be_set_in_any_layout():
    chance = random.Random(5)

    def value(depth):
        if not depth or chance.random() < 0.2:
            return chance.choice([None, 7, True, "é🦷", "a: b", {}])
        return {key: value(depth - 1) for key in chance.sample(["a", "b/c", "d~", "é"], chance.randint(1, 3))}

    for _ in range(300):
        root, place = {"a": value(3), "z": 1}, Place("", "/a")
        node = root["a"]
        while (node is None or isinstance(node, dict)) and chance.random() < 0.7:
            key = chance.choice(["a", "b/c", "new"])
            place, node = place.child(key), (node or {}).get(key)
        if isinstance(node, dict) and node:
            continue
        layouts = {
            "a.json": json.dumps(root, indent=chance.choice([None, 1, "\t"]), ensure_ascii=False),
            "a.yml": yaml.safe_dump(
                root, allow_unicode=True, default_flow_style=chance.choice([None, False])
            ),
        }
        for name, text in layouts.items():
            edited = Document(name, text.encode()).edited([Edit(place, 8)])
            assert edited and Document(name, edited).value_at(place.pointer) == 8, (text, place)


@needs_shared
def test_on_public_exports_it_spares_every_write_and_settles_in_one_run(tmp_path):
    folder = shutil.copytree(SHARED / "samples/exports", tmp_path / "exports", copy_function=shutil.copyfile)
    facts = json.loads((SHARED / "samples/exports-facts-retell-vapi.json").read_text())["files"]
    writes = {
        (str(folder / file), each["name"])
        for file, fact in facts.items()
        for each in fact["tools"]
        if each["model_labelled"]["effect"] == "write"
    }

    first, second = fix(folder).json(), fix(folder).json()

    shortened = {
        (each["file"], each["subject"]) for each in first["fix"]["changes"] if "timeout" in each["pointer"]
    }
    assert len(shortened) > 30 and not shortened & writes
    assert (second["fix"]["changes"], second["unreadable"]) == ([], [])
