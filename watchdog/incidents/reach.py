"""Ways in which a line's on-call policy may fail to reach anybody."""

from collections.abc import Iterator

from watchdog.config.settings import Line, Settings
from watchdog.outbox.notify import service_of


def gaps_in_reach(settings: Settings, line: Line) -> Iterator[str]:
    rung = dict.fromkeys(name for step in settings.steps_for(line) for name in step.call)
    for name in rung:
        if not settings.can_ring(name):
            lack = (
                "no Twilio account has a probe_from" if settings.people[name].phone else "they have no phone"
            )
            yield f"{name} is under `call:`, but cannot be rung: {lack}."
    services = {"twilio" for name in rung if settings.can_ring(name)} | {
        service_of(address.get_secret_value())
        for name in settings.on_call_for(line)
        for address in settings.people[name].notify
    }
    if services == {"twilio"}:
        yield (
            "Twilio is the only way to reach anyone on call, so nobody would hear that Twilio is down."
            " Add a notify address on another service."
        )
