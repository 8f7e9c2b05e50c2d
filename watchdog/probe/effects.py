"""What a probe set off that it should not have."""

import re

from watchdog.core.call import Call, ToolOutcome
from watchdog.core.words import printable

_READS = re.compile(r"(get|check|list|find|look|search|fetch|read|query|retrieve)", re.IGNORECASE)
_WRITES = set(
    """add book cancel capture create delete enroll insert leave log notify register reschedule reserve save
    schedule send submit take transfer update""".split()
)


def side_effects(record: Call | None) -> str:
    """The transfers, and the tools whose names say that they write, in a probe's record."""
    if record is None:
        return ""
    ran = [run.name for run in record.tools if not run.built_in and run.outcome is not ToolOutcome.NOT_RUN]
    effects = [f"the tool {printable(name, 60)}" for name in dict.fromkeys(ran) if _writes(name)]
    return " and ".join([*effects, "a transfer"] if record.transfers else effects)


def _writes(tool_name: str) -> bool:
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", tool_name)}
    return not _READS.match(tool_name) and not words.isdisjoint(_WRITES)
