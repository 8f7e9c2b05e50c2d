"""Call logs as people really save them are read rightly, or refused with the reason."""

import csv
import gzip
import io
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.junk import damaged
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
    lambda at: [f"{(at - local('1899-12-30')).days}", f"{at:%H:%M:%S}"],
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
    return text.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))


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


def test_a_damaged_log_never_gives_a_traceback(read):
    logs = [saved([local("2026-03-14 09:00")], spell, random.Random(1)) for spell in SPELLINGS]
    for content in damaged([*logs, gzip.compress(logs[0], mtime=0)], 100):
        result = read(content)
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
        (b"PK\x03\x04[Content_Types].xml\n\n", "is a workbook"),
        ("Time,From\n\n", "no rows below a header"),
        ("From,Duration\n2025550113,1:04", "no column of call times"),
        ("Date\n2026-03-04", "no column of call times"),
        ("Time\n13/03/2026 09:00\n03/14/2026 09:00", "line 3"),
        ("Time\n2026-03-04 09:00\n1970-01-01 00:00:01", "1970 is implausible"),
        ("Time\n2026-03-04 09:00\nMarch 2026 10:00", "line 3"),
        ("Time\n31 Dec 9999 23:59 EST", "year is implausible"),
        ("Time\n2026-03-04 09:00\n" + "9" * 101, "too long"),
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


@pytest.mark.parametrize(
    ("filling", "saying"), [(b"\n", "5,000,000 lines"), (b",", "a line of more than 10 MB")]
)
def test_a_small_archive_of_endless_rows_or_columns_is_refused(read, filling, saying):
    assert saying in read(gzip.compress(b"time\n" + filling * 10_000_001, 1)).err


def test_columns_beyond_the_limit_are_passed_over(read):
    assert read("time," * 20_000 + "\n2026-03-04 09:00" + ",2026-03-04" * 20_000).json()["calls"] == 1
    assert "first 1,000" in read("a," * 1000 + "time\n" + "x," * 1000 + "2026-03-04 09:00").err


def test_gzip_is_known_by_its_content_and_a_long_transcript_is_no_obstacle(read):
    content = f"Time,Transcript\n2026-03-04 09:00,{'hello ' * 50_000}\n".encode()
    assert read(content, name="unpacked.csv.gz").json()["calls"] == 1
    assert read(gzip.compress(content), name="packed.csv").json()["calls"] == 1


TWILIO = """\
Sid,ParentCallSid,To,From,StartTime,Direction
CA1,,+12025550100,+12025550113,09:00:00 EST 2026-03-04,Incoming
CA2,CA1,sip:agent@example.com,+12025550113,09:00:01 EST 2026-03-04,
CA3,null,sip:+12025550100@example.com;region=us1,anonymous,09:00:00 EST 2026-03-04,trunking-originating
CA1,,+12025550100,+12025550113,09:00:00 EST 2026-03-04,Incoming
CA4,,,client:alice,09:10:00 EST 2026-03-04,Incoming
CA5,,+12025550101,+12025550114,09:20:00 EST 2026-03-04,Incoming
CA6,,+12025550100,+12025550199,09:30:00 EST 2026-03-04,Incoming
CA7,,+12025550100,+12025550199,09:30:00 EST 2026-03-04,Outgoing API
"""


def test_an_accounts_export_yields_one_lines_real_calls(tmp_path):
    (log := tmp_path / "calls.csv").write_text(TWILIO)
    found = call_logs.read_call_log(log, ZONE, numbers=["+12025550100"], ignore_from=["+12025550199"])
    assert found.calls == [local("2026-03-04 09:00")] * 2
    assert (found.not_inbound, found.other_numbers, found.probes, found.duplicates) == (3, 1, 1, 1)


def test_several_numbers_are_named_and_one_can_be_chosen(read, tmp_path):
    assert read(TWILIO).json()["calls_by_number"] == {"+12025550100": 3, "+12025550101": 1}
    assert "choose one with --number" in " ".join(cli("backtest", tmp_path / "calls.csv", *PLACE).out.split())
    chosen = read(TWILIO, "--number", "(202) 555-0101").json()
    assert (chosen["calls"], chosen["rows_to_other_numbers"]) == (1, 4)
    refused = read(TWILIO, "--number", "+12025550177")
    assert refused.code == 2
    assert "+12025550100 (4 calls), +12025550101 (1 call)" in refused.err


@pytest.mark.parametrize(
    "spelling",
    [
        "442079460100",
        "020 7946 0100",
        "'+44 20 7946 0100",
        "442079460100.0",
        "4.420794601E+11",
        "442,079,460,100",
    ],
)
def test_a_number_is_known_however_a_spreadsheet_saved_it(read, spelling):
    content = f'Time,To\n2026-03-04 09:00,"{spelling}"\n2026-03-04 09:05,+442079460101\n'
    assert read(content, "--number=+442079460100").json()["last_call_at"] == "2026-03-04T09:00:00-05:00"


def test_a_rounded_number_matches_nothing(read):
    assert "rounded" in read("Time,To\n2026-03-04 09:00,1.20256E+10\n", "--number=+12025550100").err


def test_a_log_without_numbers_is_split_by_id_and_never_guessed_at(read):
    one = "Assistant ID,Phone Number ID,Started At\nava,front,2026-03-04 09:00\n"
    two = one + "ava,back,2026-03-04 09:05\nbob,back,2026-03-04 09:10\n"
    assert read(one, "--number=+12025550100").json()["calls"] == 1
    assert "back (2 calls), front (1 call)" in read(two, "--number=+12025550100").err
    assert read(two, "--number=ava").json()["calls"] == 2
    assert read(two, "--number=ava", "--number=front").json()["calls"] == 1


def test_without_a_direction_the_lines_own_calls_are_still_left_out(read):
    line, rows = "+12025550100", ["Time,Type,From,To"]
    rows += [f"03/14/2026 09:0{n},phone_call,+1202555011{n},{line}" for n in range(3)]
    rows += [f"03/14/2026 10:0{n},phone_call,{line},+1202555011{n}" for n in (2, 3)]
    report = read("\n".join(rows)).json()
    assert (report["calls_by_number"], report["rows_not_inbound"]) == ({line: 3}, 2)


@pytest.mark.parametrize(
    ("header", "first", "second", "calls"),
    [
        ("Note", "", "", 2),
        ("From", "anonymous", "anonymous", 2),
        ("From", "2025550113", "2025550114", 2),
        ("From", "2025550113", "2025550113", 1),
        ("Call ID,Status", "a,ringing", "a,ended", 1),
        ("Call ID", "1.23457E+15", "1.23457E+15", 2),
    ],
)
def test_only_rows_that_are_surely_one_call_count_once(read, header, first, second, calls):
    assert (
        read(f"Time,{header}\n2026-03-04 09:00,{first}\n2026-03-04 09:00,{second}").json()["calls"] == calls
    )


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p", "%H:%M:%S %Z %Y-%m-%d"])
def test_the_hour_that_comes_twice_is_told_apart_by_the_order_of_rows(tmp_path, order, form):
    calls = [datetime(2026, 11, 1, 4, 10, tzinfo=UTC) + timedelta(minutes=25 * n) for n in range(9)]
    log = tmp_path / "calls.csv"
    log.write_text("\n".join(["Time", *(call.astimezone(ZONE).strftime(form) for call in order(calls))]))
    assert call_logs.read_call_log(log, ZONE, day_first=False).calls == calls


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
