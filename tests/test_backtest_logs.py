"""Call logs as people really save them are read rightly, or refused with the reason."""

import csv
import gzip
import io
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support import SHARED, cli, needs_shared
from tests.test_backtest import PLACE
from tests.test_volume import ZONE, local
from watchdog.vendors import call_logs

SPELLINGS = [
    lambda at: [at.isoformat()],
    lambda at: [f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.000Z}"],
    lambda at: [f"{at:%Y-%m-%d %H:%M:%S}"],
    lambda at: [f"{at:%Y-%m-%d %I:%M:%S %p}"],
    lambda at: [f"{at:%Y/%m/%d %H:%M:%S %z}"],
    lambda at: [f"{at.month}/{at.day}/{at:%y, %I:%M:%S %p}"],
    lambda at: [f"{at:%d.%m.%Y %H:%M:%S}"],
    lambda at: [f"{at:%B %d, %Y at %I:%M:%S%p}"],
    lambda at: [f"{at:%d-%b-%y %H:%M:%S}"],
    lambda at: [f"{at.astimezone(UTC):%a, %d %b %Y %H:%M:%S +0000}"],
    lambda at: [f"{at:%a %b %d %Y %H:%M:%S GMT%z (Eastern Time)}"],
    lambda at: [f"{at.astimezone(ZoneInfo('Asia/Qatar')):%Y-%m-%d %H:%M:%S} GMT+3"],
    lambda at: [f"{at.astimezone(ZoneInfo('America/Los_Angeles')):%H:%M:%S %Z %Y-%m-%d}"],
    lambda at: [f"{at.timestamp():.0f}"],
    lambda at: [f"{at.timestamp() * 1000:.0f}"],
    lambda at: [f"{(at - local('1899-12-30')) / timedelta(days=1):.8f}"],
    lambda at: [f"{at:%d/%m/%Y}", f"{at:%H:%M:%S}"],
    lambda at: [f"{at:%Y%m%d}", f"{at:%I:%M:%S %p}"],
]


@pytest.fixture
def read(tmp_path):
    def run(content, *options, name="calls.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("backtest", tmp_path / name, *PLACE, "--probes-per-day=0", "--json", *options)

    return run


def saved(calls, spell, chance):
    """A log of those inbound calls among others, laid out at random."""
    names = (
        ["Date", "Time"] if spell(calls[0])[1:] else [chance.choice(["Start Time", "timestamp", "createdAt"])]
    )
    header = [chance.choice([str, str.upper])(name) for name in ("From", *names, "Type", "Note", "Ended At")]
    kinds = [(at, chance.choice(["inbound", "Incoming", "phone_call"])) for at in calls]
    kinds += [(calls[0], kind) for kind in ("outbound-api", "Outgoing Dial", "webCall", "web_call")]
    rows = [
        ["2025550113", *spell(at), kind, 'a "b",\nc; é', *spell(at + timedelta(hours=1))[:1]]
        for at, kind in kinds
    ]
    rows += [[], [""] * len(header)]
    chance.shuffle(rows)
    title = chance.choice([[], [["Calls by date"], []], [["Exported", "2026-04-01 09:00"]]])
    text = io.StringIO()
    ending = chance.choice(["\n", "\r\n"])
    csv.writer(text, delimiter=chance.choice(",;\t|"), lineterminator=ending).writerows(
        [*title, header, *rows]
    )
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "cp1252"]))


@pytest.mark.parametrize("seed", range(4 * len(SPELLINGS)))
def test_every_way_of_saving_a_log_gives_the_same_calls(read, tmp_path, seed):
    chance = random.Random(seed)
    # Either side of a change of the clocks; the last date settles the order of day and month.
    days = ["2026-03-07", "2026-03-07", "2026-03-09", "2026-03-14"]
    calls = sorted(local(day) + timedelta(seconds=chance.randrange(86400)) for day in days)
    content, name = saved(calls, SPELLINGS[seed % len(SPELLINGS)], chance), "calls.csv"
    if chance.random() < 0.3:
        content, name = gzip.compress(content), "calls.csv.gz"

    result = read(content, "--deadlines", tmp_path / "out.csv", name=name)
    assert (result.code, result.err) == (0, "")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [datetime.fromisoformat(row["at"]).astimezone(ZONE) for row in rows] == calls
    assert result.json()["rows_not_inbound"] == 4


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_log_never_gives_a_traceback(read, seed):
    chance = random.Random(seed)
    for spell in SPELLINGS:
        content = bytearray(saved([local("2026-03-14 09:00")], spell, chance))
        for _ in range(chance.randrange(1, 12)):
            content[chance.randrange(len(content))] = chance.choice(b'0123456789:-+/",;\r\n\0\xffTZ ')
        result = read(bytes(content))
        assert result.code == 0 or (result.code == 2 and "fix:" in result.err)


