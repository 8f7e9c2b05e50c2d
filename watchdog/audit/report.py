"""Apply every rule to every agent."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from watchdog.audit.graph import Graph
from watchdog.audit.review import Expectations, Fault, Review
from watchdog.audit.rules import RULES
from watchdog.audit.workflows import Workflows
from watchdog.core.agent import Agent, Role
from watchdog.core.finding import Finding, Level
from watchdog.exports.read import Exports


@dataclass(frozen=True)
class AuditReport:
    exports: Exports
    reviews: Mapping[Review, list[Finding]]  # most valuable first, with the waived and the known
    waived: Mapping[Finding, str]  # with the reason
    known: frozenset[Finding] = field(default_factory=frozenset)  # from a baseline

    @property
    def unwaived(self) -> list[Finding]:
        """Each finding once, even where several agents share the flow or the tool that it is in."""
        every = dict.fromkeys(finding for findings in self.reviews.values() for finding in findings)
        return [finding for finding in every if finding not in self.waived]

    @property
    def findings(self) -> list[Finding]:
        return list(filter(self.counts, self.unwaived))

    def counts(self, finding: Finding) -> bool:
        return finding not in self.waived and finding not in self.known


def audit(exports: Exports, expect: Callable[[Agent], Expectations]) -> AuditReport:
    graphs = {agent: [Graph(flow) for flow in agent.flows] for agent in exports.agents}
    workflows = Workflows(graph for own in graphs.values() for graph in own)
    reviews, waived, upheld = {}, {}, set()
    for agent in exports.agents:
        review = Review(agent, graphs[agent], expect(agent), workflows)
        found = dict.fromkeys(_findings(review, exports))
        reviews[review] = sorted(found, key=lambda finding: list(Level).index(finding.level))
        for finding in found:
            if reason := review.expectations.policy.reason_to_waive(finding):
                waived[finding] = reason
            else:
                upheld.add(finding)
    # One agent's waiver does not speak for another that shares the tool.
    return AuditReport(exports, reviews, {each: why for each, why in waived.items() if each not in upheld})


def _findings(review: Review, exports: Exports) -> Iterator[Finding]:
    if review.agent.role is not Role.CHAT:
        for rule_id, rule in RULES.items():
            yield from (_finding(rule_id, fault, exports) for fault in rule.check(review))


def _finding(rule_id: str, fault: Fault, exports: Exports) -> Finding:
    document = exports.documents[fault.at.file]
    lineno = document.lineno(fault.at.pointer, fault.line or 1)
    # In JSON a whole prompt stands on one line of the file.
    is_buried = fault.line and fault.line > 1 and lineno == document.lineno(fault.at.pointer)
    return Finding(
        rule=rule_id,
        level=fault.level,
        file=fault.at.file,
        lineno=lineno,
        pointer=fault.at.pointer,
        subject=fault.subject,
        message=f"{fault.subject} {fault.says}"
        + (f" See line {fault.line} of the prompt." if is_buried else ""),
        fix=fault.fix,
    )
