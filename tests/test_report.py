"""`watchdog report`: a month's calls, availability, incidents and callers."""

import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations

from tests.support import ROOT
from tests.world import AGENT, PUBLIC, ZONE, call_with, tool_run
from watchdog.capture.triage import triage
from watchdog.config.load import load_settings
from watchdog.core.call import AnsweredBy, Call, Caller, Direction, End, Ending, FellBack, Onward
from watchdog.core.incident import Concern
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.probe import Purpose, Stage, Verdict
from watchdog.daemon.daemon import Daemon
from watchdog.incidents.causes import CASES
from watchdog.incidents.observe import close, observe
from watchdog.incidents.quiet import mute
from watchdog.intake.record import record_calls
from watchdog.routing import switch
from watchdog.runbook.periods import paint
from watchdog.runbook.wording import what_happened
from watchdog.store import forgetting, incidents, watches
from watchdog.store.database import Database
from watchdog.store.probes import Probe
from watchdog.store.runs import Run

MINUTE, HOUR, DAY = 60, 3600, 86400
APRIL = 30 * DAY


def at(text):
    """`04-10 09:00`, in 2027 and on the line's clock."""
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=ZONE).astimezone(UTC)


class Past:
    """Months of a line's life, told to the real store and incident logic without living through them."""

    def __init__(self, world, context):
        self.world, self.context, self.line = world, context, context.settings.lines["clinic"]

    def watched(self, *runs, since="03-02 09:00", probed=True, is_daemon=True):
        with self.context.db.write() as tx:
            watches.follow(tx, ["clinic"], at(since))
            for start, end in runs or [(at(since), at("12-31 00:00"))]:
                tx.add(Run(began_at=start, seen_at=end, is_daemon=is_daemon, has_stopped=True))
        return self.probed(*(at(since) + timedelta(days=day) for day in range(65 * probed)))

    def probed(self, *times, cause=None):
        with self.context.db.write() as tx:
            for time in times:
                made = {"created_at": time, "dialled_at": time, "to_number": PUBLIC, "crowd": ""}
                outcome = Outcome.FAIL if cause else Outcome.PASS
                verdict = Verdict(Observation(Check.PROBE, outcome, time, "Seen.", cause))
                tx.add(
                    Probe(line="clinic", purpose=Purpose.ROUTINE, stage=Stage.DONE, verdict=verdict, **made)
                )
        return self

    def at(self, text):
        self.world.clock.move_to(at(text))
        return self

    def see(self, when, cause=None, check=Check.PROBE, since=None, outcome=Outcome.FAIL, subject=""):
        self.at(when)
        seen = Observation(
            check, outcome if cause else Outcome.PASS, at(since or when), "Seen.", cause, subject=subject
        )
        with self.context.db.write() as tx:
            observe(tx, self.context, self.line, seen)
        return self

    def outage(self, start, end=None, cause=Cause.NO_ANSWER):
        self.probed(at(start) - timedelta(seconds=1)).see(start, cause)
        return self.see(end) if end else self

    def called(self, *times, number="+12025550177", account="platform", **facts):
        facts = {
            "direction": Direction.INBOUND,
            "answered_by": AnsweredBy.AGENT,
            "duration_ms": 30_000,
        } | facts
        made = {
            "business_number": AGENT,
            "finished": True,
            "detailed": True,
            "caller": Caller(number),
            **facts,
        }
        calls = [Call(f"{time}{made}", started_at=time, **made) for time in times]
        with self.context.db.write() as tx:
            record_calls(tx, self.context.settings, account, calls, max(times))
        return self

    def report(self, month="2027-04", now="12-20 00:00"):
        return self.at(now).world.report("report", "clinic", "--month", month, "--out", self.world.folder)


@pytest.fixture
def past(world):
    world.config["people"] = {}
    with closing(Daemon(load_settings(world.save().config_file), world.clock, serving=False)) as daemon:
        yield Past(world, daemon.context)


def spent(report):
    return {kind: seconds for kind, seconds in report["availability"]["seconds"].items() if seconds}


def told(report, *fields):
    return [tuple(each[field] for field in fields) for each in report["incidents"]]


