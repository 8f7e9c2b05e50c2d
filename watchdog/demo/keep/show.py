"""Keep the agency up until it is stopped. It never reads standard input, so it can run in the background."""

import threading
import time
from collections.abc import Callable
from datetime import timedelta
from queue import Empty
from typing import NoReturn

from watchdog.demo.keep.agency import Agency
from watchdog.demo.keep.game import Game, News
from watchdog.demo.keep.panel import Panel
from watchdog.demo.keep.staging import staged
from watchdog.demo.stage import PRETEND, quoted, stamped
from watchdog.store import links

TICK_SECONDS = 0.5
LINKS = {
    "The operator's dashboard": (links.Kind.OPERATOR, "Operator"),
    "A front desk's view": (links.Kind.PERSON, "salon-desk"),
    "A runbook, to view only": (links.Kind.RUNBOOK, "law"),
}


def keep(say: Callable[[str], None], stopped: threading.Event) -> NoReturn:
    """Ends by raising `Stopped`."""

    def tell(news: News) -> None:
        heading = f"Page to {news.to}: {news.title}" if news.to else news.title
        say("\n".join(("", stamped(news.at, heading), *map(quoted, news.body.splitlines()))))

    say(f"{PRETEND}\nThe real watchdog is living through a month at a pretend agency. One moment...")
    with staged(stopped) as agency:
        game, addresses = Game(agency, tell), _links(agency)
        panel = Panel(game, addresses)
        with panel.serving() as url:
            say("")
            for title, link in (addresses | {"Break things, skip time": url}).items():
                say(f"  {title:<26}{link}")
            say("\nOne line is down, and nobody has acknowledged it. New pages appear below.")
            say("Ctrl-C stops the demo, and removes everything that it made.")
            _play(game, panel)


def _links(agency: Agency) -> dict[str, str]:
    context = agency.context
    with context.db.write() as tx:
        return {
            title: links.address(agency.world.url, links.make(tx, kind, subject, context.clock.now()))
            for title, (kind, subject) in LINKS.items()
        }


def _play(game: Game, panel: Panel) -> NoReturn:
    """Between moves, time passes at its real pace."""
    while True:
        idle_since = time.monotonic()
        try:
            move = panel.moves.get(timeout=TICK_SECONDS)
        except Empty:
            game.pass_time(timedelta(seconds=time.monotonic() - idle_since))
        else:
            move()
