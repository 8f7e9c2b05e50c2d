"""Time every page of the dashboard over HTTP, for an agency with a year of calls.

    python benchmarks/dashboard.py [--lines 1000] [--calls 400000] [--folder DIR]

A folder that benchmarks/fleet.py has filled is used as it is; any other is filled first, which takes minutes.
The server runs no jobs, and its clock stands at the end of the history. The confirmations of a bypass and a
restore are left out, since they wait for Twilio. For the last rows, each line's latest incident is opened
again until they have been timed.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from uuid import uuid4

import fleet
import httpx
from sqlalchemy import func, update
from sqlmodel import Session, col, select

from watchdog.cli.output import print_table
from watchdog.config.load import load_settings
from watchdog.config.settings import Settings
from watchdog.core.clock import SteppedClock
from watchdog.core.incident import News
from watchdog.daemon.daemon import Daemon
from watchdog.outbox.pages import PAGE_SCOPE
from watchdog.outbox.storms import storm_thread
from watchdog.reports.status import status
from watchdog.store import links
from watchdog.store.calls import StoredCall
from watchdog.store.database import Database
from watchdog.store.incidents import Incident
from watchdog.store.links import Kind
from watchdog.store.pages import Page
from watchdog.store.polls import Poll
from watchdog.web.server import keep_pauses_short, listen_on, serving

DAYS, VISITS, TARGET_MS = 365, 9, 200
SUMMARY = "a summary's link, of every line"


def last_of_each_line(tx: Session) -> Sequence[Incident]:
    ids = select(func.max(Incident.id)).group_by(Incident.line)
    return tx.exec(select(Incident).where(col(Incident.id).in_(ids))).all()


@contextmanager
def every_line_down(db: Database) -> Iterator[int]:
    with db.write() as tx:
        ends = [{"id": each.id, "closed_at": each.closed_at} for each in last_of_each_line(tx)]
        tx.execute(update(Incident), [each | {"closed_at": None} for each in ends])
    try:
        yield len(ends)
    finally:
        with db.write() as tx:
            tx.execute(update(Incident), ends)


def paged_about(tx: Session, about: Sequence[Incident], now: datetime) -> str:
    """The link of one message that told of them all."""
    sent = {"person": "engineer", "destination": 0, "news": News.DOWN, "owed_at": now, "sent_at": now}
    batch, thread = uuid4().hex, storm_thread(tx, about[0])
    tx.add_all(pages := [Page(incident_id=each.id, batch=batch, thread=thread, **sent) for each in about])
    tx.flush()
    return f"/{PAGE_SCOPE}/{links.issue(tx, PAGE_SCOPE, str(pages[0].id), now + timedelta(hours=1))}"


def addresses(tx: Session, settings: Settings, clock: SteppedClock) -> dict[str, str]:
    """The first visit to each line's page has to learn that line's week, so no two of them share a line."""
    now, by_calls = clock.now(), select(StoredCall.line).group_by(StoredCall.line)
    busiest, second, *_ = tx.exec(by_calls.order_by(func.count().desc())).all()
    latest = last_of_each_line(tx)
    incident = max(latest, key=lambda each: each.since)
    assert busiest
    own, desk, book = (
        links.address("", links.make(tx, kind, subject, now, timedelta(hours=1)))
        for kind, subject in (
            (Kind.OPERATOR, "Operator"),
            (Kind.PERSON, "front_desk"),
            (Kind.RUNBOOK, busiest),
        )
    )
    return {
        "all lines": own,
        "all lines, a person's": desk,
        "all lines, last page": f"{own}/lines?page={len(settings.lines)}",
        "search": f"{own}/lines?q=dental+7",
        "the busiest line": f"{own}/line/{busiest}",
        "the next, over four weeks": f"{own}/line/{second}?days=28",
        "a page's link": paged_about(tx, [incident], now),
        SUMMARY: paged_about(tx, latest, now),
        "an incident": f"{own}/incident/{incident.id}",
        "acknowledge": f"{own}/acknowledge/{incident.id}",
        "mute": f"{own}/mute/{busiest}",
        "switched by hand": f"{own}/by-hand/{busiest}",
        "backlog": f"{own}/backlog",
        "backlog, a person's": f"{desk}/backlog",
        "runbook, view-only": book,
        "runbook, the operator's": f"{own}/runbook/{busiest}",
    }


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds on the wall, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def visits(work: Callable[[], object]) -> list[tuple[float, float]]:
    return [timed(work) for _ in range(1 + VISITS)]


def measure(config: Path) -> None:
    settings = load_settings(config)
    with closing(Database(settings.database)) as db, db.write() as tx:
        clock = SteppedClock(max(poll.synced_at for poll in tx.exec(select(Poll)) if poll.synced_at))
        paths, calls = addresses(tx, settings, clock), tx.exec(select(func.count(col(StoredCall.id)))).one()
    listener = listen_on("127.0.0.1", 0)
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False, timeout=60
    )

    def fetch(path: str) -> None:
        client.get(path, follow_redirects=True).raise_for_status()

    def read_status() -> None:
        with daemon.context.db.read() as tx:
            status(tx, settings, list(settings.lines.values()), clock.now())

    with closing(Daemon(settings, clock, serving=True)) as daemon, serving(daemon, listener), client:
        keep_pauses_short()  # as `watchdog run` does
        client.get("/healthz")
        line = next(iter(settings.lines.values()))
        line.calendar.closures_on(clock.now().date())  # loads the holidays, as a daemon's first job does
        work = {name: partial(fetch, path) for name, path in paths.items()}
        work |= {
            "baseline: /healthz": partial(client.get, "/healthz"),
            "baseline: `status` in full": read_status,
        }
        times = {name: visits(each) for name, each in work.items()}
        in_a_storm = {name: paths[name] for name in ("all lines", "an incident", SUMMARY)}
        with every_line_down(daemon.context.db) as down:
            for name, path in (in_a_storm | {"that link's lines": f"{paths[SUMMARY]}/lines"}).items():
                times[f"{down:,} down: {name}"] = visits(partial(fetch, path))

    def usual(name: str, which: int) -> float:
        return statistics.median(each[which] for each in times[name][1:])

    print(f"{len(settings.lines):,} lines, {calls:,} calls. Milliseconds; the target is {TARGET_MS}.")
    print_table(
        ["PAGE", "FIRST", "MEDIAN", "FIRST CPU", "MEDIAN CPU", "OF `status`"],
        (
            [
                name,
                *(f"{ms:.0f}" for ms in (first[0], usual(name, 0), first[1], usual(name, 1))),
                f"{usual(name, 1) / usual('baseline: `status` in full', 1):.2f}",
            ]
            for name, (first, *_) in times.items()
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1000)
    parser.add_argument("--calls", type=int, default=400_000)
    parser.add_argument("--folder", type=Path)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = asked.folder or Path(scratch)
        if not (folder / "watchdog.yaml").exists():
            folder.mkdir(parents=True, exist_ok=True)
            fleet.fill(fleet.write_config(folder, asked.lines), asked.calls, DAYS)
        measure(folder / "watchdog.yaml")
