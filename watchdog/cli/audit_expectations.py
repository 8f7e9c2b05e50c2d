"""What `watchdog audit` holds each agent to: its options, else the agent's line, else the defaults."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from watchdog.audit.policy import Policy, policy_file, read_policy
from watchdog.audit.review import Expectations
from watchdog.audit.rules import RULES
from watchdog.cli.setup import DEFAULT_CONFIG, reading, settings_from
from watchdog.core.agent import Agent
from watchdog.core.clock import SystemClock
from watchdog.core.durations import parse_duration
from watchdog.core.errors import UserError
from watchdog.exports.gather import Unreadable
from watchdog.exports.syntax import UnreadableError

if TYPE_CHECKING:
    from watchdog.config.settings import Settings


def expectations(
    config: Path, patience: str | None, reason: str | None, unreadable: list[Unreadable]
) -> Callable[[Agent], Expectations]:
    """A policy file with a mistake is added to `unreadable`, and waives nothing."""
    caller_patience = None if patience is None else parse_duration(patience)
    settings = _settings_if_any(config)
    of_line = _by_line(settings) if settings else lambda _: Expectations()
    nearest = cache(policy_file)

    @cache
    def policy(path: Path | None) -> Policy:
        try:
            return read_policy(path, RULES)
        except UnreadableError as error:
            unreadable.append(Unreadable(str(path), str(error)))
            return Policy()

    def expect(agent: Agent) -> Expectations:
        usual = of_line(agent)
        return replace(
            usual,
            caller_patience=caller_patience or usual.caller_patience,
            no_transfer_reason=reason or usual.no_transfer_reason,
            policy=policy(nearest(Path(agent.at.file).parent)),
        )

    return expect


def _settings_if_any(config: Path) -> "Settings | None":
    if config != DEFAULT_CONFIG:
        return settings_from(config)
    try:
        return settings_from(config) if config.exists() else None
    except UserError:
        # CI has the repository's config, and none of the secrets that it names.
        print(f"{config} is not used, as it does not load. `watchdog status` says why.", file=sys.stderr)
        return None


def _by_line(settings: "Settings") -> Callable[[Agent], Expectations]:
    """An agent's line is the first whose `agent.exports` holds its file, or whose `agent.id` is its id."""
    lines = list(settings.lines.values())[::-1]
    by_path = {os.path.realpath(export): line for line in lines for export in line.agent.exports}
    by_id = {line.agent.id: line for line in lines}

    @cache
    def of_line(line_id: str) -> Expectations:
        line, latencies = settings.lines[line_id], {}
        if not isinstance(settings.database, Path) or settings.database.exists():
            from watchdog.audit.measured import measured_latencies

            with reading(settings) as tx:
                latencies = measured_latencies(tx, line_id, SystemClock().now())
        return Expectations(line.caller_patience, line.no_transfer_reason, latencies)

    def of_agent(agent: Agent) -> Expectations:
        files = [Path(os.path.realpath(file)) for file in agent.files[:2]]
        holders = [by_path.get(str(each)) for file in files for each in (file, *file.parents)]
        line = by_id.get(agent.id) or next(filter(None, holders), None)
        return of_line(line.id) if line else Expectations()

    return of_agent
