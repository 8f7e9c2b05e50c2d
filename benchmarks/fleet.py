"""Fill a folder with an agency's config and database: python benchmarks/fleet.py FOLDER LINES CALLS DAYS

The calls are made up, seeded, and read by the real Retell reader, but written straight to the tables: through
the intake a million would take hours. The history ends at the moment of the fill.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import insert
from sqlmodel import Session, SQLModel

from watchdog.config.load import load_settings
from watchdog.config.settings import Line, Settings
from watchdog.core import vitals
from watchdog.core.backlog import Grievance, Particulars, Why
from watchdog.core.call import Call, Caller, Origin
from watchdog.core.incident import Concern
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, failed, passed
from watchdog.core.probe import Pickup, Purpose, Stage, Verdict
from watchdog.core.route import Branch, IfDown, Proof
from watchdog.incidents.diagnose import diagnose
from watchdog.store import backlog, incidents
from watchdog.store.audits import Audit
from watchdog.store.callers import StoredCaller
from watchdog.store.calls import StoredCall
from watchdog.store.checks import Standing
from watchdog.store.database import Database
from watchdog.store.errors import LoggedError
from watchdog.store.polls import Poll
from watchdog.store.probes import Probe
from watchdog.store.readings import StoredReading
from watchdog.store.routes import StoredProof
from watchdog.vendors.retell.calls import read_call

LINES_PER_ACCOUNT = 250
KEY, PROBE_FROM, PUBLIC_URL = "key", "+12025550199", "https://watch.example.com"
ZONES = ("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles")
BY_HOUR = np.array([1, 1, 1, 1, 1, 2, 4, 10, 50, 90, 95, 85, 65, 75, 80, 75, 60, 30, 12, 8, 5, 3, 2, 1])
BY_WEEKDAY = np.array([1.25, 1.05, 1, 1, 0.9, 0.25, 0.1])
PROBE_HOURS = (7.5, 10.5, 13.5, 16)
TOOL_FAILS, DAYS_BETWEEN_OUTAGES, DOWN_NOW = 0.02, 60, 0.005
PATIENCE = timedelta(seconds=8)
SAID = (
    "Thank you for calling Example Dental. How can I help you today?",
    "Hello, I would like to book a cleaning for some time next week.",
    "Of course. May I have your name, and which day suits you best?",
    "Tuesday morning would be good, as early as you have.",
    "One moment while I look at the calendar.",
    "All right, thank you very much.",
)


def number(line: int) -> str:
    return f"+1202{2000000 + line}"


def write_config(folder: Path, lines: int, *, vendors: str = "http://127.0.0.1:9", port: int = 8080) -> Path:
    """`vendors` is where every account, and the pager, is to be found."""
    groups = range(-(-lines // LINES_PER_ACCOUNT))
    accounts = "".join(
        f"  retell{n}: {{provider: retell, api_key: {KEY}{n}, base_url: '{vendors}'}}\n"
        f"  twilio{n}: {{provider: twilio, account_sid: AC{n:032}, auth_token: {KEY},"
        f" probe_from: '{PROBE_FROM}', base_url: '{vendors}'}}\n"
        for n in groups
    )
    entries = "".join(
        f"""  line{n}:
    name: Example Dental {n}
    timezone: {ZONES[n % len(ZONES)]}
    public_number: '{number(n)}'
    telephony: twilio{n // LINES_PER_ACCOUNT}
    agent: {{account: retell{n // LINES_PER_ACCOUNT}, id: agent_{n}}}
    fallback: {{ring: ['+1301{2000000 + n}']}}
"""
        for n in range(lines)
    )
    inbox = vendors.replace("http", "json", 1)
    (path := folder / "watchdog.yaml").write_text(
        f"""listen: 127.0.0.1:{port}
public_url: {PUBLIC_URL}
api_token: {KEY}-of-the-benchmark
accounts:
{accounts}people:
  engineer: {{name: On-call engineer, notify: ['{inbox}/page']}}
  front_desk: {{name: Front desk, notify: ['{inbox}/notice']}}
on_call:
  default: [{{notify: [engineer]}}]
defaults:
  country: US
  hours: Mo-Fr 08:00-17:00; PH off
  backlog_owner: front_desk
lines:
{entries}"""
    )
    return path


def retell_record(chance: random.Random, *, tool_fails: bool = False) -> dict[str, Any]:
    """A conversation with one booking in it. The caller adds its id, numbers and time."""
    timeline: list[dict[str, Any]] = []
    at = chance.uniform(0.5, 1.2)
    for turn in range(2 * chance.randint(3, 8) + 1):
        said, end = SAID[turn % len(SAID)], at + chance.uniform(3, 8)
        words = [{"word": said, "start": at, "end": end}]
        timeline.append({"role": "user" if turn % 2 else "agent", "content": said, "words": words})
        if turn == 4:
            run = {"tool_call_id": "1", "time_sec": end}
            reply = {
                "successful": not tool_fails,
                "content": "HTTP 503" if tool_fails else '{"booked": true}',
            }
            timeline.append(run | {"role": "tool_call_invocation", "name": "book", "arguments": "{}"})
            timeline.append(
                run | reply | {"role": "tool_call_result", "time_sec": end + chance.uniform(0.3, 1)}
            )
        at = end + chance.uniform(0.6, 1.6)
    return {
        "call_id": "call",
        "direction": "inbound",
        "call_status": "ended",
        "disconnection_reason": "user_hangup",
        "duration_ms": round(at * 1000),
        "latency": {"llm": {"p50": chance.randint(400, 800)}, "tts": {"p50": chance.randint(150, 300)}},
        "transcript_with_tool_calls": timeline,
    }


@dataclass(frozen=True)
class Sample:
    facts: Call
    caller: Caller
    readings: list[vitals.Vital]

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Sample":
        call = read_call(record, whole=True)
        shown = list(vitals.of_record(call, proves_life=True, patience=PATIENCE))
        return cls(replace(call, caller=Caller()), call.caller, shown)


class Filler:
    """Gathers one line's rows at a time."""

    def __init__(self, settings: Settings, days: int) -> None:
        self.settings, self.days, self.now = settings, days, datetime.now(UTC)
        self.chance, self.draws, self.ids = random.Random(1), np.random.default_rng(1), count(1)
        self.good = [Sample.of(retell_record(self.chance)) for _ in range(200)]
        self.bad = [Sample.of(retell_record(self.chance, tool_fails=True)) for _ in range(20)]
        self.rows: dict[type[SQLModel], list[dict[str, Any]]] = defaultdict(list)

    def add(self, table: type[SQLModel], **row: Any) -> None:
        self.rows[table].append(row)

    def write(self, tx: Session) -> None:
        for table, rows in self.rows.items():
            tx.connection().execute(insert(table), rows)
        self.rows.clear()

    def midnights(self, line: Line) -> list[datetime]:
        today = line.calendar.day_of(self.now)
        return [line.calendar.start_of(today - timedelta(ago)) for ago in range(self.days, -1, -1)]

    def call_times(self, line: Line, calls: int) -> Iterator[datetime]:
        days = self.midnights(line)
        hours = (np.array([day.timestamp() for day in days])[:, None] + 3600 * np.arange(24)).ravel()
        weights = np.outer(BY_WEEKDAY[[line.calendar.day_of(day).weekday() for day in days]], BY_HOUR).ravel()
        length = (self.now.timestamp() - 300 - hours).clip(0, 3600)
        chosen = self.draws.choice(len(hours), calls, p=weights * length / (weights @ length))
        times = np.sort(hours[chosen] + length[chosen] * self.draws.random(calls))
        return (datetime.fromtimestamp(at, UTC) for at in times.round(3).tolist())

    def add_call(self, line: Line, at: datetime) -> None:
        has_failed, call_id = self.chance.random() < TOOL_FAILS, next(self.ids)
        sample, vendor_id = self.chance.choice(self.bad if has_failed else self.good), f"call_{call_id:027x}"
        facts = replace(
            sample.facts,
            vendor_id=vendor_id,
            agent_id=line.agent.id,
            business_number=line.agent_number,
            started_at=at,
        )
        common = {"line": line.id, "at": at, "backfilled": False}
        self.add(
            StoredCall,
            id=call_id,
            account=line.agent.account,
            vendor_id=vendor_id,
            facts=facts,
            seen_at=at,
            origin=Origin.CUSTOMER,
            proves_life=True,
            is_relayed=True,
            **common,
        )
        for place, vital in enumerate(sample.readings):
            self.add(
                StoredReading, call_id=call_id, place=place, suspect=vital.is_suspect, **vars(vital), **common
            )
        if is_kept := self.now - at < self.settings.keep_details:
            phone = f"+1410{self.chance.randrange(2000000, 9999999)}"
            self.add(
                StoredCaller, call_id=call_id, number=phone, details=replace(sample.caller, number=phone)
            )
        if not has_failed:
            return
        for topic, _, mishap in vitals.mishaps(facts, sample.caller, sample.readings, PATIENCE):
            error = LoggedError.of(mishap, line.id, at, at).model_dump(exclude={"id"})
            error |= {"call_id": call_id, "vendor_id": vendor_id, "topic": topic}
            self.add(LoggedError, **error | ({} if is_kept else {"text": None}))
        if is_kept:
            self.add_missed_caller(line, call_id, phone, at)

    def add_missed_caller(self, line: Line, call_id: int, phone: str, at: datetime) -> None:
        rung_back_at = at + timedelta(hours=self.chance.uniform(1, 40))
        is_done = rung_back_at < self.now
        closed = {
            "closed_at": rung_back_at if is_done else None,
            "closed_by": "front_desk" if is_done else None,
        }
        self.add(backlog.Entry, id=call_id, line=line.id, number=phone, opened_at=at, told_at=at, **closed)
        self.add(
            backlog.Miss,
            call_id=call_id,
            entry_id=call_id,
            at=at,
            grievances=(Grievance(Why.TOOL_FAILED, "The tool book failed.", "book"),),
            particulars=Particulars(reason=SAID[1]),
            messages=0,
            settled=True,
        )

    def add_probes(self, line: Line) -> None:
        for midnight in self.midnights(line):
            for hour in PROBE_HOURS:
                at = midnight + timedelta(hours=hour + self.chance.uniform(-1, 1))
                if (done_at := at + timedelta(seconds=40)) < self.now:
                    seen = passed(
                        Check.PROBE, at, "The agent greeted a test call, and answered its question."
                    )
                    self.add_probe(line, seen, done_at)

    def add_probe(self, line: Line, seen: Observation, done_at: datetime) -> None:
        timings = (
            self.chance.randint(600, 1400),
            self.chance.randint(800, 1900),
            self.chance.randint(1900, 2500),
        )
        self.add(
            Probe,
            line=line.id,
            purpose=Purpose.ROUTINE,
            stage=Stage.DONE,
            crowd=line.agent.account,
            account=line.telephony,
            from_number=PROBE_FROM,
            to_number=line.public_number,
            question=line.probe.question,
            sid=f"CA{next(self.ids):032x}",
            pickup=Pickup.ANSWERED,
            seconds=25,
            created_at=seen.at,
            dialled_at=seen.at,
            ended_at=done_at,
            done_at=done_at,
            verdict=Verdict(seen, *timings, greeting_ended_ms=5000, greeted=True, arrived=True),
        )

    def add_outages(self, line: Line) -> None:
        for ago in self.draws.uniform(1, self.days, self.draws.poisson(self.days / DAYS_BETWEEN_OUTAGES)):
            at = self.now - timedelta(days=ago)
            self.add_outage(line, at, at + timedelta(minutes=self.chance.uniform(5, 120)))
        if self.chance.random() < DOWN_NOW:
            self.add_outage(line, self.now - timedelta(minutes=4), None)

    def add_outage(self, line: Line, at: datetime, over_at: datetime | None) -> None:
        seen = failed(Check.PROBE, at, "Two test calls rang out.", Cause.NO_ANSWER, Layer.PLATFORM)
        diagnosis, incident = diagnose([seen]), next(self.ids)
        proof = over_at and "The agent answered a test call."
        self.add(
            incidents.Incident,
            id=incident,
            storm=incident,
            line=line.id,
            concern=Concern.ANSWERING,
            symptoms=(seen,),
            diagnosis=diagnosis,
            round_severity=diagnosis.severity,
            steps_taken=1,
            acked_by="engineer",
            closed_at=over_at,
            proof=proof,
            **dict.fromkeys(("since", "opened_at", "round_began_at", "paged_at"), at),
        )
        self.add(incidents.Entry, incident_id=incident, at=at, text=f"Down: {diagnosis.summary}.")
        if over_at:
            self.add(incidents.Entry, incident_id=incident, at=over_at, text=f"Recovered. {proof}")

    def add_standing(self, line: Line) -> None:
        for check in (
            Check.PROBE,
            Check.CALLS,
            Check.SILENCE,
            Check.PLATFORM_LOG,
            Check.TWILIO_LOG,
            Check.AUDIT,
        ):
            at = self.now - timedelta(self.days)
            self.add(Standing, line=line.id, name=check, latest=passed(check, at, "All was well."), since=at)
        gets = dict.fromkeys(Layer, IfDown.UNKNOWN) | {
            Layer.PLATFORM: IfDown.STAFF,
            Layer.MODELS: IfDown.DEAD_AIR,
        }
        because = dict.fromkeys(Layer, "The fallback rings staff, and then takes a voicemail.")
        tree = Branch(line.agent_number, (Branch("the agent"), Branch("the fallback")))
        proof = Proof(tree, gets, because, (), (), {}, (), skips_the_agent=False, may_ring_for_probes=False)
        self.add(StoredProof, line=line.id, proved_at=self.now, proof=proof, known={})
        self.add(Audit, line=line.id, digest="", audited_at=self.now, findings=())


def fill(config: Path, calls: int, days: int) -> None:
    """A few lines are busy and most are quiet. Each has four probes a day, and an outage now and then."""
    settings = load_settings(config)
    filler = Filler(settings, days)
    sizes = filler.draws.lognormal(0, 1, len(settings.lines))
    shares = filler.draws.multinomial(calls, sizes / sizes.sum()).tolist()
    with closing(Database(settings.database)) as db, db.write() as tx:
        for account in settings.polled_accounts:
            began = filler.now - timedelta(days + 1)
            filler.add(Poll, account=account, watching_since=began, synced_at=filler.now, history_done=True)
        for line, share in zip(settings.lines.values(), shares, strict=True):
            for at in filler.call_times(line, share):
                filler.add_call(line, at)
            filler.add_probes(line)
            filler.add_outages(line)
            filler.add_standing(line)
            filler.write(tx)


if __name__ == "__main__":
    folder, (lines, calls, days) = Path(sys.argv[1]), map(int, sys.argv[2:])
    folder.mkdir(parents=True)
    fill(write_config(folder, lines), calls, days)
