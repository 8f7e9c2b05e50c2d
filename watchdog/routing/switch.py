"""The kill switch. Each flip is planned, shown to a person, and then made one verified write at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError, UserError
from watchdog.core.incident import FELT_BY_CALLERS
from watchdog.core.observation import Check, passed
from watchdog.core.route import Handler, Number
from watchdog.incidents.acknowledge import acknowledge
from watchdog.incidents.changes import CONCERNED
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.routing.by_hand import cannot_switch
from watchdog.routing.choice import for_bypass
from watchdog.routing.lookout import Lookout
from watchdog.routing.rewiring import Rewiring
from watchdog.routing.settings_diff import describe, is_between
from watchdog.routing.watch import changed_on_purpose
from watchdog.routing.way_back import misses_the_agent
from watchdog.store import bypasses, incidents
from watchdog.store.bypasses import Bypass, Stage

KEEP = "Connect the number to the agent at Twilio, then run `watchdog restore --keep`."
Record = tuple[Stage, Number | None, Number | None]


@dataclass(frozen=True)
class Flip:
    line: Line
    account: str
    before: Number
    after: Number
    remarks: list[str] = field(default_factory=list)
    misses_the_agent: bool = False  # though it is a restore

    @property
    def differences(self) -> list[str]:
        return describe(self.before, self.after)


def plan_bypass(context: Context, line: Line, *, overwrite: bool) -> Flip:
    earlier, lookout = _open(context, line), _lookout(context)
    saved = earlier.saved if earlier else None
    try:
        now = _read_back(context, earlier) if earlier and saved else lookout.number_of(line)
        if not (now and (account := earlier.account if earlier and saved else line.telephony)):
            raise cannot_switch(line, "Its agent_number is in no Twilio account that the line names.")
        if earlier and not earlier.is_manual:
            _stop_on_drift(line, earlier, now, overwrite=overwrite)
        # Chosen afresh each time: the last fallback may be why somebody is flipping it again.
        original = saved or now
        target, behind, remarks = for_bypass(lookout, line, account, original)
    except OutsideError as error:
        raise cannot_switch(line, str(error)) from None
    if miss := misses_the_agent(lookout, line, account, original):
        remarks.append(
            f"The settings that are saved do not reach the agent: {miss.why}. "
            "`watchdog restore` will not reconnect it: that must be done at Twilio."
        )
    if earlier and earlier.is_manual:
        remarks.append(
            "It was bypassed by hand before. `watchdog restore` will not undo what was done elsewhere."
        )
    fallback = behind or Handler(method=original.fallback.method)
    after = replace(original, voice=target, fallback=fallback, app="", trunk="")
    return Flip(line, account, now, after, remarks)


def bypass(context: Context, flip: Flip, by: str) -> None:
    """`by` is a person's key where that is known, since two clients may each have a "Front desk"."""
    line, name = flip.line, context.settings.name_of(by)
    with context.db.write() as tx:
        now, earlier = context.clock.now(), bypasses.open_on(tx, line.id)
        row = earlier or Bypass(line=line.id, began_at=now, began_by=name, touched_at=now)
        was = _record_of(row) if earlier else None
        if not row.saved:
            row.account, row.saved = flip.account, flip.before
        row.applied = flip.after
        tx.add(row)
        _begin(tx, context, row, Stage.SWITCHING)
    applied = flip.after
    if _rewire(context, flip, row, was):  # a URL that Twilio would not clear is nobody's change
        with _explained(line.id):
            applied = _read_back(context, row)
    with context.db.write() as tx:
        current = _still_ours(tx, row)
        current.stage, current.applied = Stage.ON, applied
        if was != (Stage.ON, row.saved, flip.after) or flip.before != flip.after:
            _tell(tx, context, line, row, f"{name} sent its calls to {flip.after.voice}, past the agent")
            _take_on(tx, context, line, by)


def record_manual(context: Context, line: Line, by: str) -> None:
    name = context.settings.name_of(by)
    with context.db.write() as tx:
        now, earlier = context.clock.now(), bypasses.open_on(tx, line.id)
        if earlier and earlier.is_manual:
            return
        if earlier and earlier.stage is Stage.ON:
            raise UserError(f"{line.id} is already bypassed at Twilio.", fix="Run `watchdog restore` first.")
        # After a flip that Twilio would not finish, the snapshot stays.
        row = earlier or Bypass(line=line.id, began_at=now, began_by=name, touched_at=now)
        row.stage, row.applied, row.touched_at = Stage.ON, None, now
        tx.add(row)
        _tell(tx, context, line, row, f"{name} switched its calls past the agent by hand")
        _take_on(tx, context, line, by)


def plan_restore(context: Context, line: Line, *, overwrite: bool, keep: bool) -> Flip | None:
    """None where there is nothing to write: it was switched by hand, or its settings are to be kept."""
    if not (row := _open(context, line)):
        raise UserError(f"{line.id} is not bypassed.", fix="`watchdog route` shows where its calls go.")
    if keep or not (row.saved and row.account):
        return None
    with _explained(line.id):
        now = _read_back(context, row)
    _stop_on_drift(line, row, now, overwrite=overwrite)
    if not (miss := misses_the_agent(_lookout(context), line, row.account, row.saved)):
        return Flip(line, row.account, now, row.saved)
    if miss.is_gone:
        raise UserError(f"{line.id} cannot be restored.", cause=f"Its {miss.why}.", fix=KEEP)
    if miss.is_dead and now != row.saved and not overwrite:
        raise UserError(
            f"Callers of {line.id} would reach nobody, so it was left bypassed.",
            cause=f"With the saved settings, {miss.why}.",
            fix="Mend that, and run this again. --overwrite goes on regardless.",
        )
    remark = f"The saved settings do not reach the agent: {miss.why}."
    return Flip(line, row.account, now, row.saved, [remark], misses_the_agent=True)


