"""The config, as people write it."""

import json
import re
from datetime import timedelta

import pytest
import yaml

from tests.junk import BOMB, damaged, mutants
from tests.support import ROOT, SHARED, cli, needs_shared
from watchdog.config.load import load_settings
from watchdog.core.errors import UserError

LINE = "lines:\n  clinic:\n    timezone: America/New_York\n    country: US\n    public_number: +12025550100\n"
EXAMPLE = ROOT / "config/watchdog.example.yaml"


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "watchdog.yaml").write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def with_variables(monkeypatch):
    def fill(path):
        for name in re.findall(r"\$\{(\w+)\}", path.read_text()):
            monkeypatch.setenv(name, "json://127.0.0.1:1/x" if "APPRISE" in name else "AC0123456789")
        return path

    return fill


def test_the_example_loads(with_variables):
    line = load_settings(with_variables(EXAMPLE)).lines["clinic"]

    assert (line.public_number, line.agent_number, line.probe.per_day) == ("+12025550100", "+12025550101", 4)


@needs_shared
def test_every_key_of_the_reference_config_is_read(with_variables):
    settings = load_settings(with_variables(SHARED / "examples/watchdog.yaml"))

    assert settings.on_call["default"][1].after == timedelta(minutes=10)
    assert settings.lines["clinic"].fallback.ring == ("+12025550102",)


@pytest.mark.parametrize(
    ("country", "typed", "number"),
    [
        *(("US", typed, "+12025550100") for typed in ("+12025550100", "'+1 202-555-0100'", "(202) 555-0100")),
        *(("us", typed, "+12025550100") for typed in ("2025550100", "12025550100", "202.555.0100")),
        ("GB", "020 7946 0123", "+442079460123"),
        ("GB", "+44 (0)20 7946 0123", "+442079460123"),
        ("DE", "0049 30 1234567", "+49301234567"),
        ("DE", "0301234567", "+49301234567"),  # which YAML would read as octal
        ("NO", "22 12 34 56", "+4722123456"),  # and this country as false
    ],
)
def test_numbers_may_be_typed_as_people_type_them(write, country, typed, number):
    config = write(LINE.replace("US", country).replace("+12025550100", typed))

    assert load_settings(config).lines["clinic"].public_number == number


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(write, encoding):
    config = write((LINE + "    name: Zahnärzte\n    agent:\n").replace("\n", "\r\n"), encoding)

    assert load_settings(config).lines["clinic"].name == "Zahnärzte"


