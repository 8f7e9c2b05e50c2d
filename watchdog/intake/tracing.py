"""Ask Twilio where a call went on to."""

from dataclasses import replace

from watchdog.core.call import Onward, merge
from watchdog.core.errors import OutsideError
from watchdog.intake.record import interpret
from watchdog.jobs.context import Context
from watchdog.store.calls import StoredCall


def trace_call(context: Context, call_id: str) -> None:
    with context.db.read() as tx:
        leg = tx.get_one(StoredCall, int(call_id))
        transfers = tx.get_one(StoredCall, leg.part_of).facts.transfers if leg.part_of else ()
    if (twilio := context.vendors.twilios.get(leg.account)) is None:
        return
    try:
        traced = twilio.trace(leg.facts, {transfer.destination for transfer in transfers})
    except OutsideError as error:
        if error.status != 404:
            raise
        traced = replace(leg.facts, onward=Onward.NOWHERE)
    with context.db.write() as tx:
        leg = tx.get_one(StoredCall, leg.id)
        leg.facts = merge(leg.facts, traced)
        interpret(tx, context.settings, [leg], context.clock.now())
