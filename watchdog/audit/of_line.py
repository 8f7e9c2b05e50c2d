"""The audit of one line's own agents, as the daemon stores it and as `check` makes it afresh."""

from collections.abc import Mapping

from watchdog.audit.keepers import keepers
from watchdog.audit.latency import Latency
from watchdog.audit.measured import line_expectations
from watchdog.audit.report import audit
from watchdog.config.settings import Line, Settings
from watchdog.core.agent import Role
from watchdog.core.finding import Finding
from watchdog.core.traits import AwaitedTool, Traits
from watchdog.exports.of_line import agents_of
from watchdog.exports.read import Exports


def audit_agents(
    settings: Settings, line: Line, exports: Exports, latencies: Mapping[str, Latency]
) -> tuple[tuple[Finding, ...], Traits]:
    """Raises UnreadableError for a mistake in the policy file."""
    report = audit(exports, lambda agent: line_expectations(settings, line, agent, latencies))
    own = agents_of(line, exports)
    reviews = [review for review in report.reviews if review.agent in own]
    speakers = [review for review in reviews if review.agent.role is Role.PHONE]
    findings = dict.fromkeys(each for review in reviews for each in report.reviews[review])
    p99s = {name: latency.p99_ms for name, latency in latencies.items()}
    tools = {
        tool.name: AwaitedTool(tool.name, tool.timeout.ms if tool.timeout else None, p99s.get(tool.name))
        for review in speakers
        for tool in review.awaited_tools
    }
    return tuple(filter(report.counts, findings)), Traits(
        awaited_tools=tuple(tools.values()),
        transfers=tuple(dict.fromkeys(each.name for review in reviews for each in review.live_transfers)),
        keeps_details=bool(speakers) and all(map(keepers, speakers)),
    )