@pytest.mark.parametrize(
    ("content", "first_call"),
    [
        (
            "Sid,DateCreated,StartTime\nCA1,2026-03-04 08:59,2026-03-04 09:00\nCA2,2026-03-04 08:00,",
            "09:00:00",
        ),
        ("Date,Time\n2026-03-04 00:00:00,09:00", "09:00:00"),
        ("Time (UTC)\n2026-03-04 14:00", "09:00:00"),
        ("Anruf,Nummer\n2026-03-04 09:00,2025550113\nTotal,1", "09:00:00"),
        ("at\n2026-03-04 09:00:01.12-05", "09:00:01.120000"),
    ],
)
def test_the_start_of_the_call_is_found(read, content, first_call):
    report = read(content).json()
    assert (report["calls"], report["first_call_at"]) == (1, f"2026-03-04T{first_call}-05:00")


def test_an_ambiguous_date_needs_an_option(read):
    content = "Time\n03/03/2026 09:00\n03/04/2026 09:00\n"
    refused = read(content)
    assert refused.code == 2
    assert all(part in refused.err for part in ("line 3", "03/04/2026 09:00", "--day-first or --month-first"))
    assert read(content, "--day-first").json()["last_call_at"].startswith("2026-04-03")
    assert read(content, "--month-first").json()["last_call_at"].startswith("2026-03-04")


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        ("", "no column of call times"),
        ("From,Duration\n2025550113,1:04", "no column of call times"),
        ("Date\n2026-03-04", "no column of call times"),
        ("Time\n13/03/2026 09:00\n03/14/2026 09:00", "line 3"),
        ("Time\n2026-03-04 09:00\n1970-01-01 00:00:01", "1970 is implausible"),
        ("Time\n2026-03-04 09:00\nMarch 2026 10:00", "line 3"),
        ("Time\n2026-03-04 09:00 IST", "IST"),
        ("Time\n2026-03-04 09:00\n2006-03-04 09:00", "over 10 years"),
        ('Time,Note\n2026-03-04 09:00,"open\n2026-03-04 10:00,x', "line 2: this row is not valid CSV"),
    ],
)
def test_a_doubtful_log_is_refused_with_the_reason(read, content, saying):
    result = read(content)
    assert (result.code, result.out) == (2, "")
    assert saying in result.err


def test_a_file_that_is_missing_cut_short_or_too_big_is_refused(read, tmp_path, monkeypatch):
    monkeypatch.setattr(call_logs, "MAX_MEGABYTES", 1)
    packed = gzip.compress(b"time\n" + b"2026-03-04 09:00\n" * 60_000)
    assert "more than 1 MB" in read(packed, name="calls.csv.gz").err
    assert "Could not read" in read(packed[:100], name="calls.csv.gz").err
    assert "No such file" in cli("backtest", tmp_path / "absent.csv", *PLACE).err


@needs_shared
def test_the_platforms_own_exports_are_read():
    retell, vapi = (
        cli("backtest", SHARED / "samples/calls" / name, *PLACE, "--json").json()
        for name in ("retell/call_history_2025-01.csv", "vapi/call_export_2026-02.csv")
    )
    assert (retell["time_column"], retell["calls"], retell["rows_not_inbound"]) == ("Time", 0, 3)
    assert (vapi["time_column"], vapi["last_call_at"]) == ("Started At", "2026-02-03T11:12:19-05:00")
    assert vapi["calls"] + vapi["rows_not_inbound"] == 5
    assert vapi["rows_not_inbound"] > 0
