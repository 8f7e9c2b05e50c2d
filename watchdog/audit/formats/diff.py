"""What `--fix` would change. Only the values concerned are shown: the lines around them may hold secrets."""

import json
from collections.abc import Iterator

from watchdog.audit.fix import Change, Plan
from watchdog.audit.formats.text import shown_path, wrapped


def as_diff(plan: Plan) -> Iterator[str]:
    for rewrite in plan.rewrites:
        name = shown_path(rewrite.document.name)
        yield from (f"--- {name}", f"+++ {name}")
        for change in rewrite.changes:
            key = json.dumps(change.edit.at.pointer.rpartition("/")[2])
            lineno = rewrite.document.lineno(change.edit.at.pointer)
            yield f"@@ line {lineno} @@ {change.subject}: {change.why}"
            if change.old is not None:
                yield f"-{key}: {json.dumps(change.old)}"
            yield f"+{key}: {json.dumps(change.edit.value)}"
        yield ""
    for why, subjects in plan.left_alone.items():
        yield from wrapped(f"Left alone, as {why}: {', '.join(subjects)}.", indent="")
    if not plan.rewrites:
        yield "There is nothing that --fix can safely change."


def as_json_diff(plan: Plan, *, applied: bool) -> dict[str, object]:
    return {
        "applied": applied,
        "changes": [_change(change) for rewrite in plan.rewrites for change in rewrite.changes],
        "left_alone": [
            {"subject": each, "why": why} for why, subjects in plan.left_alone.items() for each in subjects
        ],
    }


def _change(change: Change) -> dict[str, object]:
    values = {"old": change.old, "new": change.edit.value}
    return {**vars(change.edit.at), "subject": change.subject, **values, "why": change.why}