def test_a_real_outage_and_its_caller_are_reported_alike_once_the_details_have_expired(world, monkeypatch):
    monkeypatch.chdir(world.folder)
    world.config["agency"] = {"name": "Example <Agency>"}
    world.line["probe"]["every"] = "10m"
    world.start().wait("5m")
    world.post_event(call_with(world.clock.now(), tool_run(reply=None, name="Hostile <b>")))
    world.net.set_fault("mute-agent")
    world.expect_page("DOWN", within="15m")
    world.net.clear_fault("mute-agent")
    world.expect_page("RECOVERED", within="15m")
    assert world.cli("backlog", "close", 1).code == 0
    world.stop()

    before = world.report("report", "clinic")
    [outage] = before["incidents"]
    assert (before["month"], before["is_over"], outage["cause"]) == ("2027-03", False, "mute-agent")
    assert 0 < outage["seconds_to_notice"] < outage["seconds_to_fix"] < 15 * MINUTE
    assert spent(before)["down"] == outage["seconds_to_fix"]
    assert spent(before)["not-watched"] == DAY + 9 * HOUR
    assert (before["calls"]["total"], before["availability"]["test_calls"] > 3) == (1, True)
    assert before["callers"] == {"listed": 1, "recovered": 1, "waiting": 0, "untraceable": 0}

    world.clock.move_to(at("04-20 09:00"))
    with closing(Database(load_settings(world.config_file).database)) as db, db.write() as tx:
        forgetting.expire(tx, at("04-01 00:00"))
    assert world.backlog(closed=True) == []
    after = world.report("report", "clinic")
    assert (after["month"], after["is_over"]) == ("2027-03", True)
    assert (after["callers"], after["incidents"]) == (before["callers"], before["incidents"])
    assert after["calls"]["went"] == before["calls"]["went"]

    assert world.cli("report", "clinic").out == "Wrote clinic-report-2027-03.html: March 2027.\n"
    page = (world.folder / "clinic-report-2027-03.html").read_text()
    assert ("Example &lt;Agency&gt;" in page, "picked up but said nothing" in page) == (True, True)
    assert not any(private in page for private in ("5550177", "555-0177", "Hostile", "tooth", "watchdog "))


@pytest.mark.parametrize(("month", "hours"), [("2027-03", 31 * 24 - 1), ("2027-11", 30 * 24 + 1)])
def test_a_month_is_as_long_as_its_clocks_make_it(past, month, hours):
    past.watched().outage("03-14 01:30", "03-14 03:30").outage("11-07 00:30", "11-07 02:30")
    report = past.report(month)
    assert sum(spent(report).values()) == hours * HOUR
    assert spent(report)["down"] == {"2027-03": HOUR, "2027-11": 3 * HOUR}[month]


def test_calls_fall_in_the_lines_own_month_and_only_customers_count(past):
    past.watched().called(*map(at, ("03-31 23:59:59", "04-01 00:00", "04-30 23:59:59", "05-01 00:00")))
    noon = at("04-10 12:00")
    past.called(noon, number=past.world.net.probe_from).called(noon, on_web=True)
    past.called(noon, direction=Direction.OUTBOUND).called(noon, answered_by=AnsweredBy.NOBODY)

    calls = past.report()["calls"]

    assert (calls["total"], calls["went"]["agent"], calls["went"]["failed"]) == (3, 2, 1)
    assert [day for day, amount in calls["by_day"].items() if amount] == [
        "2027-04-01",
        "2027-04-10",
        "2027-04-30",
    ]


def test_a_call_in_both_logs_counts_once_and_twilios_alone_is_never_the_agents(past):
    at_twilio = {"account": "twilio", "answered_by": AnsweredBy.SOMEONE}
    past.watched().called(at("04-10 12:00")).called(at("04-10 12:00"), **at_twilio)
    ends = ({"fell_back": FellBack.STAFF}, {"onward": Onward.ANSWERED}, {"fell_back": FellBack.VOICEMAIL}, {})
    for hour, end in enumerate(ends, 13):
        past.called(at(f"04-10 {hour}:00"), **at_twilio, **end)
    assert past.report()["calls"]["went"] == {"agent": 1, "staff": 2, "voicemail": 1, "failed": 0, "other": 1}


