"""What a probe set off that it should not have."""

import re

from watchdog.core.call import Call, ToolOutcome
from watchdog.core.words import printable

_READS = re.compile(r"(get|check|list|find|look|search|fetch|read|query|retrieve)", re.IGNORECASE)
_WRITES = {
    *("add", "book", "cancel", "capture", "create", "delete", "enroll", "insert", "leave", "log", "notify"),
    *(
        "register",
        "reschedule",
        "reserve",
        "save",
        "schedule",
        "send",
        "submit",
        "take",
        "transfer",
        "update",
    ),
}


def side_effects(record: Call | None) -> str:
    """The transfers, and the tools whose names say that they write, in a probe's record."""
    ran = (
        [run.name for run in record.tools if not run.built_in and run.outcome is not ToolOutcome.NOT_RUN]
        if record
        else []
    )
    writes = [
        printable(name, 60)
        for name in dict.fromkeys(ran)
        if not _READS.match(name) and _WRITES & {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)}
    ]
    return " and ".join(
        [*(f"the tool {name}" for name in writes), *(["a transfer"] if record and record.transfers else [])]
    )
