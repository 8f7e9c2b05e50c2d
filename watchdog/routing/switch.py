"""The kill switch. Each flip is planned, shown to a person, and then made one verified write at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError, UserError
from watchdog.core.observation import Check, passed
from watchdog.core.route import Handler, Number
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
from watchdog.store import bypasses
from watchdog.store.bypasses import Bypass, Stage


@dataclass(frozen=True)
class Flip:
    line: Line
    account: str
    before: Number
    after: Number
    remarks: list[str] = field(default_factory=list)

    @property
    def differences(self) -> list[str]:
        return describe(self.before, self.after)


def plan_bypass(context: Context, line: Line, *, overwrite: bool) -> Flip:
    earlier = _open(context, line)
    if earlier and earlier.is_manual:
        raise UserError(f"{line.id} is already bypassed by hand.", fix="Run `watchdog restore` first.")
    lookout = Lookout(context.settings, context.vendors, context.clock.now(), asks_platforms=False)
    try:
        now = _read_back(context, earlier) if earlier else lookout.number_of(line)
        if not (now and (account := earlier.account if earlier else line.telephony)):
            raise cannot_switch(line, "Its agent_number is in no Twilio account that the line names.")
        if earlier and earlier.applied and now != earlier.saved:
            _stop_on_drift(line, earlier, now, overwrite=overwrite)
            return Flip(line, account, now, earlier.applied)
        target, behind, remarks = for_bypass(lookout, line, lookout.entry(account, now))
    except OutsideError as error:
        raise cannot_switch(line, str(error)) from None
    fallback = behind or Handler(method=now.fallback.method)
    return Flip(line, account, now, replace(now, voice=target, fallback=fallback, app="", trunk=""), remarks)


def bypass(context: Context, flip: Flip, by: str) -> None:
    line = flip.line
    with context.db.write() as tx:
        now, earlier = context.clock.now(), bypasses.open_on(tx, line.id)
        row = earlier or Bypass(
            line=line.id, began_at=now, began_by=by, touched_at=now, account=flip.account, saved=flip.before
        )
        is_news = not (earlier and earlier.stage is Stage.ON) or flip.before != flip.after
        row.applied = flip.after
        tx.add(row)
        _begin(tx, context, row, Stage.SWITCHING)
    rewiring = _rewiring(context, flip)
    try:
        _run(context, rewiring, row)
    except UserError:
        if not (earlier or rewiring.may_have_written):  # so there is nothing to restore
            with context.db.write() as tx:
                tx.delete(_still_ours(tx, row))
        raise
    with context.db.write() as tx:
        _still_ours(tx, row).stage = Stage.ON
        if is_news:
            _tell(tx, context, line, f"{by} sent its calls to {flip.after.voice}, past the agent")


def record_manual(context: Context, line: Line, by: str) -> None:
    with context.db.write() as tx:
        now = context.clock.now()
        if earlier := bypasses.open_on(tx, line.id):
            if earlier.is_manual:
                return
            raise UserError(f"{line.id} is already bypassed at Twilio.", fix="Run `watchdog restore` first.")
        tx.add(Bypass(line=line.id, stage=Stage.ON, began_at=now, began_by=by, touched_at=now))
        _tell(tx, context, line, f"{by} switched its calls past the agent by hand")


def plan_restore(context: Context, line: Line, *, overwrite: bool, keep: bool) -> Flip | None:
    """None where there is nothing to write: it was switched by hand, or its settings are to be kept."""
    if not (row := _open(context, line)):
        raise UserError(f"{line.id} is not bypassed.", fix="`watchdog route` shows where its calls go.")
    if keep or not (row.saved and row.account):
        return None
    with _explained(line.id):
        now = _read_back(context, row)
    _stop_on_drift(line, row, now, overwrite=overwrite)
    return Flip(line, row.account, now, row.saved)


def restore(context: Context, line: Line, flip: Flip | None, by: str) -> list[str]:
    """Returns what could not be put back. That is only ever a URL which the trunk makes idle."""
    with context.db.write() as tx:
        if not (row := bypasses.open_on(tx, line.id)):
            return []
        _begin(tx, context, row, Stage.RESTORING)
    left = _run(context, _rewiring(context, flip), row) if flip else []
    with context.db.write() as tx:
        row = _still_ours(tx, row)
        row.ended_at, row.ended_by = context.clock.now(), by
        _tell(tx, context, line, f"{by} {'sent its calls back to the agent' if flip else 'ended the bypass'}")
    return left


def _rewiring(context: Context, flip: Flip) -> Rewiring:
    return Rewiring(context.vendors.twilios[flip.account].numbers, flip.before, flip.after)


def _run(context: Context, rewiring: Rewiring, row: Bypass) -> list[str]:
    def unless_overruled() -> None:
        with context.db.read() as tx:
            _still_ours(tx, row)

    with _explained(row.line):
        return rewiring.run(unless_overruled)


def _stop_on_drift(line: Line, row: Bypass, now: Number, *, overwrite: bool) -> None:
    assert row.saved and row.applied
    cut_short = row.stage is not Stage.ON and is_between(now, row.saved, row.applied)
    if not (overwrite or cut_short or now in (row.saved, row.applied)):
        raise UserError(
            f"The number of {line.id} has been changed since it was bypassed, so it was left alone.",
            cause=f"{'; '.join(describe(row.applied, now))}.",
            fix="Add --overwrite to replace that change, or run `watchdog restore --keep` to leave it.",
        )


def _open(context: Context, line: Line) -> Bypass | None:
    with context.db.read() as tx:
        return bypasses.open_on(tx, line.id)


def _read_back(context: Context, row: Bypass) -> Number:
    assert row.saved
    if not (twilio := context.vendors.twilios.get(row.account or "")):
        raise UserError(f"The account {row.account}, in which {row.line} was bypassed, has left the config.")
    return twilio.numbers.by_id(row.saved.id)


def _begin(tx: Session, context: Context, row: Bypass, stage: Stage) -> None:
    row.stage, row.touched_at = stage, context.clock.now()
    enqueue(tx, Kind.REMIND_OF_BYPASS, row.line, row.touched_at)


def _still_ours(tx: Session, row: Bypass) -> Bypass:
    current = bypasses.open_on(tx, row.line)
    if current is None or (current.id, current.stage) != (row.id, row.stage):
        raise UserError(f"Somebody else is flipping the switch of {row.line}.", fix="See `watchdog status`.")
    return current


def _tell(tx: Session, context: Context, line: Line, done: str) -> None:
    now = context.clock.now()
    changed_on_purpose(tx, line, done, now)
    observe(tx, context, line, passed(Check.BYPASS, now, f"{done}."))
    for kind in (Kind.REMIND_OF_BYPASS, Kind.JUDGE_SILENCE):
        enqueue(tx, kind, line.id, now)


@contextmanager
def _explained(line_id: str) -> Iterator[None]:
    try:
        yield
    except OutsideError as error:
        fix = (
            "Run the command again: it goes on from where it stopped. `watchdog route` shows where calls go."
        )
        raise UserError(f"The switch of {line_id} was not flipped.", cause=str(error), fix=fix) from None
