"""Show the error log."""


def errors() -> None:
    """Show the error log."""
    raise NotImplementedError
