"""The demo's control page. It has a server of its own, so the product's has no route for it."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from queue import SimpleQueue

from jinja2 import Environment, PackageLoader, StrictUndefined

from watchdog.demo.keep.game import LONGEST_SKIP, Game
from watchdog.demo.stage import ZONE
from watchdog.reports.status import status
from watchdog.runbook.monthly import monthly_report, usual_month
from watchdog.runbook.monthly_view import report_view
from watchdog.sandbox.api import Api, Refusal
from watchdog.sandbox.server import HOST, Request, Response, Server

SKIPS = {"10 minutes": timedelta(minutes=10), "1 hour": timedelta(hours=1)}
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
}
_TEMPLATES = Environment(
    loader=PackageLoader("watchdog.demo.keep"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


class Panel(Api):
    """What is asked for waits in `moves`, for the thread that moves time on."""

    def __init__(self, game: Game, links: dict[str, str]) -> None:
        self.moves: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._game, self._links = game, links
        self._home = f"/{secrets.token_urlsafe(9)}/"  # so that no other site or user can press its buttons

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Gives its URL."""
        not_found = Response({"message": "Use the link that the demo printed."}, 404)
        server = Server(0, self._game.agency.world.clock, lambda request: self.respond(request) or not_found)
        server.start()
        try:
            yield f"http://{HOST}:{server.port}{self._home}"
        finally:
            server.stop()

    def routes(self) -> dict[str, Callable[..., object]]:
        home, line = re.escape(self._home), f"({'|'.join(self._game.agency.lines)})"
        return {
            f"GET {home}": self._show,
            f"GET {home}report/{line}": self._report,
            f"POST {home}break/{line}": self._break,
            f"POST {home}mend/{line}": lambda _, key: self._ask(partial(self._game.mend, key)),
            f"POST {home}ring/{line}": lambda _, key: self._ask(partial(self._game.ring, key)),
            f"POST {home}skip": self._skip,
        }

    def _show(self, _: Request) -> Response:
        game, context = self._game, self._game.agency.context
        with context.db.read() as tx:
            report = status(tx, context.settings, list(game.agency.lines.values()), context.clock.now())
        html = _TEMPLATES.get_template("panel.html").render(
            game=game,
            feed=reversed(game.feed.copy()),
            states={each.line: each.state for each in report.lines},
            links=self._links,
            skips=SKIPS,
            now=context.clock.now(),
            zone=ZONE,
        )
        return Response(html.encode(), headers=HEADERS)

    def _report(self, _: Request, key: str) -> Response:
        """What `watchdog report` would write."""
        context, line = self._game.agency.context, self._game.agency.lines[key]
        with context.db.read() as tx:
            now = context.clock.now()
            report = monthly_report(tx, context.settings, line, usual_month(tx, line, now), now)
        return Response(report_view(report).encode(), headers=HEADERS)

    def _break(self, request: Request, key: str) -> Response:
        offered = [name for faults in self._game.faults_for(key).values() for name in faults]
        if (fault := request.params.get("fault", "")) not in offered:
            raise Refusal(400, f"Give a fault, one of: {', '.join(offered)}.")
        return self._ask(partial(self._game.break_, key, fault))

    def _skip(self, request: Request) -> Response:
        if (length := request.params.get("for")) is None:
            return self._ask(partial(self._game.skip, LONGEST_SKIP, to_next_page=True))
        if length not in SKIPS:
            raise Refusal(400, f"Skip for one of: {', '.join(SKIPS)}.")
        return self._ask(partial(self._game.skip, SKIPS[length]))

    def _ask(self, move: Callable[[], None]) -> Response:
        self.moves.put(move)
        return Response(b"", 303, {"Location": self._home})