def test_callers_count_in_the_month_of_their_first_call_and_only_a_closed_entry_is_recovered(past):
    dropped = {"end": End("error", Ending.PLATFORM_FAILED)}
    past.watched().called(at("03-31 23:00"), at("04-01 09:00"), **dropped)
    for day, number in enumerate(("+12025550171", "+12025550172", None), 2):
        past.called(at(f"04-0{day} 09:00"), number=number, **dropped)
    triage(past.at("04-05 09:00").context, "clinic")
    past.world.cli("backlog", "close", 1, 2, 4)

    expected = {"listed": 3, "recovered": 1, "waiting": 1, "untraceable": 1}
    assert past.report()["callers"] == expected
    with past.context.db.write() as tx:
        forgetting.expire(tx, at("06-01 00:00"))
    assert (past.report()["callers"], past.report("2027-03")["callers"]["recovered"]) == (expected, 1)


@pytest.mark.on("sqlite")
def test_a_database_of_the_first_release_has_its_outage_reported(world):
    with closing(sqlite3.connect(world.folder / "watchdog.db")) as old:
        old.executescript((ROOT / "tests/data/format-0001.sql").read_text())
    world.clock.move_to(at("03-02 12:00"))
    report = world.report("report", "clinic")
    assert (told(report, "harm", "ended_at"), spent(report)["not-watched"]) == (
        [("outage", None)],
        DAY + 9 * HOUR,
    )


def test_an_incident_stored_without_spells_is_down_only_for_as_long_as_its_timeline_says(past):
    past.watched().see("04-07 10:30", Cause.CALLS_FAILING, Check.FAILURES).outage(
        "04-10 12:00", "04-10 12:10"
    )
    past.see("04-10 14:00", check=Check.FAILURES).outage("04-20 12:00", "04-20 12:10")
    expected = past.outage("04-20 12:30", "04-20 12:35").report()

    past.world.sql("UPDATE incidents SET spells = '[]'")
    with past.context.db.write() as tx, Operations.context(MigrationContext.configure(tx.connection())):
        import_module("watchdog.store.migrations.versions.0015_earlier_spells").upgrade()

    assert (spent(expected)["down"], len(expected["incidents"])) == (25 * MINUTE, 3)
    assert past.report() == expected


def test_outages_are_cut_at_the_edges_of_the_month_and_an_open_one_runs_on(past):
    past.watched().outage("03-31 23:00", "04-01 01:00").outage("04-30 22:00")
    april = past.report(now="05-01 03:00")

    assert spent(april) == {"answering": APRIL - 3 * HOUR - 1, "down": 3 * HOUR, "before-an-outage": 1}
    assert told(april, "seconds_to_fix") == [(2 * HOUR,), (None,)]
    assert april["availability"]["percent"] == 99.58
    assert spent(past.report("2027-05", now="05-01 03:00")) == {"down": 3 * HOUR}


def test_a_second_of_outage_is_never_rounded_away(past):
    assert (
        past.watched().outage("04-10 12:00:00", "04-10 12:00:01").report()["availability"]["percent"] == 99.99
    )


def test_an_outage_runs_from_its_first_failed_call_and_the_time_before_is_in_doubt(past):
    past.watched().probed(at("04-10 12:00"), cause=Cause.NO_ANSWER)
    report = past.see("04-10 12:03", Cause.NO_ANSWER, since="04-10 12:02").see("04-10 12:30").report()

    assert told(report, "seconds_to_notice", "seconds_to_fix") == [(3 * MINUTE, 30 * MINUTE)]
    assert (spent(report)["down"], spent(report)["before-an-outage"]) == (30 * MINUTE, 2 * HOUR)


def test_a_wrong_answer_is_an_answer_and_does_not_start_a_later_outage(past):
    wrong = [at("04-01 00:00") + timedelta(hours=6 * each) for each in range(4 * 30)]
    past.watched(probed=False).probed(at("03-31 18:00")).probed(*wrong, cause=Cause.WRONG_REPLY)
    report = past.see("04-10 12:30", Cause.NO_ANSWER).see("04-10 12:40").report()

    assert told(report, "seconds_to_notice", "seconds_to_fix") == [(0, 10 * MINUTE)]
    assert spent(report) == {
        "answering": APRIL - 40 * MINUTE,
        "down": 10 * MINUTE,
        "before-an-outage": 30 * MINUTE,
    }


