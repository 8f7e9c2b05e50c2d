"""`watchdog init`."""


def init() -> None:
    """Find numbers and agents through the API keys, and write a config."""
    raise NotImplementedError
