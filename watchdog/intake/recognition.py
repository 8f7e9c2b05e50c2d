"""Tell our probes from customers, even when forwarding has rewritten the caller ID."""

from collections.abc import Sequence
from datetime import timedelta
from difflib import SequenceMatcher

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import Caller, Direction, Speaker
from watchdog.store import callers, calls, probes
from watchdog.store.calls import StoredCall
from watchdog.store.probes import Probe

EARLIEST = timedelta(seconds=30)  # before we dialled, by a vendor's clock
LATEST = timedelta(minutes=2)  # after it, in Twilio's queue and ringing
RIVALRY = 2 * LATEST  # two probes this close could both claim a call, and the nearer one does
SAME_WORDS = 0.75


def recognise(tx: Session, line: Line, dialled: Sequence[Probe]) -> Sequence[StoredCall]:
    """Give each probe the best call in each account's log. Returns every call that was considered."""
    considered: dict[int, StoredCall] = {}
    for probe in dialled:
        assert probe.dialled_at
        nearby = calls.between(tx, line.id, probe.dialled_at - EARLIEST, probe.dialled_at + LATEST)
        rivals = probes.dialled_between(tx, line.id, probe.dialled_at - RIVALRY, probe.dialled_at + RIVALRY)
        own = [row for row in nearby if min(rivals, key=lambda rival: _gap(rival, row)) is probe]
        people = callers.of_calls(tx, (row.id for row in own))
        likeness = {row.id: _likeness(line, probe, row, people.get(row.id, Caller())) for row in own}
        best_last = sorted(own, key=lambda row: (likeness[row.id], -_gap(probe, row)))
        chosen = {row.account: row.id for row in best_last if likeness[row.id]}
        for row in own:
            row.probe_id = probe.id if chosen.get(row.account) == row.id else None
            considered[row.id] = row
    return list(considered.values())


def _gap(probe: Probe, row: StoredCall) -> timedelta:
    return abs(row.at - (probe.dialled_at or row.at))


def _likeness(line: Line, probe: Probe, row: StoredCall, caller: Caller) -> int:
    if row.facts.direction is Direction.OUTBOUND or row.facts.on_web:
        return 0
    if caller.number == probe.from_number:
        return 3
    said = " ".join(turn.text for turn in caller.transcript or () if turn.speaker is Speaker.CALLER)
    if said:
        # The question and little else: a customer who asks the same thing goes on talking.
        alike = SequenceMatcher(None, said[:600].casefold(), probe.question.casefold()).ratio()
        return 2 if alike >= SAME_WORDS else 0
    rewritten = row.facts.business_number and caller.number in (None, line.public_number, line.agent_number)
    return 1 if rewritten else 0
