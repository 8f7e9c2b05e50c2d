"""`watchdog audit` on files as people save them, and what it prints."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.exports import SECRET, TRANSFER, dashboard, found, llm, n8n, tool
from tests.junk import BOMB
from tests.support import ROOT, SHARED, cli, needs_shared
from watchdog.exports.document import Document

SLOW = tool(timeout_ms=None)


def test_the_text_report_folds_like_findings(write):
    result = cli(
        "audit",
        write(
            dashboard(tool("find", timeout_ms=60000), tool("book", timeout_ms=60000))
            | {"webhook_url": "https://example.org"}
        ),
    )

    assert result.code == 1
    assert result.out == (ROOT / "docs/audit.md").read_text().split("```text\n")[1].split("```")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_finding_gives_the_line_to_change(audit, encoding):
    lines = json.dumps(dashboard(tool("büro", timeout_ms=9000)), indent="\t", ensure_ascii=False).splitlines()

    finding = audit("\r\n".join(lines).encode(encoding))["findings"][0]

    assert finding["subject"] == "büro"
    assert '"timeout_ms": 9000' in lines[finding["lineno"] - 1]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it is empty"),
        (b'{"a": [1,', "it ends too early"),
        (b'{"a": 1,\n}', "no comma before a closing bracket"),
        (b"// ours\n{}", "no comments"),
        (b"```json\n{}\n```", "Markdown fence"),
        (b'{\n"general_prompt": "cut off', "not valid JSON at line 2"),
        ('{"general_prompt": "büro"}'.encode("cp1252"), "Save it as UTF-8"),
        (b"[" * 70 + b"]" * 70, "more than 64 levels"),
        (b"[" * 100_000, "more than 64 levels"),
        (b"1" * 5000, "thousands of digits"),
        (b'{"general_prompt":' + b" " * 10_000_000, "larger than 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_and_hides_nothing(write, content, reason):
    write(content, "a.json")
    write(dashboard(SLOW, TRANSFER), "b.json")

    result = cli("audit", ".", "--json")

    [unreadable] = result.json()["unreadable"]
    assert (result.code, unreadable["file"]) == (2, "a.json")
    assert reason in unreadable["reason"]
    assert found(result.json()) == [("tool-timeout", "error", "check_calendar")]


def test_other_files_are_skipped_in_a_folder_and_named_when_given(write):
    write(dashboard(TRANSFER))
    write({"name": "site"}, "package.json")
    write(b"// not JSON", ".vscode/settings.json")
    write(b"# Notes", "README.md")

    assert cli("audit", ".").code == 0
    result = cli("audit", ".", "package.json", "missing.json")
    assert result.code == 2
    assert "Could not read package.json: It is not an export" in result.out
    assert "Could not read missing.json: No such file" in result.out


def test_nothing_to_audit_is_not_a_pass(write):
    result = cli("audit", ".", "--json")
    assert (result.code, result.json()["agents"]) == (2, [])
    assert "nothing to audit" in result.err


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_reports_show_no_secret_and_no_control_character(write, options):
    leaky = tool(
        "a\x1b[2J\u202e\ud800", timeout_ms=None, url=f"https://x.example/{SECRET}", headers={"k": SECRET}
    )
    export = llm(leaky, {"type": "book_appointment_cal", "cal_api_key": SECRET}, general_prompt=SECRET)
    write({"\x1b]0;": {**export, "agent_name": "b\x9b\x07"}}, "c\x1b\n.json")
    write(n8n((f"POST https://x.example/hook?key={SECRET}", "httpRequest", {}), replies="lastNode"), "e.json")
    write(
        {"firstMessage": "Hi", "model": {"provider": "openai", "toolIds": [f"x.example/{SECRET}"]}}, "f.json"
    )
    write(f'{{"key": {SECRET}}}'.encode(), "d\x1b.json")

    result = cli("audit", ".", *options)

    assert "tool-timeout" in result.out
    assert SECRET not in result.out + result.err
    assert result.out.replace("\n", "").isprintable()


def test_an_audit_loads_nothing_slow(write):
    program = "from watchdog.cli.main import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", program, "audit", write(dashboard(TRANSFER))]

    run = subprocess.run(command, capture_output=True, text=True, check=True)

    loaded = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "watchdog.audit.report" in loaded
    assert not loaded & {"watchdog.store", "watchdog.config", "sqlmodel", "httpx", "yaml", "jsonschema"}


MARKDOWN = """---
name: Clinic
model: {provider: openai}
firstMessage: Hello.
---
# Role

