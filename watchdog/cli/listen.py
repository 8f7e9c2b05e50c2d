"""Judge a recording."""


def listen() -> None:
    """Judge a recording."""
    raise NotImplementedError
