"""The agency's last month. The real watchdog lives through each incident, and leaps the days between."""

from collections.abc import Callable
from datetime import datetime, timedelta

from watchdog.capture import entries
from watchdog.demo.keep.agency import TRADES, Agency
from watchdog.demo.keep.leap import leap
from watchdog.demo.stage import ZONE
from watchdog.incidents.acknowledge import acknowledge
from watchdog.routing import switch
from watchdog.store import backlog, incidents
from watchdog.store.incidents import Incident

BEGINNING = datetime(2027, 1, 31, 21, tzinfo=ZONE)
LONGEST_WAIT = timedelta(hours=2)
ENGINEER = "engineer"


def live_through(agency: Agency) -> None:
    month = _Month(agency)
    agency.world.start()
    month.wait(2)  # for each line's first probe
    leap(agency, datetime(2027, 2, 11, 10, 20, tzinfo=ZONE))
    month.mute_agent()
    leap(agency, datetime(2027, 2, 24, 14, 5, tzinfo=ZONE))
    month.dead_trunk()
    agency.break_("vets", "calendar-token-expired")  # which is first noticed where the leap lands
    leap(agency, datetime(2027, 3, 2, 14, 10, tzinfo=ZONE))
    month.today()


class _Month:
    def __init__(self, agency: Agency) -> None:
        self.agency, self.world = agency, agency.world

    def mute_agent(self) -> None:
        self.agency.break_("dental", "mute-agent")
        self.ring("dental")
        self.take_on("dental", after=3)
        self.wait(6)
        self.mend("dental")
        self.ring_back("dental")

    def dead_trunk(self) -> None:
        self.agency.break_("dental", "sip-503")
        self.ring("dental")
        self.take_on("dental", after=2)
        self.bypass("dental")
        self.wait(9)
        self.agency.mend("dental")
        context, line = self.agency.context, self.agency.lines["dental"]
        switch.restore(
            context, line, switch.plan_restore(context, line, overwrite=False, keep=False), ENGINEER
        )
        self.mend("dental")

    def today(self) -> None:
        self.wait(1)  # for the probes that fell due during the leap
        self.ring_back(*TRADES)
        self.bypass("salon")
        self.agency.break_("salon", "staff-away")
        self.agency.break_("vets", "tool-down")
        self.agency.break_("plumbing", "mute-agent")
        self.ring("salon", "vets", "plumbing")
        self.until(lambda: self.open_on("plumbing") and self.open_on("vets"))

    def ring(self, *keys: str) -> None:
        for key in keys:
            self.agency.ring(key)

    def take_on(self, *keys: str, after: int) -> None:
        self.until(lambda: all(map(self.open_on, keys)))
        self.wait(after)
        context = self.agency.context
        with context.db.write() as tx:
            for incident in incidents.all_open(tx):
                acknowledge(tx, context.settings, incident, ENGINEER, "by link", context.clock.now())

    def bypass(self, key: str) -> None:
        context = self.agency.context
        switch.bypass(context, switch.plan_bypass(context, self.agency.lines[key], overwrite=False), ENGINEER)

    def mend(self, *keys: str) -> None:
        for key in keys:
            self.agency.mend(key)
        self.until(lambda: not any(map(self.open_on, keys)))
        self.wait(2)

    def ring_back(self, *keys: str) -> None:
        with self.agency.context.db.write() as tx:
            for key in keys:
                waiting = [entry.id for entry in backlog.entries(tx, line=key)]
                owner = self.agency.lines[key].backlog_owner or ""
                entries.close(
                    tx, waiting, by=owner, note="Rung back, and booked.", now=self.world.clock.now()
                )

    def open_on(self, key: str) -> list[Incident]:
        with self.agency.context.db.read() as tx:
            return list(incidents.every_open_on(tx, key))

    def wait(self, minutes: int) -> None:
        self.world.run(timedelta(minutes=minutes))

    def until(self, condition: Callable[[], object]) -> None:
        self.world.run(LONGEST_WAIT, until=condition)
