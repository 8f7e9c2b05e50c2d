import os
import re
import signal
import subprocess
import sys
from datetime import timedelta

import httpx

from tests.support import cli
from watchdog.core.observation import Cause
from watchdog.demo.story import Fault


def test_the_demo_catches_every_fault():
    result = cli("demo")

    assert (result.code, result.out.count("Caught after"), result.out.count("RECOVERED")) == (0, 6, 6)
    assert all(
        words in result.out for words in ("callback-loop", "leave a voicemail", "as it was", "sends 3 parked")
    )
    assert "pretend" in result.out.splitlines()[0]
    assert "--keep" in result.out.splitlines()[-1]


def test_the_demo_fails_when_a_fault_goes_unnoticed(monkeypatch):
    harmless = Fault("rewritten-caller-id", "Nothing breaks", Cause.MUTE_AGENT)
    monkeypatch.setattr("watchdog.demo.story.FAULTS", [harmless])
    monkeypatch.setattr("watchdog.demo.story.HISTORY_DAYS", 1)
    monkeypatch.setattr("watchdog.demo.stage.LONGEST_WAIT", timedelta(minutes=5))
    monkeypatch.setattr("watchdog.demo.story._Story.silent_morning", lambda _: True)
    monkeypatch.setattr("watchdog.demo.story.LATER_SCENES", [])
    result = cli("demo")

    assert (result.code, "MISSED" in result.out) == (1, True)


def test_the_kept_demo_is_lived_in_can_be_broken_and_leaves_nothing_behind(tmp_path):
    """One test, because staging the month is most of its cost."""
    command = [sys.executable, "-c", "from watchdog.cli.main import main; main()", "demo", "--keep"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    demo = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, text=True, **streams)
    browser = httpx.Client(trust_env=False, follow_redirects=True, timeout=60)

    def printed_until(words):
        text = ""
        while words not in text:
            more = demo.stdout.readline()
            assert more, text
            text += more
        return text

    def text_of(url):
        return " ".join(re.sub("<.*?>", " ", browser.get(url).raise_for_status().text).split())

    try:
        operator, desk, runbook, controls = re.findall(r"http://127\.0\.0\.1\S+", printed_until("Ctrl-C"))
        states = dict(re.findall(r'"state-(\w+)".*?<b>(\w+)', browser.get(controls).text, re.DOTALL))
        assert states == {
            "dental": "ok",
            "plumbing": "down",
            "vets": "degraded",
            "law": "ok",
            "salon": "bypassed",
        }
        assert all(words in text_of(f"{operator}/line/dental") for words in ("book_appointment", "11 Feb"))
        assert browser.get(f"{operator}/incident/1/audio").content.startswith(b"RIFF")
        assert "Hair Salon" in text_of(desk) and "Plumbing" not in text_of(desk)
        assert "<audio" in browser.get(f"{desk}/backlog").text
        assert "Under Call forwarding, choose Off" in text_of(runbook)
        assert re.search(r"February 2027.* 99\.\d+%", text_of(f"{controls}report/dental"))

        assert browser.post(f"{controls}break/law", data={"fault": "sip-503"}).status_code == 400
        assert (
            browser.post(httpx.URL(controls).join("/break/law"), data={"fault": "unpaid"}).status_code == 404
        )
        browser.post(f"{controls}break/law", data={"fault": "unpaid"})
        for move in ("ring/law", "mend/plumbing", "skip"):
            browser.post(controls + move)
        assert "DOWN: Example Law Office" in printed_until("You skipped")
        assert "DOWN: Example Law Office" in text_of(controls)

        assert "had changed" not in text_of(f"{operator}/incident/4")

        assert list(tmp_path.iterdir())
        demo.send_signal(signal.SIGTERM)
        assert "Traceback" not in demo.communicate()[0]
        assert (demo.returncode, list(tmp_path.iterdir())) == (0, [])
    finally:
        demo.kill()
