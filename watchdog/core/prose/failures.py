"""What a prompt or a condition says about things going wrong."""

from watchdog.core.prose.sentences import first_line


def failure_rule(prompt: str) -> int | None:
    return first_line(r"\b(if|when|on)\b.{0,60}\b(fails?|errors?|times out)\b", prompt)


def transfer_failure_rule(prompt: str) -> int | None:
    return first_line(r"transfer.{0,40}\b(fail|unanswered)|(nobody|no one) (answers|picks up)", prompt)


def means_failure(condition: str) -> bool:
    return bool(first_line(r"fail|(?<!no )error|fehler|not succe|false|!=", condition))


def raw_error(text: str) -> int | None:
    return first_line(r"_lastNodeError|_error_flow_reason|\{[\w. ]{0,40}error(\.message)? ?\}", text)


def reads_error_aloud(prompt: str) -> int | None:
    return first_line(r"(?<!not )(?<!never )(read|relay) the error message", prompt)
