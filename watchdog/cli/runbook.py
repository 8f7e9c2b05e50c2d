"""`watchdog runbook`."""


def runbook() -> None:
    """Write a line's runbook."""
    raise NotImplementedError
