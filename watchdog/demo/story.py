"""Two days at a dental clinic whose line breaks in one way after another."""

import random
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path

from watchdog.core.observation import Cause
from watchdog.demo import crm, outage
from watchdog.demo.simulation import Simulation
from watchdog.demo.stage import PRETEND, ZONE, Stage
from watchdog.reports.calls import latest_calls
from watchdog.store import probes

MONDAY, TUESDAY = date(2027, 3, 1), date(2027, 3, 2)
CALLS_A_DAY, HISTORY_DAYS, PROBES_A_DAY = 36, 14, 12
A_CALL = timedelta(minutes=2)
CONFIG = """
public_url: {url}
accounts:
  twilio: {{provider: twilio, account_sid: {net.account_sid}, auth_token: {net.auth_token},
           probe_from: {net.probe_from}, base_url: "{net.url}", poll_every: 30m}}
  vapi: {{provider: vapi, api_key: {net.api_key}, webhook_secret: {net.webhook_secret},
         base_url: "{net.url}", poll_every: 30m}}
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
    fallback: {{ring: [+1 202 555 0102]}}
    agent: {{account: vapi, id: agent_clinic}}
    probe: {{question: "What are your opening hours?", expect: [eight, monday], per_day: {probes},
            transcribe: false}}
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
LATER_SCENES = [outage.callback_loop, outage.dead_platform, outage.kill_switch, crm.crm_outage]


def tell(say: Callable[[str], None], stopped: threading.Event) -> bool:
    """Returns whether every fault was caught, named rightly and seen to end, with no other page."""
    say(PRETEND)
    say("The watchdog is the real one. Its clock jumps ahead whenever it has nothing to do.")
    with tempfile.TemporaryDirectory() as folder, Simulation(Path(folder), _at(MONDAY, 13), stopped) as world:
        story = _Story(world, say)
        results = [story.healthy_line(), *map(story.break_and_mend, FAULTS), story.silent_morning()]
        results += [scene(story) for scene in LATER_SCENES]
    say(
        "\nEvery fault was caught, and every recovery told."
        if all(results)
        else "\nThe watchdog MISSED something above."
    )
    say("To see the dashboard, and break lines yourself: watchdog demo --keep")
    return all(results)


class _Story(Stage):
    def __init__(self, world: Simulation, say: Callable[[str], None]) -> None:
        super().__init__(world, say)
        self.chance = random.Random(1)

    def healthy_line(self) -> bool:
        past = (MONDAY - timedelta(days=ago) for ago in range(HISTORY_DAYS, 0, -1))
        history = [at for day in past if day.weekday() < 5 for at in self.arrivals(day)]
        today, now = list(self.arrivals(MONDAY)), self.world.clock.now()
        self.net.add_history(self.line, history + [at for at in today if at < now - A_CALL])
        for at in today:
            if at >= now:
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
        self.world.run(timedelta(minutes=15))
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

    def arrivals(self, day: date) -> Iterator[datetime]:
        for seconds in sorted(self.chance.randrange(9 * 3600) for _ in range(CALLS_A_DAY)):
            yield _at(day, 8) + timedelta(seconds=seconds)


def _at(day: date, hour: int) -> datetime:
    return datetime.combine(day, time(hour), ZONE)