def test_every_mistake_is_reported_at_once_with_its_line_and_a_fix(write):
    config = write(
        """\
lisen: 8080
accounts:
  retell:
    provider: retel
    api_key: hunter2-secret
  twilio:
    provider: twilio
    account_sid: ${NOT_SET_ANYWHERE}
people:
  engineer:
    notify: [slak://hunter2-secret]
on_call:
  default:
    - notify: [enginer]
      after: 10
lines:
  clinic:
    timezone: America/New_Yrok
    country: UK
    country: GB
    public_number: +1 555-0100
    hours: weekdays 9 to 5
    forwarding: always
    telephony: twillio
    probe: {qestion: Hello?, per_day: lots}
  annex:
    timezone: EST
    country: US
"""
    )
    result = cli("status", "--config", config, "--json")

    assert (result.code, result.out) == (2, "")
    assert "hunter2" not in result.err
    found = re.findall(rf"{re.escape(str(config))}:(\d+): (.+)\n  fix: (.+)", result.err)
    expected = [
        (1, "lisen is not a key", "listen?"),
        (4, "provider cannot take", "retell"),
        (6, "no auth_token", "TWILIO_AUTH_TOKEN"),
        (8, "NOT_SET_ANYWHERE is not set", ".env"),
        (11, "Apprise cannot send", "slack://"),
        (14, "'enginer'", "engineer?"),
        (15, "not a length of time", "10m"),
        (18, "not the name of a time zone", "America/New_York?"),
        (19, "not a country code", "GB?"),
        (20, "already set on line 19", "Keep one"),
        (21, "not a whole phone number", "+1 202"),
        (22, "opening hours", "Mo-Fr 08:00-17:00"),
        (23, "forwarding cannot take", "all-calls"),
        (24, "'twillio'", "twilio?"),
        (25, "per_day", "number"),
        (25, "qestion is not a key", "question?"),
        (26, "annex has no public_number", "+12025550100"),
        (27, "not the name of a time zone", "America/"),
    ]
    assert len(found) == len(expected)
    for (lineno, cause, fix), (line, in_cause, in_fix) in zip(found, expected, strict=True):
        assert (int(lineno), in_cause in cause, in_fix in fix) == (line, True, True), (cause, fix)


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        ("", "no line to watch"),
        ("- a\n- b\n", "not a list of keys"),
        (LINE + "\tname: hunter2\n", ":6: This is not valid YAML"),
        ('api_token: "hunter2\n' + LINE, ":1: This is not valid YAML"),
        (LINE + "database: mysql://user:hunter2@127.0.0.1/x\n", ":6: The data is kept in an SQLite file or"),
        (LINE + "heartbeat: ping.example.com/hunter2\n", ":6: This is not a web address"),
        (LINE + "    hours: ${MISPLACED}\n", ":6: '${MISPLACED}' cannot be read"),
        (LINE + "x: " + "[" * 50, "nested more than 20"),
        (LINE + f"x: &x {'[' * 15}{']' * 15}\ny: {'[' * 15}*x{']' * 15}", ":7: It is nested more than 20"),
        (BOMB + LINE.replace("US", "*a12"), "aliases stand for more than 10 MB"),
        (LINE + "    hours: " + "Mo," * 2000 + "Tu", "over the limit of 5,000 characters"),
        (LINE + '    agent: {exports: "a\\0b"}', ":6: This value holds a NUL"),
        (LINE + "    probe: {every: 10ms}", "Use 60 s to 366 days"),
        (LINE + "\tname: x\n", "Replace the tab"),
        (LINE.replace("country: ", "country:\xa0"), ":4: This is not valid YAML"),
        (f"```yaml\n{LINE}```\n", "Remove the Markdown fence"),
        (LINE + "    forwarding: none\n    agent_number: 202 555 0101\n", ":6: forwarding is none"),
        (
            LINE + LINE.removeprefix("lines:\n").replace("clinic", "annex"),
            ":9: annex has the same public_number",
        ),
        (LINE + "people: {a: {notify: 'json://127.0.0.1'}, b: {notify: 'json://127.0.0.1'}}", "whom to page"),
        (LINE + "on_call: {default: [{after: 5m}]}", "reaches nobody"),
        (LINE.replace("US", "USA").replace("+1", ""), "has 1 mistake"),
        (LINE + "accounts: {retell: {provider: retell, api_key: $KEY}}", ":6: A variable needs braces"),
        (
            LINE
            + "accounts: {t: {provider: twilio, account_sid: AC1, auth_token: x, probe_from: 2025550100}}",
            "taken for probes",
        ),
        (LINE + "defaults:\n  caller_patience: -8s\n", ":7: '-8s' is not a length"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_broken_config_names_its_cause_and_no_secret(write, monkeypatch, text, saying):
    monkeypatch.setenv("MISPLACED", "hunter2-secret")
    result = cli("run", "--once", "--config", write(text))

    assert (result.code, saying in result.err, "hunter2" in result.err) == (2, True, False), result.err


def test_defaults_and_anchors_fill_in_what_a_line_leaves_out(write):
    config = write(
        """
defaults: {timezone: europe/berlin, country: de, probe: {expect: "acht, neun", every: 1h}}
lines:
  one: &one {public_number: 030 1234567, caller_patience: 5s}
  two: {<<: *one, public_number: 030 7654321, probe: {per_day: 8}}
"""
    )
    one, two = load_settings(config).lines.values()

    assert (str(one.timezone), one.probe.daily_budget, one.name) == ("Europe/Berlin", 24, "one")
    assert (two.agent_number, two.probe.expect, two.probe.daily_budget) == (
        "+49307654321",
        ("acht", "neun"),
        8,
    )
    assert two.caller_patience == timedelta(seconds=5)


def test_the_config_is_found_by_variable_and_its_paths_start_beside_it(write, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("FILE=kept.db\nNUMBER=wrong\n")
    monkeypatch.setenv("NUMBER", "+12025550100")
    config = write(LINE.replace("+12025550100", "${NUMBER}") + "database: sqlite:///data/${FILE}\n")
    monkeypatch.setenv("WATCHDOG_CONFIG", str(config))

    assert cli("incidents", "--json").json() == []
    assert "other.yaml" in cli("--config", tmp_path / "other.yaml", "incidents").err
    assert (tmp_path / "data/kept.db").stat().st_mode & 0o777 == 0o600


def test_a_missing_config_says_where_it_is_looked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("status")

    assert (result.code, "watchdog.yaml" in result.err, "WATCHDOG_CONFIG" in result.err) == (2, True, True)


def test_a_mangled_config_gives_settings_or_a_clear_error(write, with_variables):
    example, outcomes = with_variables(EXAMPLE).read_bytes(), set()
    as_json = (json.dumps(each).encode() for each in mutants([yaml.load(example, yaml.BaseLoader)], 300))
    for content in [*as_json, *damaged([example], 300)]:
        (path := write("")).write_bytes(content)
        try:
            outcomes.add(type(load_settings(path)).__name__)
        except UserError as error:
            outcomes.add(type(error).__name__)

    assert outcomes == {"Settings", "ConfigError"}
