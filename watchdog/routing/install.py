"""Set a line's fallback where Twilio really looks, print it for pasting, or play it to a person."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError, UserError
from watchdog.core.route import Entry, Handler, Number
from watchdog.core.words import count
from watchdog.jobs.context import Context
from watchdog.routing.choice import NO_FALLBACK, weigh
from watchdog.routing.lookout import Lookout
from watchdog.routing.settings_diff import change
from watchdog.routing.targets import configured, is_hosted, rehearsal
from watchdog.routing.tracer import Tracer
from watchdog.routing.watch import changed_on_purpose
from watchdog.store import bypasses
from watchdog.vendors.twilio.fallback import Answer

LONGEST_REHEARSAL = timedelta(minutes=5)


@dataclass(frozen=True)
class Installation:
    line: Line
    entry: Entry
    handler: Handler
    remarks: list[str]

    @property
    def differences(self) -> list[str]:
        name = "disaster recovery URL" if self.entry.kind == "trunk" else "fallback URL"
        old = self.entry.fallback
        return [f"{name} of {self.entry}: {change(old, self.handler)}"] * (old != self.handler)


def plan_install(context: Context, line: Line) -> Installation:
    refusal = f"No fallback was installed for {line.id}."
    with context.db.read() as tx:
        if bypasses.at_twilio(tx, line.id):
            raise UserError(refusal, cause="It is bypassed.", fix="Run `watchdog restore` first.")
    if not (handler := configured(context.settings, line)):
        raise UserError(refusal, cause="The config gives it none.", fix=NO_FALLBACK)
    with _looking(context, line, refusal) as (lookout, number, entry):
        candidate = weigh(lookout, line, entry, handler)
        in_force = weigh(lookout, line, entry, entry.fallback) if entry.fallback else candidate
        sharers = lookout.sharers(line.telephony or "", number)
    if not candidate.is_fit:
        raise UserError(refusal, cause=candidate.remark, fix="Mend it, and run this again.")
    if candidate.worth < in_force.worth:
        raise UserError(
            refusal,
            cause=f"{candidate.remark} The one in force, {in_force.handler}, is better.",
            fix="Improve the new one, or first clear the old one in Twilio's console.",
        )
    owners = [context.settings.line_by_number.get(each.number) for each in sharers]
    if strangers := sum(not (owner and configured(context.settings, owner) == handler) for owner in owners):
        raise UserError(
            refusal,
            cause=f"{entry} also serves {count(strangers, 'other number')}, whose callers would get it.",
            fix=f"Give this number a {entry.kind} of its own, or use the watchdog's fallback for all.",
        )
    remarks = [candidate.remark] * bool(candidate.remark)
    remarks += [f"This also covers {owner.id}." for owner in owners if owner]
    return Installation(line, entry, handler, remarks)


def install(context: Context, plan: Installation, by: str) -> None:
    line, refusal = plan.line, f"No fallback was installed for {plan.line.id}."
    assert line.telephony
    with _looking(context, line, refusal) as (_, _, entry):
        if entry != plan.entry:
            raise UserError(refusal, cause="Its routing has just changed.", fix="Run the command again.")
        context.vendors.twilios[line.telephony].numbers.set_fallback(entry, plan.handler)
    with _looking(context, line, refusal) as (_, _, entry):
        if entry.fallback != plan.handler:
            raise UserError(refusal, cause="Twilio accepted the change, but does not show it.")
    with context.db.write() as tx:
        changed_on_purpose(tx, line, f"{by} set the {plan.differences[0]}", context.clock.now())


def ring(context: Context, line: Line, person: str) -> Handler:
    """They get what a caller would: the fallback in force, else the one that the config gives."""
    refusal = f"{person} was not rung."
    with _looking(context, line, refusal) as (lookout, _, entry):
        with context.db.read() as tx:
            in_force = entry.voice if bypasses.at_twilio(tx, line.id) else entry.fallback
        if not (handler := in_force or configured(context.settings, line)):
            raise UserError(refusal, cause="The line has no fallback.", fix=NO_FALLBACK)
        if Tracer(lookout, line).leads_to_agent(person):
            raise UserError(refusal, cause="That number leads to an agent.", fix="Give your own mobile.")
        if not (candidate := weigh(lookout, line, entry, handler)).is_fit:
            raise UserError(refusal, cause=candidate.remark)
        assert line.telephony
        played = rehearsal(context.settings, line) if is_hosted(context.settings, handler) else handler
        twilio = context.vendors.twilios[line.telephony]
        twilio.play(played, to=person, from_=line.agent_number, at_most=LONGEST_REHEARSAL)
    return handler


def bins(lookout: Lookout, line: Line) -> dict[str, str]:
    """By name, in the order in which to create them. A Bin cannot branch, so voicemail follows every dial."""
    numbers, words = Tracer(lookout, line).ringable(line), line.fallback
    made, main = {"done": Answer(words)}, Answer(words).apologise()
    if numbers:
        made["screen"] = Answer(words).screen(line.name, accept="URL_OF_DONE")
        main.ring(numbers, caller_id=line.agent_number, screen="URL_OF_SCREEN", then=None)
    made["fallback"] = main.take_voicemail(then="URL_OF_DONE")
    # Twilio reads {{ in a Bin as the start of a template.
    return {name: str(answer).replace("{", "&#123;") for name, answer in made.items()}


@contextmanager
def _looking(context: Context, line: Line, refusal: str) -> Iterator[tuple[Lookout, Number, Entry]]:
    lookout = Lookout(context.settings, context.vendors, context.clock.now())
    try:
        if not (line.telephony and (number := lookout.number_of(line))):
            cause = "Its agent_number is in no Twilio account that the line names."
            raise UserError(refusal, cause=cause, fix="Set telephony in the line's config.")
        yield lookout, number, lookout.entry(line.telephony, number)
    except OutsideError as error:
        raise UserError(refusal, cause=str(error)) from None
