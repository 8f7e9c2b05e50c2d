"""What a line left behind when it was taken out of the config."""

from sqlmodel import Session

from watchdog.config.settings import Settings
from watchdog.core.words import count
from watchdog.store import backlog, bypasses


def leftovers(tx: Session, settings: Settings) -> dict[str, str]:
    """Each under a key that stays the same while it is being worked off."""
    bypassed = {
        f"bypass:{line}": f"{line} has left the config, but is still bypassed: run `watchdog restore {line}`."
        for line in bypasses.all_open(tx)
        if line not in settings.lines
    }
    return bypassed | {
        f"backlog:{line}": f"{line} has left the config with {count(callers, 'caller')} to ring back:"
        " see `watchdog backlog`."
        for line, callers in backlog.count_open(tx).items()
        if line not in settings.lines
    }
