"""Send, then record. If the database refuses the record, it is made later, and nothing is sent again."""

from collections.abc import Callable

from sqlmodel import Session

from watchdog.jobs.context import Context


def record(context: Context, job: str, receipt: Callable[[Session], None]) -> None:
    """`job` is the key of the job that is running."""
    context.receipts[job] = receipt
    catch_up(context, job)


def catch_up(context: Context, job: str) -> None:
    """To be called before looking at what is still owed."""
    if receipt := context.receipts.get(job):
        with context.db.write() as tx:
            receipt(tx)
        context.receipts.pop(job, None)
