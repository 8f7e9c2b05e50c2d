"""`watchdog backtest`: what pages, what does not, and what the probes cost."""

import csv
import json
import random
from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tests.support import SHARED, cli, needs_shared
from tests.test_volume import ZONE, clinic, local

PLACE = ("--timezone", "America/New_York", "--country", "US")
moment = datetime.fromisoformat


@pytest.fixture
def backtest(tmp_path):
    """Replays calls, and gives the command's result and the rows of its deadlines file."""

    def run(calls, *options):
        log, out = tmp_path / "calls.csv", tmp_path / "deadlines.csv"
        log.write_text("\n".join(["started_at", *(call.isoformat() for call in calls)]))
        result = cli("backtest", log, *PLACE, "--deadlines", out, *options)
        return result, list(csv.DictReader(out.read_text().splitlines()))

    return run


def without(calls, start, end):
    return [call for call in calls if not local(start) <= call < local(end)]


def test_an_outage_pages_once_with_its_numbers(backtest):
    calls = without(clinic("2026-04-06", 28), "2026-04-28 00:00", "2026-04-30 00:00")
    result, rows = backtest(calls, "--json")
    [silence] = result.json()["silences"]
    paged = moment(silence["paged_at"])
    assert result.code == 1
    assert moment(silence["last_call_at"]) == max(call for call in calls if call < paged)
    assert local("2026-04-28 09:00") < paged < local("2026-04-28 11:00")
    assert 10 < silence["calls_expected"] < 20
    assert any(row["kind"] == "probe" and moment(row["at"]) == paged for row in rows)

    text = backtest(calls)[0].out
    assert "1 silence would have paged" in text
    assert f"Tue 2026-04-28 {paged:%H:%M}" in text


@pytest.mark.parametrize(
    "line",
    [{"per_day": 4}, {"per_day": 50}, {"per_day": 400, "unsteadiness": 0.15}, {"per_day": 20, "growth": 5}],
    ids=["quiet", "clinic", "busy and bursty", "growing"],
)
def test_a_healthy_autumn_pages_nobody_and_holds_the_budget(backtest, line):
    # It has a change of the clocks and three holidays, and staff go home early before Thanksgiving.
    calls = without(clinic("2026-09-14", 84, seed=2, **line), "2026-11-25 12:30", "2026-11-26 00:00")
    result, rows = backtest(calls)
    assert (result.code, result.out.splitlines()[-1]) == (0, "No silence would have paged.")

    probes = [moment(row["at"]) for row in rows if row["kind"] == "probe"]
    assert 0.8 <= len(probes) / (4 * (calls[-1] - calls[0]) / timedelta(days=1)) <= 1.05
    assert max(Counter(probe.astimezone(ZONE).date() for probe in probes).values()) <= 8
    assert max(after - before for before, after in pairwise(probes)) <= timedelta(days=1)


@pytest.mark.parametrize(("budget", "fewest", "most"), [(0, 0, 0), (1, 0.95, 1.05), (12, 9, 12.6)])
def test_other_budgets_hold_too(backtest, budget, fewest, most):
    calls = clinic("2026-03-02", 57)
    result, _ = backtest(calls, "--probes-per-day", budget, "--json")
    assert fewest <= result.json()["probes"] / 56.4 <= most


@pytest.mark.parametrize("seed", range(4))
def test_decisions_on_a_prefix_equal_those_on_the_whole_log(backtest, seed):
    chance = random.Random(seed)
    calls = clinic("2026-02-23", 35, chance.choice([5, 30, 80]), unsteadiness=0.2, seed=seed)
    calls = without(calls, "2026-03-17 11:00", "2026-03-19 09:00")
    whole, rows = backtest(calls, "--json")
    for row, following in pairwise(rows):
        assert row["at"] < row["next_probe_at"] >= following["at"]
        assert following["kind"] == "call" or following["at"] == row["next_probe_at"]

    for size in chance.sample(range(1, len(calls)), 2):
        part, first_rows = backtest(calls[:size], "--json")
        assert first_rows == rows[: len(first_rows)]
        ended = [s for s in whole.json()["silences"] if moment(s["next_call_at"]) <= calls[size - 1]]
        assert part.json()["silences"] == ended


def test_a_short_log_says_so(backtest):
    result, _ = backtest(clinic("2026-04-06", 5))
    assert result.code == 0
    assert "too short to learn from" in result.out


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (("--timezone", "New York"), "America/New_York"),
        (("--country", "UK"), "GB"),
        (("--subdivision", "XX"), "not a state or province"),
        (("--probes-per-day", "-1"), "Use 0 to 96"),
        (("--probes-per-day", "nan"), "Use 0 to 96"),
        (("--deadlines", "calls.csv"), "would overwrite"),
        (("--html", "./calls.csv"), "--html would overwrite the call log"),
        (("--html", "out", "--deadlines", "out"), "--html would overwrite --deadlines"),
        (("--html", "missing/out.html"), "Give --html another path"),
        (("--hours", "nine to five"), "Mo-Fr 08:00-17:00"),
        (("--closed", "August"), "cannot be read as a closure"),
        (("--number", "555 0100"), "not a whole phone number"),
        (("--deadlines", "missing/out.csv"), "Could not write"),
    ],
)
def test_a_bad_option_names_its_fix(tmp_path, monkeypatch, options, saying):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "calls.csv").write_text("time\n2026-04-06 09:00\n")
    result = cli("backtest", "calls.csv", *PLACE, *options)
    assert (result.code, result.out) == (2, "")
    assert saying in result.err


@needs_shared
def test_a_real_bank_is_paged_for_its_outage_and_not_for_its_nights_or_sabbaths():
    traces = SHARED / "samples/traces"
    [bank] = [t for t in json.loads((traces / "manifest.json").read_text()) if t["name"] == "il_bank_nw"]
    result = cli(
        "backtest", traces / "il_bank_nw.csv.gz", "--timezone=Asia/Jerusalem", "--country=IL", "--json"
    )
    silences = result.json()["silences"]
    assert any("1999-03-08T11:32" < silence["paged_at"] < "1999-03-08T14:00" for silence in silences)

    gaps = [(moment(gap["start"]), moment(gap["end"])) for gap in bank["known_gaps"]]
    pages = [moment(silence["paged_at"]) for silence in silences]
    unexplained = [page for page in pages if not any(a <= page <= b + timedelta(hours=1) for a, b in gaps)]
    assert len(unexplained) <= 2
    assert all(page.hour >= 8 and f"{page:%a}" not in ("Fri", "Sat") for page in unexplained)
