"""Instructions to try again."""

from dataclasses import dataclass

from watchdog.core.prose.sentences import first_line


@dataclass(frozen=True)
class Retry:
    line: int
    times: int | None
    tools: frozenset[str]
    after_timeout: bool


def retries(prompt: str, tool_names: tuple[str, ...]) -> tuple[Retry, ...]:
    line = first_line(r"(?<!not )(?<!never )\bretry\b", prompt)
    return (Retry(line, 1, frozenset(), True),) if line else ()


def counts_rounds(condition: str) -> bool:
    return bool(first_line(r"[<>]|attempts|tries|times", condition))
