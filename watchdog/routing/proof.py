"""What a caller gets when each layer of a line fails, as far as the settings prove it."""

from collections.abc import Sequence

from watchdog.config.settings import Line
from watchdog.core.finding import Level
from watchdog.core.layer import Layer
from watchdog.core.route import Branch, IfDown, Proof, Signpost
from watchdog.routing import at_twilio, binding, prompt_loops
from watchdog.routing.at_twilio import Verdict
from watchdog.routing.lookout import Lookout
from watchdog.routing.notes import Notes
from watchdog.routing.tracer import Tracer
from watchdog.store.bypasses import Bypass, Stage

CARRIER = (IfDown.UNKNOWN, "Only the phone company knows. Ask it for a failover number.")
MUTE_AGENT = (IfDown.DEAD_AIR, "The call has been answered, so no fallback runs.")
FAILED_TOOL = (IfDown.UNKNOWN, "It is up to the prompt: see `watchdog audit`.")
SUSPENDED = (IfDown.DEAD_AIR, "The Twilio account is suspended, so nothing runs.")
SENT_BACK = (IfDown.LOOP, "The agent sends the caller back to itself.")


def prove(lookout: Lookout, line: Line, signposts: Sequence[Signpost] | None, bypass: Bypass | None) -> Proof:
    """`signposts` is None where the agent's prompt is not known."""
    notes, tracer = Notes(lookout.settings, line), Tracer(lookout, line)
    is_suspended = binding.check_account(notes, lookout)
    twilio = at_twilio.follow(notes, lookout, tracer, bypass)
    bound = binding.check_binding(notes, lookout, goes_straight=twilio.goes_straight)
    never_ring = [number for number in line.fallback.ring if _must_not_ring(notes, tracer, number)]
    loops = prompt_loops.check(notes, tracer, signposts)

    verdicts: dict[Layer, Verdict] = {
        Layer.CARRIER: CARRIER,
        Layer.TELEPHONY: twilio.telephony,
        Layer.PLATFORM: twilio.platform,
        Layer.MODELS: twilio.platform if twilio.skips_the_agent else MUTE_AGENT,
        Layer.TOOLS: twilio.platform if twilio.skips_the_agent else SENT_BACK if loops else FAILED_TOOL,
        Layer.FALLBACK: twilio.fallback,
    }
    if is_suspended:
        verdicts |= dict.fromkeys((Layer.PLATFORM, Layer.MODELS, Layer.TOOLS, Layer.FALLBACK), SUSPENDED)
    tree = Branch(line.agent_number, twilio.tree + bound)
    if line.is_forwarded:
        tree = Branch(f"{line.public_number}, forwarding {line.forwarding}", (tree,))
    if bypass:
        how = " by hand" * bypass.is_manual
        unfinished = ", though the last flip did not finish" * (bypass.stage is not Stage.ON)
        tree = Branch(f"{tree.label}: {bypass.began_by} bypassed it{how}{unfinished}", tree.below)
    return Proof(
        tree=tree,
        if_down={layer: gets for layer, (gets, _) in verdicts.items()},
        because={layer: why for layer, (_, why) in verdicts.items()},
        findings=tuple(sorted(dict.fromkeys(notes.findings), key=lambda each: list(Level).index(each.level))),
        unread=tuple(dict.fromkeys(notes.unread + tracer.unread)),
        outline=notes.outline,
        never_ring=tuple(never_ring),
        skips_the_agent=twilio.skips_the_agent,
        may_ring_for_probes=twilio.may_ring_for_probes,
        wiring=twilio.wiring,
        usual_wiring=None if twilio.skips_the_agent else twilio.wiring,
    )


def _must_not_ring(notes: Notes, tracer: Tracer, number: str) -> bool:
    if way := tracer.leads_to_agent(number):
        says = f"is in fallback.ring, but leads back to the agent{way.when.value}: {way}. It is never rung."
        notes.add("fallback-loop", Level.ERROR, says, "Give a direct line or a mobile.", subject=number)
    return way is not None