Be brief.
If the caller asks for a person, transfer them to a human receptionist.
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", MARKDOWN),
        (
            "a.yml",
            "# büro 🦷\ngeneral_prompt: |\n  Hi.\n\n  Transfer the caller to a human receptionist.\n",
        ),
    ],
)
def test_a_finding_in_a_prompt_gives_the_line_of_its_sentence(write, name, text, line_end):
    write(text.replace("\n", line_end).encode("utf-8-sig"), name)

    [finding] = [
        each for each in cli("audit", name, "--json").json()["findings"] if each["rule"] == "phantom-transfer"
    ]

    assert "human receptionist" in text.splitlines()[finding["lineno"] - 1]
    assert "See line" not in finding["message"]


def test_in_json_the_message_gives_the_line_of_the_prompt(audit):
    report = audit(llm(general_prompt="Be brief.\n\nIf asked, transfer the caller to a human receptionist."))
    assert report["findings"][0]["message"].endswith("See line 3 of the prompt.")


def test_yaml_keeps_a_phone_number_as_it_is_written(write):
    write(b"type: transferCall\ndestinations:\n- {type: number, number: +12025550102}\n", "a.yaml")
    assert cli("audit", ".", "--json").json()["agents"][0]["transfers"][0]["destinations"] == ["+12025550102"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.yml", f'transcriber:\n  key: "{SECRET}\nvoice: [', "not valid YAML at line"),
        ("a.yml", f"transcriber:\n  key: *{SECRET}", "not valid YAML at line 2"),
        ("a.yml", "transcriber: " + "[" * 100_000, "nest"),
        ("a.yml", "transcriber: " + "[" * 70 + "]" * 70, "more than 64 levels"),
        ("a.yml", "transcriber:\n\tprovider: openai", "line 2: indent with spaces"),
        ("a.yml", BOMB, "aliases stand for more"),
        ("a.yml", "transcriber: &a [*a]", "JSON has no form for"),
        ("a.yml", "transcriber: !!python/object/apply:os.getcwd []", "not valid YAML at line 1"),
        ("a.yml", "transcriber: !!timestamp soon", "JSON has no form for"),
        ("a.md", "---\ntranscriber:\n  provider: openai\nYou are", "no closing ---"),
    ],
    ids=range(10),
)
def test_broken_yaml_is_named_without_being_quoted(write, name, content, reason):
    write(content.encode(), name)

    result = cli("audit", ".", "--json")

    [unreadable] = result.json()["unreadable"]
    assert reason in unreadable["reason"]
    assert SECRET not in result.out + result.err


def test_the_rest_of_a_repository_does_not_fail_the_audit(write):
    write(dashboard(TRANSFER))
    write(b'{ // a comment\n"compilerOptions": {},}', "tsconfig.json")
    write(b"{{- if .Values.on }}\nkind: Service\n{{- end }}", "chart/service.yaml")
    write(b"Value: !Ref Bucket", "stack.yml")
    write("# Café\n\nmodel: ours".encode("cp1252"), "notes.md")
    write(b"---\ntitle: [Post\n---\nText", "blog/post.md")
    write(b"model: !ENV MODEL", "settings.yml")
    write(b"---\nname: reviewer\ndescription: Use when: always\nmodel: large\n---\n", "agents/reviewer.md")
    write(b"[" + b"1," * 5_000_000 + b"1]", "data.json")
    write(
        {
            "nodes": [{"id": "a", "type": "action"}],
            "edges": [{"source": "a", "target": "a", "label": "success"}],
        },
        "build.json",
    )
    write(b"{", "venv/lib/site-packages/data.json")

    assert cli("audit", ".").code == 0


@needs_shared
def test_every_public_export_is_read_and_every_pointer_leads_to_a_value():
    report = cli("audit", SHARED / "samples/exports", "--json").json()

    assert (report["unreadable"], report["skipped"]) == ([], [])
    assert all(
        Path(agent["file"]).is_relative_to(SHARED / "samples/exports" / agent["platform"])
        for agent in report["agents"]
    )
    documents = {file: Document.read(Path(file)) for file in {each["file"] for each in report["findings"]}}
    assert [
        each for each in report["findings"] if documents[each["file"]].value_at(each["pointer"]) is None
    ] == []


@needs_shared
def test_call_records_and_api_descriptions_are_not_exports():
    assert cli("audit", SHARED / "samples/calls", SHARED / "vendors", "--json").json()["agents"] == []
