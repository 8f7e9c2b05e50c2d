"""The last scene: the CRM goes down, and no caller is lost."""

from datetime import timedelta

from watchdog.capture import replay
from watchdog.capture.listing import describe
from watchdog.core.observation import Cause
from watchdog.demo.stage import Stage
from watchdog.store import backlog, parcels

CALLER = "+14155550123"
MORE_CONFIG = """\
    backlog_owner: engineer
    relay_to: {url}
"""


def crm_outage(stage: Stage) -> bool:
    stage.scene("Somebody switches off the workflow behind the CRM")
    world, net = stage.world, stage.net
    world.stop()
    world.config_file.write_text(world.config_file.read_text() + MORE_CONFIG.format(url=net.crm_url))
    world.start()
    stage.note(
        "The line now has a relay_to, and a backlog_owner, who hears of the caller who left a voicemail."
    )
    stage.show_pages()

    broken_at, context = world.clock.now(), world.daemon.context
    for fault in ("tool-down", "crm-inactive"):
        net.set_fault(fault)
    net.ring(stage.line, caller=CALLER, name="Pat Example", wants="a filling")
    stage.note("A caller asks for an appointment. The booking tool fails, and the agent says goodbye.")
    was_told = stage.await_page() and CALLER in net.pages[-1].message
    caught = stage.expect_alert(Cause.RELAY_DOWN, broken_at)

    for fault in ("tool-down", "crm-inactive"):
        net.clear_fault(fault)
    world.run(timedelta(minutes=1))
    with context.db.read() as tx:
        parked, [*_, entry] = parcels.stuck(tx), describe(tx, context.settings, backlog.entries(tx))
    sent = [each for each in replay.send_parked(context, parked, None) if not each.error]
    stage.note(f"It is switched on again. `watchdog backlog replay` sends {len(sent)} parked events.")
    recovered = stage.expect_recovery()
    stage.note(f"`watchdog backlog` still has {entry.name}, {entry.number}, who wants {entry.reason}.")
    has_arrived = any(CALLER.encode() in each.body for each in net.crm)
    return was_told and caught and recovered and has_arrived and len(sent) == len(parked)
