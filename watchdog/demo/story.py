"""A day at a dental clinic whose line breaks in four ways."""

import random
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from watchdog.core.observation import Cause
from watchdog.core.words import span
from watchdog.demo.simulation import Simulation
from watchdog.reports.calls import latest_calls
from watchdog.reports.incidents import recent_incidents
from watchdog.store import probes

ZONE = ZoneInfo("America/New_York")
MONDAY, TUESDAY = date(2027, 3, 1), date(2027, 3, 2)
CALLS_A_DAY, HISTORY_DAYS, PROBES_A_DAY = 45, 21, 16
LONGEST_WAIT = timedelta(hours=5)
CONFIG = """
public_url: {url}
accounts:
  twilio: {{provider: twilio, account_sid: {net.account_sid}, auth_token: {net.auth_token},
           probe_from: {net.probe_from}, base_url: "{net.url}", poll_every: 10m}}
  retell: {{provider: retell, api_key: {net.api_key}, base_url: "{net.url}", poll_every: 10m}}
people:
  engineer: {{notify: "{inbox}"}}
lines:
  clinic:
    name: Example Dental
    timezone: {zone}
    country: US
    hours: Mo-Fr 08:00-17:00
    public_number: +1 202 555 0100
    agent_number: +1 202 555 0101
    telephony: twilio
    agent: {{account: retell, id: agent_clinic}}
    probe: {{question: "What are your opening hours?", expect: [eight, monday], per_day: {probes}}}
"""


@dataclass(frozen=True)
class Fault:
    name: str
    title: str
    cause: Cause


FAULTS = [
    Fault("broken-forwarding", "The phone company drops the forwarding", Cause.BROKEN_FORWARDING),
    Fault("mute-agent", "The agent picks up and says nothing", Cause.MUTE_AGENT),
    Fault("no-webhook", "Calls work, but the post-call event stops coming", Cause.NO_POST_CALL_EVENT),
]


def tell(say: Callable[[str], None]) -> bool:
    """Returns whether every fault was caught, named rightly and seen to end, with no other page."""
    say("This phone network is pretend: it runs on this machine, and no real call is placed.")
    say("The watchdog is the real one. Its clock jumps ahead whenever it has nothing to do.")
    with tempfile.TemporaryDirectory() as folder, Simulation(Path(folder), _at(MONDAY, 8)) as world:
        story = _Story(world, say)
        results = [story.healthy_line(), *map(story.break_and_mend, FAULTS), story.silent_morning()]
    say(
        "\nEvery fault was caught, and every recovery told."
        if all(results)
        else "\nThe watchdog MISSED something above."
    )
    return all(results)


class _Story:
    def __init__(self, world: Simulation, say: Callable[[str], None]) -> None:
        self.world, self.net, self.say = world, world.network, say
        self.line = self.net.add_line(webhook_url=f"{world.url}/hooks/retell")
        self.chance = random.Random(1)
        self.scenes = self.pages_shown = 0

    def healthy_line(self) -> bool:
        past = (MONDAY - timedelta(days=ago) for ago in range(HISTORY_DAYS, 0, -1))
        history = [at for day in past if day.weekday() < 5 for at in self.arrivals(day)]
        self.net.add_history(self.line, history)
        for at in self.arrivals(MONDAY):
            self.net.ring(self.line, at)
        self.scene("A healthy line")
        config = CONFIG.format(
            url=self.world.url,
            net=self.net,
            inbox=self.net.inbox_url("engineer"),
            zone=ZONE,
            probes=PROBES_A_DAY,
        )
        self.world.config_file.write_text(config)
        self.world.start()
        with self.world.daemon.context.db.read() as tx:
            read = sum(
                call.backfilled for call in latest_calls(tx, line="clinic", unmatched=False, limit=10_000)
            )
        self.note(f"It has read {read} past calls, and may place {PROBES_A_DAY} test calls a day.")
        self.world.run(timedelta(minutes=45))
        with self.world.daemon.context.db.read() as tx:
            probe = probes.latest(tx, "clinic", done=True)
        passed = probe is not None and probe.passed and not self.show_pages()
        self.note(
            f"{probe.verdict.observation.evidence} Nobody was paged."
            if passed and probe and probe.verdict
            else "NOT HEALTHY."
        )
        return passed

    def break_and_mend(self, fault: Fault) -> bool:
        self.scene(fault.title)
        self.net.set_fault(fault.name)
        caught = self.expect_alert(fault.cause, self.world.clock.now())
        self.net.clear_fault(fault.name)
        self.note("Somebody fixes it.")
        return self.expect_recovery() and caught

    def silent_morning(self) -> bool:
        self.world.run(_at(TUESDAY, 8) - self.world.clock.now())
        quiet_night = not self.show_pages()
        self.scene("A silent morning: test calls pass, yet no customer gets through")
        self.note(
            "The night was as quiet as every other" + (", and nobody was paged." if quiet_night else ".")
        )
        caught = self.expect_alert(Cause.SILENCE, self.world.clock.now())
        self.net.ring(self.line, self.world.clock.now() + timedelta(minutes=12))
        self.note("Somebody rings the phone company.")
        return self.expect_recovery() and caught and quiet_night

    def expect_alert(self, cause: Cause, broken_at: datetime) -> bool:
        paged = self.await_page()
        with self.world.daemon.context.db.read() as tx:
            causes = [
                each.cause for each in recent_incidents(tx, self.world.clock.now()) if not each.closed_at
            ]
        caught = paged and causes == [cause]
        self.note(f"Caught after {span(self.world.clock.now() - broken_at)}." if caught else "MISSED.")
        return caught

    def expect_recovery(self) -> bool:
        recovered = self.await_page() and self.net.pages[-1].title.startswith("RECOVERED")
        if not recovered:
            self.note("NO RECOVERY was announced.")
        return recovered

    def await_page(self) -> bool:
        self.world.run(LONGEST_WAIT, until=lambda: len(self.net.pages) > self.pages_shown)
        return self.show_pages() == 1

    def show_pages(self) -> int:
        new = self.net.pages[self.pages_shown :]
        self.pages_shown += len(new)
        for page in new:
            self.note(f"Page to {page.to}:")
            for paragraph in (page.title, *page.message.splitlines()):
                self.say(
                    textwrap.fill(
                        paragraph, 100, initial_indent=" " * 13 + "| ", subsequent_indent=" " * 13 + "| "
                    )
                )
        return len(new)

    def arrivals(self, day: date) -> Iterator[datetime]:
        for seconds in sorted(self.chance.randrange(9 * 3600) for _ in range(CALLS_A_DAY)):
            yield _at(day, 8) + timedelta(seconds=seconds)

    def scene(self, title: str) -> None:
        self.scenes += 1
        self.say(f"\n{self.scenes}. {title}")

    def note(self, text: str) -> None:
        self.say(f"  {self.world.clock.now().astimezone(ZONE):%a %H:%M}  {text}")


def _at(day: date, hour: int) -> datetime:
    return datetime.combine(day, time(hour), ZONE)
