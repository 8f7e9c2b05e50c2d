"""`watchdog init` against the sandbox: with options, at a terminal, and on untidy accounts."""

import io
import os
import pty
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest
import yaml

from tests import twilio_spec
from tests.support import ROOT, cli
from watchdog.config.load import load_settings
from watchdog.core.clock import SteppedClock
from watchdog.onboarding import places
from watchdog.sandbox import Sandbox

PUBLIC, AGENT, STAFF, SPARE = "+12025550100", "+12025550101", "+12025550102", "+12025550198"
TOLL_FREE, CHICAGO = "+18005550101", "+13125550101"
PLATFORMS = ["retell", "vapi", "elevenlabs"]
CTRL_C = object()


class Terminal(io.StringIO):
    def __init__(self, answers):
        self.answers = list(answers)

    def isatty(self):
        return True

    def readline(self):
        assert self.answers, "It asked one question too many."
        if (answer := self.answers.pop(0)) is CTRL_C:
            raise KeyboardInterrupt
        return f"{answer}\n"


class Desk:
    """An empty folder, and every vendor's address pointing at the sandbox."""

    def __init__(self, net, folder, monkeypatch):
        self.net, self.patch = net, monkeypatch
        self.config, self.dotenv = folder / "watchdog.yaml", folder / ".env"
        monkeypatch.chdir(folder)
        self.keys = {"TWILIO_ACCOUNT_SID": net.account_sid, "TWILIO_AUTH_TOKEN": net.auth_token}
        self.keys |= {f"{name.upper()}_API_KEY": net.api_key for name in PLATFORMS}
        self.set(**self.keys, ENGINEER_APPRISE_URL=net.inbox_url("engineer"))
        self.set(**{f"{name.upper()}_BASE_URL": net.url for name in ("twilio", *PLATFORMS)})

    def set(self, **variables):
        for name, value in variables.items():
            self.patch.delenv(name) if value is None else self.patch.setenv(name, value)

    def line(self, number=AGENT, platform="retell", name="Example Dental", **more):
        self.net.agent_names[agent_id := f"agent{number[1:]}"] = name
        return self.net.add_line(number, None, platform, agent_id, **more)

    def init(self, *options, answers=None):
        terminal = io.StringIO() if answers is None else Terminal(answers)
        self.patch.setattr(sys, "stdin", terminal)
        self.patch.setattr("watchdog.cli.dialogue.getpass", lambda *_: terminal.readline())
        result = cli("init", *options)
        assert not getattr(terminal, "answers", None), result.err
        return result

    def without_the_checklist(self):
        self.patch.setattr("watchdog.runbook.checklist.checklists", lambda *_: [])

    @property
    def settings(self):
        return load_settings(self.config)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with Sandbox(SteppedClock(datetime.now(UTC))) as net:
        net.add_number(SPARE, voice_url="https://demo.twilio.com/welcome/voice/")
        yield (desk := Desk(net, tmp_path, monkeypatch))
    assert {each.path for each in net.requests if each.method != "GET"} <= {"/v2/list-agents"}
    twilio_spec.check_all(net.requests)
    written = desk.config.read_text() if desk.config.exists() else ""
    assert not any(secret in written for secret in (*desk.keys.values(), net.url[7:]))


@pytest.mark.parametrize("platform", PLATFORMS)
def test_keys_alone_give_a_config_that_loads_and_a_checklist(desk, platform):
    line = desk.line(platform=platform)

    result = desk.init("--json")

    written, report = desk.settings.lines["example-dental"], result.json()
    assert (result.code, result.err) == (0, "")
    assert (written.agent_number, written.telephony) == (AGENT, "twilio")
    assert (written.agent.account, written.agent.id) == (platform, line.agent_id)
    assert (str(written.timezone), written.country) == ("America/New_York", "US")
    assert (desk.settings.probers, desk.settings.pages_nobody) == ({"twilio": SPARE}, False)
    assert report["monthly_dollars"] == 6.33
    assert report["check"] == cli("check", "--json").json()
    assert "watchdog probe example-dental" in [step["command"] for step in report["next"]]
    assert not desk.dotenv.exists()


