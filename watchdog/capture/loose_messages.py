"""Messages that came without the id of their call."""

import json
from datetime import timedelta

from sqlmodel import Session

from watchdog.core.backlog import TAKE_MESSAGE
from watchdog.core.call import Caller
from watchdog.store import callers, calls
from watchdog.store.calls import StoredCall
from watchdog.vendors import payloads
from watchdog.vendors.loose import mapping

SKEW = timedelta(minutes=1)


def loose_messages(tx: Session, row: StoredCall, caller: Caller) -> list[StoredCall]:
    """Those that this call's record shows to be its own."""
    if not (taken := {_words_of(each.arguments) for each in caller.tools if each.name == TAKE_MESSAGE}):
        return []
    during = calls.between(tx, row.line, row.at - SKEW, row.ended_at + SKEW, row.account)
    loose = [each for each in during if not each.is_at_its_vendor]
    people = callers.of_calls(tx, (each.id for each in loose))
    return [
        each
        for each in loose
        if any(_words_of(said.arguments) in taken for said in people.get(each.id, Caller()).messages)
    ]


def _words_of(arguments: str) -> frozenset[str]:
    """Of a tool's arguments, however their JSON is spaced, ordered or escaped."""
    try:
        return frozenset(payloads.filled(mapping(json.loads(arguments))).values())
    except (ValueError, RecursionError):
        return frozenset([arguments])
