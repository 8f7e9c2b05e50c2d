"""The rules by id, most valuable first. Each has a section in docs/audit.md."""

from watchdog.audit.rule import Rule
from watchdog.audit.rules import no_transfer, silent_tool, tool_timeout

RULES: dict[str, Rule] = {
    "tool-timeout": tool_timeout.check,
    "silent-tool": silent_tool.check,
    "no-transfer": no_transfer.check,
}