@pytest.mark.parametrize(("rang", "hours_down"), [([], 50), (["04-10 15:00", "04-11 09:00"], 3)])
def test_an_outage_that_ended_while_we_were_off_ends_at_the_first_call_that_got_through(
    past, rang, hours_down
):
    past.watched((at("03-02 09:00"), at("04-10 13:00")), (at("04-12 13:58"), at("05-02 00:00")), probed=False)
    past.outage("04-10 12:00")
    for each in rang:
        past.called(at(each))
    report = past.see("04-12 14:00").report()
    assert (spent(report)["down"], told(report, "seconds_to_fix")) == (
        hours_down * HOUR,
        [(hours_down * HOUR,)],
    )


def test_an_outage_that_had_eased_before_the_month_is_not_among_its_outages(past):
    past.watched().see("03-31 10:30", Cause.CALLS_FAILING, Check.FAILURES).outage(
        "03-31 12:00", "03-31 12:10"
    )
    past.see("04-01 14:00", check=Check.FAILURES).report()
    assert "<b>0</b> outages" in (past.world.folder / "clinic-report-2027-04.html").read_text()


def test_only_the_part_of_an_incident_in_which_nobody_answered_is_down(past):
    past.watched().see("04-10 10:30", Cause.CALLS_FAILING, Check.FAILURES)
    past.see("04-10 11:00", Cause.TOOL_FAILING, Check.TOOL, subject="book")
    past.outage("04-10 12:00", "04-10 12:10").see("04-10 14:00", check=Check.FAILURES)
    report = past.see("04-10 15:00", check=Check.TOOL, subject="book").report()

    assert told(report, "harm", "seconds_to_fix") == [("outage", 3.5 * HOUR), ("fault", 4 * HOUR)]
    assert spent(report)["down"] == 10 * MINUTE
    assert spent(report)["answering-with-a-fault"] == 4.5 * HOUR - 10 * MINUTE - 1


def test_a_mute_hides_no_outage_though_it_joins_them_into_one_incident(past):
    with past.watched().context.db.write() as tx:
        mute(tx, past.line, timedelta(days=3), "engineer", "", at("04-10 00:00"))
    past.outage("04-10 12:00", "04-10 13:00").outage("04-10 13:10", "04-10 13:15")
    report = past.outage("04-11 12:00", "04-11 12:30").report()

    assert told(report, "incident", "seconds_to_fix", "was_muted") == [
        (1, seconds, True) for seconds in (HOUR, 5 * MINUTE, 30 * MINUTE)
    ]
    assert spent(report)["down"] == 95 * MINUTE


def test_time_switched_to_staff_is_neither_up_nor_down_unless_the_switch_fails_too(past):
    past.watched().outage("04-10 12:00").at("04-10 12:05")
    switch.record_manual(past.context, past.line, "engineer")
    past.see("04-10 13:00", Cause.BYPASS_BROKEN, Check.ROUTE).see("04-10 13:10", check=Check.ROUTE)
    switch.restore(past.at("04-10 14:05").context, past.line, None, "engineer")
    report = past.see("04-10 14:06").report()

    assert (spent(report)["switched-to-staff"], spent(report)["down"]) == (110 * MINUTE, 16 * MINUTE)
    assert report["incidents"][0]["switched_at"] == at("04-10 12:05").isoformat()
    assert report["availability"]["percent"] == 99.7


def test_an_outage_closed_without_proof_was_not_fixed(past):
    with past.watched().outage("04-10 12:00").context.db.write() as tx:
        close(tx, incidents.all_open(tx)[0], "The check has gone.", at("04-10 13:00"), proven=False)
    report = past.report()
    assert (told(report, "seconds_to_fix"), spent(report)["no-proof"]) == ([(None,)], 21 * HOUR)