def test_options_answer_every_question(desk):
    desk.line()
    desk.line(CHICAGO)

    result = desk.init(
        *("--number", "(202) 555-0101", "--name", "Café: No. 1", "--public-number", "202 555 0100"),
        *("--forwarding", "after-hours", "--hours", "Mo-Fr 08:00-17:00; PH off", "--staff", STAFF),
        *("--forwarding-off", "*73", "--forwarding-off", "#21#", "--forwarding-on", "no"),
        *("--timezone", "America/Toronto", "--probe-from", desk.net.probe_from, "--probes-per-day", 1),
        *("--on-call", "Night shift", "--on-call-phone", "202 555 0150", "--config", "my lines.yaml"),
    )

    settings = load_settings(desk.config.with_name("my lines.yaml"))
    [line] = settings.lines.values()
    assert (line.id, line.name, line.country) == ("cafe-no-1", "Café: No. 1", "CA")
    assert (line.public_number, line.agent_number, line.forwarding) == (PUBLIC, AGENT, "after-hours")
    assert (line.forwarding_off, line.forwarding_on, line.fallback.ring) == (
        ("*73", "#21#"),
        ("no",),
        (STAFF,),
    )
    assert (line.hours, settings.probers) == ("Mo-Fr 08:00-17:00; PH off", {"twilio": desk.net.probe_from})
    assert [step.call for step in settings.steps_for(line)] == [(), ("engineer",)]
    assert not desk.config.with_name("watchdog.db").exists()
    for said in ("$2.95 a month", f"Not watched: {CHICAGO}", "watchdog run --config 'my lines.yaml'"):
        assert said in result.out


