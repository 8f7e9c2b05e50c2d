"""What `watchdog backtest` shows: the week, callers lost against cost, and the HTML file."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from datetime import timedelta
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.support import SHARED, cli, needs_shared
from tests.test_backtest import PLACE, without
from tests.test_volume import ZONE, clinic, local
from watchdog.cli import progress
from watchdog.volume.losses import DAY, WEEK, Trial
from watchdog.volume.timer import Timer


@pytest.fixture
def backtest(tmp_path):
    def run(calls, *options, name="calls.csv", column="started_at"):
        (tmp_path / name).write_text("\n".join([column, *(call.isoformat() for call in calls)]))
        return cli("backtest", tmp_path / name, *PLACE, *options)

    return run


class View(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def flat(text):
    return " ".join(text.split())


def test_text_json_and_html_tell_the_same_story(backtest, tmp_path):
    calls = without(clinic("2026-03-02", 70, 20), "2026-04-28 00:00", "2026-04-30 00:00")
    report = backtest(calls, "--json", "--html", tmp_path / "out.html").json()
    text, view = backtest(calls).out, View(tmp_path / "out.html")

    none, *budgets = report["budgets"]
    assert [budget["probes_per_day"] for budget in budgets] == [2, 4, 8]
    assert (none["monthly_dollars"], none["timer_callers_lost"]) == (0, None)
    losses = [budget["callers_lost"] for budget in report["budgets"]]
    assert losses == sorted(losses, reverse=True)
    four = budgets[1]
    assert four["timer_callers_lost"] > 1.2 * four["callers_lost"]
    assert report["comparison"]["timer_monthly_dollars"] > four["monthly_dollars"] > 0

    assert report["calls_by_day"][:7] == [sum(call.day == 2 + n for call in calls[:200]) for n in range(7)]
    assert sum(report["calls_by_day"]) == len(calls)
    assert sum(sum(day[8:17]) for day in report["week"][:5]) == pytest.approx(100, rel=0.2)
    rows = {line[:3]: line[5:53] for line in text.splitlines() if line[3:5] == " |"}
    assert rows["Sun"].isspace() and rows["Tue"][:12].isspace() and " " not in rows["Tue"][16:34]

    for shown in (flat(text), flat(view.text)):
        assert f"at ${four['monthly_dollars']:.2f} a month" in shown
        assert float(shown.split("would lose ")[1].split()[0]) == pytest.approx(
            four["callers_lost"], rel=0.05
        )
        assert "would have paged" in shown and "Tue 2026-04-28" in shown
    assert view.tags["figure"] == 3


@pytest.mark.parametrize(
    ("days", "saying"),
    [
        (1, "too short to learn from"),
        (15, "Export at least"),
        (22, "figures are rough"),
        (38, "figures are rough"),
    ],
)
def test_a_short_log_gets_a_rough_answer_or_is_told_what_it_lacks(backtest, tmp_path, days, saying):
    calls = clinic("2026-04-06", days, 20)
    result = backtest(calls, "--html", tmp_path / "out.html")
    assert saying in flat(result.out) and saying in flat(View(tmp_path / "out.html").text)
    for budget in backtest(calls, "--json").json()["budgets"]:
        assert budget["monthly_dollars"] > 0
        assert (budget["callers_lost"] is not None) == ("rough" in saying)


def test_the_days_that_a_log_is_said_to_lack_are_enough(backtest):
    calls = clinic("2026-04-06", 28, 20)
    short = [call for call in calls if call.day <= 21 and call.month == 4]
    lacking = int(flat(backtest(short).out).split("Export at least ")[1].split()[0])
    enough = calls[: 1 + sum((call - short[-1]).days < lacking for call in calls)]
    assert lacking < 7 and backtest(enough, "--json").json()["comparison"]


def test_a_sharp_drop_is_listed_and_leaves_the_exit_code_alone(backtest, tmp_path):
    trickle = [local("2026-04-28 08:00") + timedelta(minutes=10 * n) for n in range(54)]
    calls = sorted(without(clinic("2026-04-06", 25, 200), "2026-04-28 00:00", "2026-04-29 00:00") + trickle)
    result = backtest(calls, "--html", tmp_path / "out.html")
    [drop] = backtest(calls, "--json").json()["drops"]
    assert result.code == 0
    assert drop["paged_at"].startswith("2026-04-28") and drop["paged_at"].endswith("-04:00")
    for shown in (result.out, View(tmp_path / "out.html").text):
        assert "1 sharp drop would have been reported" in shown
        assert f"Tue 2026-04-28 {drop['paged_at'][11:16]}" in shown


def test_a_closure_does_not_page(backtest):
    calls = without(clinic("2026-04-06", 28, 30), "2026-04-28 00:00", "2026-04-30 00:00")
    assert backtest(calls).code == 1
    assert backtest(calls, "--closed", "2026-04-28", "--closed", "2026-04-29 to 2026-04-29").code == 0


def test_stated_hours_place_the_probes_while_the_week_is_being_learned(backtest, tmp_path):
    def probes(*options):
        backtest(clinic("2026-04-06", 5, 2), "--deadlines", tmp_path / "out.csv", *options)
        rows = [row for row in (tmp_path / "out.csv").read_text().splitlines() if ",probe," in row]
        return sum(int(row[11:13]) < 10 for row in rows) / len(rows)  # the share at night, in UTC

    assert probes("--hours", "00:00-06:00") > 0.5 > probes()


def test_the_html_stands_alone_and_names_stay_text(backtest, tmp_path):
    name, column = "<img src=x onerror=a()>&{{7*7}}.csv", "<script>time</script>"
    backtest(clinic("2026-04-06", 12, 10), "--html", tmp_path / "out.html", name=name, column=column)
    view = View(tmp_path / "out.html")
    assert name in view.text and column in view.text
    assert not view.tags.keys() & {"script", "img", "link"}
    assert not view.attributes & {"src", "href", "onerror"}
    assert "url(" not in view.text and "@import" not in view.text


def test_a_log_with_no_inbound_call_still_gives_a_report(tmp_path):
    (log := tmp_path / "calls.csv").write_text("Time,Type\n2026-04-06 09:00,web_call\n")
    assert cli("backtest", log, *PLACE, "--html", tmp_path / "out.html").code == 0
    assert "Read 0 inbound calls" in View(tmp_path / "out.html").text


def test_a_second_name_for_the_log_is_not_overwritten(backtest, tmp_path):
    (tmp_path / "calls.csv").touch()
    os.link(tmp_path / "calls.csv", tmp_path / "out.html")
    assert "would overwrite" in backtest(clinic("2026-04-06", 1), "--html", tmp_path / "out.html").err


@pytest.mark.parametrize(
    ("terminal", "patience", "drawn"), [(True, 0, True), (True, 3600, False), (False, 0, False)]
)
def test_a_bar_is_drawn_only_for_long_work_at_a_terminal(monkeypatch, capsys, terminal, patience, drawn):
    monkeypatch.setattr(progress, "PATIENCE", patience)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress("Replaying") as advance:
        advance(0.5)
    out, err = capsys.readouterr()
    assert (out, "50%" in err, bool(err)) == ("", drawn, drawn)


@pytest.mark.parametrize("seed", range(5))
def test_callers_lost_is_what_cutting_the_line_at_every_minute_loses(seed):
    chance = random.Random(seed)
    calls, probes = (np.sort(chance.sample(range(0, 30 * DAY, 60), size)).astype(float) for size in (200, 40))
    waits = np.array([chance.choice([600, DAY, np.inf]) for _ in calls])
    trial = Trial(calls, 3 * DAY, 20 * DAY)
    cuts = np.arange(trial.start, trial.end, 60) + 30

    def counted(exposed):
        return ((calls > cuts[:, None]) & (calls <= exposed[:, None])).sum() / len(cuts)

    deadlines = np.maximum(calls + waits, np.append(calls[1:], 0))
    last = calls.searchsorted(cuts) - 1
    assert trial.lost(calls, deadlines) == pytest.approx(counted(np.minimum(deadlines, calls + WEEK)[last]))
    assert trial.lost_between(probes) == pytest.approx(counted(probes[probes.searchsorted(cuts)]))


def test_a_timer_over_the_opening_hours_loses_half_the_calls_between_two_probes():
    calls = np.array([call.timestamp() for call in clinic("2026-02-23", 84, 140)])
    timer = Timer(Trial.of(calls, calls[0]), ZONE)
    assert timer.lost(5) == pytest.approx(100 / 5 / 2, rel=0.1)  # 100 calls a day, over all seven
    assert timer.needed_for(timer.lost(11)) == 11
    assert timer.needed_for(0) is None


@needs_shared
@pytest.mark.parametrize("name", ["il_bank_in", "boston_office_line"])
def test_the_figures_are_the_reference_scorers(tmp_path, name):
    traces, deadlines = SHARED / "samples/traces", tmp_path / "deadlines.csv"
    [trace] = [each for each in json.loads((traces / "manifest.json").read_text()) if each["name"] == name]
    log, place = traces / f"{name}.csv.gz", ("--timezone", trace["time_zone"], "--country", trace["country"])
    none, _, four, *_ = cli("backtest", log, *place, "--json", "--deadlines", deadlines).json()["budgets"]
    scores = json.loads(
        subprocess.check_output([sys.executable, SHARED / "tools/score_detection.py", log, deadlines])
    )
    assert [none["callers_lost"], four["callers_lost"], four["probes_used_per_day"]] == pytest.approx(
        [scores["silence_lost"], scores["lost"], scores["probes_per_day"]], abs=0.002
    )
    # The scorer infers a change of the clocks from the next call, so a few hours fall differently.
    assert four["timer_callers_lost"] == pytest.approx(scores["lost_timer_open_hours"], rel=0.02)