def test_time_that_was_not_seen_is_never_up(past):
    runs = (at("03-02 09:00"), at("04-10 00:00")), (at("04-12 00:00"), at("05-02 00:00"))
    past.watched(*runs, (at("04-13 00:00"), at("04-14 00:00")), since="04-02 00:00")
    blind = {"outcome": Outcome.UNKNOWN}
    for when in ("04-20 00:00", "04-20 01:00"):  # an audit that cannot run hides no outage
        past.see(when, Cause.CANNOT_AUDIT, Check.AUDIT, **blind)
    past.see("04-21 00:00", Cause.CANNOT_PROBE, **blind).see("04-21 01:00", Cause.CANNOT_PROBE, **blind)
    with past.see("04-21 06:00").context.db.write() as tx:
        watches.follow(tx, [], at("04-30 00:00"))
    report = past.report()

    unseen = {"not-watched": 2 * DAY, "monitoring-off": 2 * DAY, "blind": 6 * HOUR}
    assert spent(report) == {"answering": APRIL - sum(unseen.values()), **unseen}
    assert (report["availability"]["seen_percent"], report["incidents"]) == (85.83, [])


def test_rounds_from_cron_cover_short_waits_and_a_call_vouches_for_a_day(past):
    rounds = [at("04-10 00:00") + timedelta(minutes=10 * each) for each in range(2 * 144)]
    past.watched(*((each, each) for each in rounds), probed=False, is_daemon=False).called(rounds[0])
    assert spent(past.report()) == {
        "answering": 26 * HOUR,
        "no-proof": 22 * HOUR + 5 * MINUTE,
        "monitoring-off": 28 * DAY - 5 * MINUTE,
    }


@pytest.mark.parametrize("minutes", [30, 60])
def test_slower_rounds_give_the_daemons_figure_and_missed_rounds_still_show(past, minutes):
    rounds = [at("03-31 00:00") + timedelta(minutes=each) for each in range(0, 32 * 24 * 60, minutes)]
    rounds = [each for each in rounds if not at("04-20 00:00") < each < at("04-20 06:00")]
    past.watched(*((each, each) for each in rounds), is_daemon=False).outage("04-10 12:00", "04-10 13:00")
    report = past.report()
    assert report["availability"]["percent"] == 99.86
    assert spent(report)["monitoring-off"] == 6 * HOUR - 1.5 * minutes * MINUTE


def test_before_runs_were_recorded_the_routine_probes_show_that_we_were_there(past):
    past.watched((at("04-25 00:00"), at("05-10 00:00"))).outage("04-10 12:00", "04-10 13:00")
    past.world.sql("DELETE FROM probes WHERE id IN (45, 46)")  # so 14 to 17 April has none
    report = past.report()
    assert (report["availability"]["percent"], spent(report)["monitoring-off"]) == (99.84, 3 * DAY)


def test_a_month_that_nobody_watched_claims_nothing(world):
    result = world.cli("report", "clinic", "--month", "2026-12", "--out", world.folder, "--json")
    assert (result.json()["availability"]["percent"], "No part of 2026-12" in result.err) == (None, True)
    page = (world.folder / "clinic-report-2026-12.html").read_text()
    assert ("We could see none" in page, "no record of calls" in page) == (True, True)


@pytest.mark.parametrize(
    ("month", "error"), [("2027-13", "not a month"), ("", "not a month"), ("2027-04", "not begun")]
)
def test_a_bad_month_is_refused(world, month, error):
    result = world.cli("report", "clinic", "--month", month)
    assert (result.code, error in result.err) == (2, True)


def test_every_cause_that_a_client_could_feel_has_words():
    ours = (Concern.BLINDNESS, Concern.PROBING)
    unworded = [
        cause for cause, case in CASES.items() if case.concern not in ours and not what_happened(cause)
    ]
    assert unworded == [Cause.STILL_BYPASSED]


def test_each_moment_gets_the_first_label_that_covers_it():
    chance, times = random.Random(9), [at("04-01 00:00") + timedelta(hours=each) for each in range(24)]
    for _ in range(300):
        coats = {
            label: [tuple(chance.choices(times, k=2)) for _ in range(chance.randrange(4))] for label in "abc"
        }
        painted = paint((times[4], times[20]), coats, "rest")
        for moment in times:
            covering = [label for label, periods in coats.items() if any(a <= moment < b for a, b in periods)]
            expected = [*covering, "rest"][: times[4] <= moment < times[20]]
            assert [label for label, (start, end) in painted if start <= moment < end] == expected