def restore(context: Context, line: Line, flip: Flip | None, by: str) -> list[str]:
    """Returns what could not be put back. That is only ever a URL which does not decide the route."""
    name = context.settings.name_of(by)
    with context.db.write() as tx:
        if not (row := bypasses.open_on(tx, line.id)):
            return []
        was = _record_of(row)
        _begin(tx, context, row, Stage.RESTORING)
    left = _rewire(context, flip, row, was) if flip else []
    with context.db.write() as tx:
        row = _still_ours(tx, row)
        row.ended_at, row.ended_by = context.clock.now(), name
        done = (
            "sent its calls back to the agent" if flip and not flip.misses_the_agent else "ended the bypass"
        )
        _tell(tx, context, line, row, f"{name} {done}")
    return left


def _rewire(context: Context, flip: Flip, row: Bypass, was: Record | None) -> list[str]:
    """If it fails having changed nothing, the record goes back to what it `was`, or away."""

    def unless_overruled() -> None:
        with context.db.read() as tx:
            _still_ours(tx, row)

    rewiring = Rewiring(context.vendors.twilios[flip.account].numbers, flip.before, flip.after)
    with _explained(row.line):
        try:
            return rewiring.run(unless_overruled)
        except OutsideError:
            if not rewiring.may_have_written:
                with context.db.write() as tx:
                    current = _still_ours(tx, row)
                    if was:
                        current.stage, current.saved, current.applied = was
                    else:
                        tx.delete(current)
            raise


def _stop_on_drift(line: Line, row: Bypass, now: Number, *, overwrite: bool) -> None:
    assert row.saved
    applied = row.applied or row.saved
    cut_short = row.stage is not Stage.ON and is_between(now, row.saved, applied)
    if not (overwrite or cut_short or now in (row.saved, applied)):
        raise UserError(
            f"The number of {line.id} has been changed since it was bypassed, so it was left alone.",
            cause=f"{'; '.join(describe(applied, now))}.",
            fix="Add --overwrite to replace that change, or run `watchdog restore --keep` to leave it.",
        )


def _record_of(row: Bypass) -> Record:
    return row.stage, row.saved, row.applied


def _lookout(context: Context) -> Lookout:
    return Lookout(context.settings, context.vendors, context.clock.now(), asks_platforms=False)


def _open(context: Context, line: Line) -> Bypass | None:
    with context.db.write() as tx:
        bypasses.follow_renames(tx, context.settings.lines)
        return bypasses.open_on(tx, line.id)


def _read_back(context: Context, row: Bypass) -> Number:
    assert row.saved
    if not (twilio := context.vendors.twilios.get(row.account or "")):
        raise UserError(f"The account {row.account}, in which {row.line} was bypassed, has left the config.")
    try:
        return twilio.numbers.by_id(row.saved.id)
    except OutsideError as error:
        if error.status != 404:
            raise
        raise UserError(f"{row.saved.number} has left the account {row.account}.", fix=KEEP) from None


def _begin(tx: Session, context: Context, row: Bypass, stage: Stage) -> None:
    row.stage, row.touched_at = stage, context.clock.now()
    enqueue(tx, Kind.REMIND_OF_BYPASS, row.line, row.touched_at)


def _still_ours(tx: Session, row: Bypass) -> Bypass:
    current = bypasses.open_on(tx, row.line)
    if current is None or (current.id, current.stage) != (row.id, row.stage):
        raise UserError(f"Somebody else is flipping the switch of {row.line}.", fix="See `watchdog status`.")
    return current


def _tell(tx: Session, context: Context, line: Line, row: Bypass, done: str) -> None:
    now = context.clock.now()
    for incident in (
        *incidents.every_open_on(tx, line.id),
        *incidents.closed_since(tx, row.began_at, line.id),
    ):
        hears_of_every_change = incident.concern in CONCERNED and not incident.closed_at
        if incident.concern in FELT_BY_CALLERS and not hears_of_every_change:
            incidents.note(tx, incident.id, now, f"Changed: {done}.")
    changed_on_purpose(tx, line, done, now)
    observe(tx, context, line, passed(Check.BYPASS, now, f"{done}."))
    for kind in (Kind.REMIND_OF_BYPASS, Kind.JUDGE_SILENCE):
        enqueue(tx, kind, line.id, now)


def _take_on(tx: Session, context: Context, line: Line, by: str) -> None:
    """Whoever flips the switch has the outage, so nobody else need be woken for it."""
    settings = context.settings
    for incident in incidents.unsettled(tx, line.id):
        if incident.concern in FELT_BY_CALLERS and not incident.acked_by:
            acknowledge(
                tx,
                settings,
                incident,
                settings.person_called(by),
                "with the kill switch",
                context.clock.now(),
            )


@contextmanager
def _explained(line_id: str) -> Iterator[None]:
    try:
        yield
    except OutsideError as error:
        fix = (
            "Run the command again: it goes on from where it stopped. `watchdog route` shows where calls go."
        )
        raise UserError(f"The switch of {line_id} was not flipped.", cause=str(error), fix=fix) from None
