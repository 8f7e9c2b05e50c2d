"""Load call history."""


def import_calls() -> None:
    """Load call history."""
    raise NotImplementedError
