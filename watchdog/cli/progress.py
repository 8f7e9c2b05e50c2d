"""A progress bar for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE = 1.0  # seconds; quicker work is over before a bar could be read


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share done, from 0 to 1. Draws only if stderr is a terminal."""
    show_at = time.monotonic() + PATIENCE
    draw: Callable[[float], None] | None = None

    def advance(share: float) -> None:
        nonlocal draw
        if not draw and time.monotonic() >= show_at and sys.stderr.isatty():
            draw = stack.enter_context(_bar(label))
        if draw:
            draw(share)

    with ExitStack() as stack:
        yield advance


@contextmanager
def _bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=1)
        yield lambda share: bar.update(task, completed=share)
