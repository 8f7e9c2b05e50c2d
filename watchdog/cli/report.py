"""`watchdog report`."""


def report() -> None:
    """Write a line's monthly report."""
    raise NotImplementedError
