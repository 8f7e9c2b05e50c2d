"""What the parts of a route proof find."""

from dataclasses import dataclass, field

from watchdog.config.settings import Line, Settings
from watchdog.core.finding import Finding, Level


@dataclass
class Notes:
    settings: Settings
    line: Line
    findings: list[Finding] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    outline: dict[str, str] = field(default_factory=dict)

    def add(
        self,
        rule: str,
        level: Level,
        says: str,
        fix: str,
        subject: str = "",
        place: tuple[str, int, str] | None = None,
    ) -> Finding:
        """`says` follows the subject. Routing is in no file, so by default it points at the config."""
        subject, place = subject or self.line.agent_number, place or self.settings.place_of(self.line)
        self.findings.append(Finding(rule, level, *place, subject, f"{subject} {says}", fix))
        return self.findings[-1]
