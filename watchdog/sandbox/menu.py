"""A phone menu on the public number, which forwards the call once the right key is pressed."""

from dataclasses import replace
from typing import TYPE_CHECKING

from watchdog.sandbox import inbound, sentences, talk
from watchdog.sandbox.attempt import Attempt
from watchdog.sandbox.calls import Line, Progress, Sound, Speech
from watchdog.sandbox.timeline import Process

if TYPE_CHECKING:
    from watchdog.sandbox.exchange import Exchange

PROMPTS = 3
WAIT_SECONDS = 5.0
GLANCE_SECONDS = 0.5


def offer(exchange: "Exchange", attempt: Attempt, line: Line) -> Process:
    """Keys pressed before the first prompt begins are lost. After the last prompt, the menu hangs up."""
    call, timeline = attempt.call, exchange.world.timeline

    def now() -> float:
        return call.offset(timeline.now())

    call.in_twiml = True
    yield from exchange.answer(attempt)
    yield talk.TURN_GAP_SECONDS
    opened = now()
    for _ in range(PROMPTS):
        call.speech.append(prompt := Speech("carrier", sentences.MENU, now()))
        while now() < prompt.end + WAIT_SECONDS:
            yield GLANCE_SECONDS
            keys = "".join(key.name for key in call.sounds if key.ours and key.start >= opened)
            if line.menu_digits in keys or (call.by_customer and now() >= prompt.end):
                prompt.cut_at(now())
                yield from _forward(exchange, attempt, line, now())
                return


def _forward(exchange: "Exchange", attempt: Attempt, line: Line, offset: float) -> Process:
    call, world = attempt.call, exchange.world
    ringing = Sound.endless("ringback", offset)

    def on_answer() -> Process:
        ringing.until = call.offset(world.timeline.now())
        return iter(())

    onward = replace(attempt, progress=Progress(status="ringing"), on_answer=on_answer)
    call.sounds.append(ringing)
    call.branches.append(onward.progress)
    yield from inbound.receive(exchange, onward, world.account.number_of(line))
    onward.progress.finish(onward.outcome, world.timeline.now())