@pytest.mark.parametrize(
    ("options", "says"),
    [
        (("--public-number", PUBLIC), "--forwarding is needed"),
        (("--public-number", PUBLIC, "--forwarding", "none"), "not a way of forwarding"),
        (("--probe-from", AGENT), "is a number of Example Dental"),
        (("--probe-from", SPARE, "--staff", SPARE), "is a staff number"),
        (("--probe-from", STAFF), "cannot call from"),
        (("--staff", AGENT), "would come back to the agent"),
        (("--number", STAFF), "not among the numbers"),
        (("--agent", "nobody"), "does not name exactly one agent"),
        (("--timezone", "EST"), "--timezone: 'EST' is not"),
        (("--probes-per-day", "nan"), "not a number of probes"),
        (("--config", "absent/watchdog.yaml"), "not a folder that you can write to"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(desk, options, says):
    desk.line()

    result = desk.init(*options, "--json")

    assert (result.code, result.out, list(desk.config.parent.iterdir())) == (2, "", [])
    assert says in result.err


def test_a_bad_answer_is_asked_again_and_loses_no_other(desk):
    desk.line(TOLL_FREE)
    desk.set(ENGINEER_APPRISE_URL=None)
    desk.dotenv.write_bytes(before := b"\xef\xbb\xbfOTHER=1\r\nLAST=no-newline")
    url = desk.net.inbox_url("engineer") + "?+x=it's#${HOME}\\"
    answers = [
        "Dental",
        "",
        "America/Chicago",
        "",
        "555",
        "312 555 0100",
        "",
        "all calls",
        "x" * 400,
        "*73",
        "",
    ]
    answers += [
        "",
        "312 555 0100",
        "312 555 0102",
        TOLL_FREE,
        "",
        "-1",
        "",
        "",
        "",
        "secret://token",
        url,
        "?",
        "y",
    ]

    result = desk.init(answers=answers)

    line = desk.settings.lines["dental"]
    assert (result.code, result.err.count("  ! ")) == (0, 9)
    assert (str(line.timezone), line.public_number) == ("America/Chicago", "+13125550100")
    assert (line.forwarding_off, line.staff_numbers) == (("*73",), ("+13125550102",))
    assert "$6.33 a month" in result.err
    assert desk.dotenv.read_bytes().startswith(before + b"\n")
    assert desk.settings.people["engineer"].notify[0].get_secret_value() == url
    assert "secret://" not in result.out + result.err


def test_without_consent_an_existing_dotenv_is_left_alone(desk):
    desk.line()
    desk.set(ENGINEER_APPRISE_URL=None, **dict.fromkeys(desk.keys))
    desk.dotenv.write_text(before := "".join(f"export {name}='{key}'\n" for name, key in desk.keys.items()))

    result = desk.init(answers=[*[""] * 9, desk.net.inbox_url("engineer"), "no"])

    assert (desk.dotenv.read_text(), desk.settings.pages_nobody) == (before, True)
    assert "Nobody will be paged: set ENGINEER_APPRISE_URL" in result.out


def test_an_address_that_the_config_could_not_read_costs_no_other_answer(desk):
    desk.line()
    desk.set(ENGINEER_APPRISE_URL="")

    result = desk.init(answers=["Dental", *[""] * 8, desk.net.inbox_url("engineer"), ""])

    assert ("is exported empty" in result.err, list(desk.settings.lines)) == (True, ["dental"])


def test_ctrl_c_leaves_nothing_behind(desk):
    desk.line()

    result = desk.init(answers=["Dental", CTRL_C])

    assert (result.code, list(desk.config.parent.iterdir())) == (130, [])
    assert "was not written" in result.err


@pytest.mark.parametrize(("config", "database"), [("watchdog.yaml", "watchdog-2.db"), ("a.db", "a-2.db")])
def test_the_database_is_a_new_file_too(desk, config, database):
    desk.line()
    (theirs := desk.config.with_name("watchdog.db")).touch()
    result = desk.init("--config", config)
    assert (theirs.read_bytes(), "was not finished" in result.out) == (b"", False)
    assert load_settings(desk.config.with_name(config)).database.name == database


def test_no_file_is_overwritten_even_one_that_appears_meanwhile(desk):
    desk.line()
    desk.config.symlink_to("elsewhere")
    assert "already exists" in desk.init().err
    assert (desk.net.requests, desk.config.exists()) == ([], False)

    desk.config.unlink()
    desk.net._vendors[0].respond = lambda _: desk.config.write_text("mine") and None
    assert (desk.init().code, desk.config.read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("broken", "says"),
    [
        ({"VAPI_API_KEY": "key_wrong"}, "Vapi rejected the credentials"),
        ({"VAPI_API_KEY": "key_wrong “"}, "VAPI_API_KEY cannot be used"),
        ({"VAPI_BASE_URL": "key_wrong"}, "VAPI_BASE_URL cannot be used"),
    ],
)
def test_a_bad_key_among_good_ones_costs_only_its_account(desk, broken, says):
    desk.line()
    desk.line(CHICAGO, "vapi")
    desk.set(**broken)
    desk.without_the_checklist()

    result = desk.init("--json")

    assert (result.code, list(desk.settings.accounts)) == (1, ["twilio", "retell", "elevenlabs"])
    assert says in result.json()["unread"]["vapi"]
    assert "key_wrong" not in result.out + result.err
    assert [(line.agent.account, line.telephony) for line in desk.settings.lines.values()] == [
        ("retell", "twilio"),
        (None, "twilio"),
    ]


def test_a_refused_key_is_named_when_it_is_why_no_agent_was_found(desk):
    desk.line()
    desk.set(RETELL_API_KEY="key_wrong")

    assert "Check RETELL_API_KEY" in desk.init().err


def test_any_subset_of_keys_will_do_but_not_none(desk):
    desk.line()
    desk.set(**dict.fromkeys(desk.keys))
    assert "No API key is set" in desk.init().err
    desk.set(TWILIO_ACCOUNT_SID=desk.net.account_sid)
    assert "TWILIO_AUTH_TOKEN is not set" in desk.init().err

    desk.set(TWILIO_ACCOUNT_SID=None, RETELL_API_KEY=desk.net.api_key)
    result = desk.init()

    assert (result.code, desk.settings.lines["example-dental"].telephony) == (0, None)
    assert "No test call will be placed" in result.out


def test_only_numbers_that_reach_an_agent_are_watched_unasked(desk):
    net = desk.net
    net.number(desk.line()).voice_url = "https://api.vapi.ai/twilio/inbound_call"  # it has moved away
    net.set_fault("unbound-number", desk.line("+12025550103"))
    net.add_number("+12025550104", voice_url="https://office.example.com/menu")
    net.add_number("+12025550105", trunk_sid=net.add_trunk("sip:x.sip.livekit.cloud;transport=tcp").sid)
    desk.line("+12025550106", trunk=True)
    net.add_number("12345")
    desk.without_the_checklist()

    report = desk.init("--json").json()

    watched = {line["agent_number"]: line["agent_account"] for line in report["lines"]}
    assert watched == {"+12025550105": None, "+12025550106": "retell"}
    assert list(report["left_out"]) == [AGENT, "+12025550103", "+12025550104"]
    assert report["probe_from"] == SPARE


def test_a_number_that_names_no_agent_is_paired_by_asking(desk):
    desk.net.set_fault("unbound-number", line := desk.line())
    desk.without_the_checklist()
    assert "--number is needed" in desk.init().err

    desk.init(answers=["2", "1", "1", "Dental", "", "", SPARE, "all-calls", "", "", "", ""])

    assert desk.settings.lines["dental"].agent.id == line.agent_id
    assert desk.settings.probers == {}  # the spare number turned out to be the public one


def test_hostile_and_duplicate_names_stay_text(desk):
    names = [
        "${TWILIO_AUTH_TOKEN}",
        "$${HOME}",
        'a"\n  b: [\u2028# c',
        "\x1b[2J*x",
        "no",
        "null",
        "1e3",
        "- a",
    ]
    names += [
        "a: b",
        "a #b",
        "歯科",
        "",
        "../..",
        "x" * 999,
        "\ud800",
        "Twin",
        "twin",
        "Twin 0116",
        "a:",
        "\\",
    ]
    for place, name in enumerate(names):
        desk.line(f"+120255501{place:02}", name=name)
    desk.line("+13125550116", name="Twin").agent_id = "id\n${TWILIO_AUTH_TOKEN}"
    desk.net.agent_names["id\n${TWILIO_AUTH_TOKEN}"] = "Twin"
    desk.without_the_checklist()

    result = desk.init()

    lines = desk.settings.lines
    shown = [line.name for line in lines.values()]
    assert len({name.casefold() for name in shown}) == len(names) + 1
    assert shown[:4] == ["$ {TWILIO_AUTH_TOKEN}", "$$ {HOME}", 'a" b: [ # c', "[2J*x"]
    assert set(names[4:11]) - {"1e3"} <= set(shown)
    assert desk.net.auth_token not in repr(lines) + result.out
    assert "\x1b" not in result.out
    by_any_reader = yaml.safe_load(desk.config.read_text())["lines"]
    assert {key: line["name"] for key, line in by_any_reader.items()} == dict(zip(lines, shown, strict=True))


def test_five_hundred_numbers_take_a_few_requests_and_a_few_questions(desk):
    for place in range(500):
        desk.line(
            f"+1312555{place:04}", PLATFORMS[(place >= 250) + (place >= 380)], f"Shop {place}", trunk=True
        )
    desk.line(TOLL_FREE)
    desk.without_the_checklist()
    assert "--default-timezone is needed" in desk.init().err
    desk.net.requests.clear()

    result = desk.init(answers=["", "", "America/Denver", "", "", "", ""])

    lines = desk.settings.lines
    assert {f"shop-{place}" for place in range(500)} < set(lines)
    assert [str(lines[key].timezone) for key in ("shop-0", "example-dental")] == [
        "America/Chicago",
        "America/Denver",
    ]
    assert len(desk.net.requests) < 20
    assert "$3,171.33 a month" in result.out
    assert result.out.count("\n") < 50


@pytest.mark.parametrize(
    ("number", "zone", "country"),
    [
        ("+14165550101", "America/Toronto", "CA"),
        ("+447400123456", "Europe/London", "GB"),
        ("+61291234567", "Australia/Sydney", "AU"),
        ("+61412345678", None, "AU"),
        ("+12085550101", None, "US"),
        ("+15555550100", None, "US"),
        ("+80012345678", None, None),
    ],
)
def test_a_zone_is_inferred_only_where_there_is_one(number, zone, country):
    assert (places.zone_of(number), places.country_of(number)) == (zone, country)


def test_at_a_real_terminal_the_address_is_hidden_and_kept_private(desk):
    desk.line()
    desk.set(ENGINEER_APPRISE_URL=None, PYTHONPATH=str(ROOT))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", "from watchdog.cli.main import main; main()", "init", "--json"]
    with (
        closing(os.fdopen(ours, "r+b", buffering=0)) as terminal,
        subprocess.Popen(
            command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, start_new_session=True
        ) as run,
    ):
        os.close(theirs)
        terminal.write(b"\n" * 9)
        screen = b""
        while b"Apprise URL?" not in screen:
            screen += terminal.read(4096)
        terminal.write(desk.net.inbox_url("engineer").encode() + b"\n")
        screen += terminal.read(4096)
        printed = run.communicate(timeout=120)[0]

    assert (run.returncode, printed[:1], b"inbox" in screen + printed) == (0, b"{", False)
    assert (desk.settings.pages_nobody, desk.dotenv.stat().st_mode & 0o777) == (False, 0o600)
