"""`watchdog link`."""


def link() -> None:
    """Make or revoke a link to the dashboard or to a runbook."""
    raise NotImplementedError
