"""Three scenes: a loop in the prompt, a dead platform, and the kill switch."""

import copy
from datetime import timedelta

from watchdog.core.observation import Cause
from watchdog.demo.stage import Stage
from watchdog.routing import install, switch
from watchdog.routing.lookout import Lookout
from watchdog.routing.now import survey
from watchdog.sandbox import Call

STAFF = "+12025550102"
LOOPING_RULE = "If a tool fails, ask the caller to call us at two oh two, five five five, oh one hundred."


def callback_loop(stage: Stage) -> bool:
    stage.scene("The prompt's way out leads straight back in")
    stage.line.prompt, context = LOOPING_RULE, stage.world.daemon.context
    stage.note(f'Somebody adds: "{LOOPING_RULE}"')
    lookout = Lookout(context.settings, context.vendors, context.clock.now())
    findings = survey(lookout, context.settings.lines["clinic"], bypass=None).proof.findings
    stage.note("`watchdog route` says:")
    stage.quote(f"{finding.rule}: {finding.message}" for finding in findings)
    stage.line.prompt = None
    return {finding.rule for finding in findings} == {"no-fallback", "callback-loop"}


def dead_platform(stage: Stage) -> bool:
    stage.scene("The voice platform vanishes, and nobody is at the desk")
    context = stage.world.daemon.context
    plan = install.plan_install(context, context.settings.lines["clinic"])
    install.install(context, plan, by="engineer")
    stage.note("`watchdog route --install` has given the trunk a fallback.")
    stage.world.run(timedelta(minutes=3))
    stage.net.set_fault("platform-down")
    call = _ring(stage)
    stage.note("A caller hears:")
    stage.quote(call.heard)
    stage.note("They leave a voicemail." if call.voicemail else "They are LOST.")
    stage.show_pages()
    return stage.expect_alert(Cause.ON_FALLBACK, call.answered_at or context.clock.now()) and call.voicemail


def kill_switch(stage: Stage) -> bool:
    stage.scene("The kill switch")
    context, number = stage.world.daemon.context, stage.net.number(stage.line)
    line, original = context.settings.lines["clinic"], copy.copy(number)
    switch.bypass(context, flip := switch.plan_bypass(context, line, overwrite=False), by="engineer")
    stage.note("`watchdog bypass` changes:")
    stage.quote([*flip.differences, *flip.remarks])
    stage.net.add_phone(STAFF, "accepts")
    reached_staff = _ring(stage).bridged_to == STAFF
    stage.note(
        "The front desk presses 1, and takes the next call." if reached_staff else "NOBODY was reached."
    )

    stage.net.clear_fault("platform-down")
    switch.restore(
        context, line, switch.plan_restore(context, line, overwrite=False, keep=False), by="engineer"
    )
    outcome = "every setting is as it was" if number == original else "the settings DIFFER"
    stage.note(f"The platform is back. After `watchdog restore`, {outcome}.")
    return stage.expect_recovery() and reached_staff and number == original


def _ring(stage: Stage) -> Call:
    call = stage.net.ring(stage.line)
    stage.world.run(timedelta(minutes=5), until=lambda: not call.is_live())
    return call
