"""Tell what happens on the demo's line, and check that the watchdog noticed."""

import textwrap
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from watchdog.core.incident import FLAPS_WITHIN
from watchdog.core.observation import Cause
from watchdog.core.words import span
from watchdog.demo.simulation import Simulation
from watchdog.reports.incidents import recent_incidents
from watchdog.sandbox.inbox import Page

ZONE = ZoneInfo("America/New_York")
LONGEST_WAIT = timedelta(hours=5)
ROUTINE = ("STILL ", "RISK", "ACKNOWLEDGED", "REMINDER")
PRETEND = "This phone network is pretend: it runs on this machine, and no real call is placed."
MARGIN = " " * 13 + "| "


class Stage:
    def __init__(self, world: Simulation, say: Callable[[str], None]) -> None:
        self.world, self.net, self.say = world, world.network, say
        # Vapi lists its calls whole, so the line's history is read in a few requests.
        self.line = self.net.add_line(platform="vapi", webhook_url=f"{world.url}/hooks/vapi", trunk=True)
        self.scenes = self.pages_shown = 0

    def expect_alert(self, cause: Cause, broken_at: datetime) -> bool:
        paged = self.await_page()
        with self.world.daemon.context.db.read() as tx:
            causes = [
                each.cause for each in recent_incidents(tx, self.world.clock.now()) if not each.closed_at
            ]
        caught = paged and causes == [cause]
        self.note(f"Caught after {span(self.world.clock.now() - broken_at)}." if caught else "MISSED.")
        return caught

    def expect_recovery(self) -> bool:
        recovered = self.await_page() and self.net.pages[-1].title.startswith("RECOVERED")
        if not recovered:
            self.note("NO RECOVERY was announced.")
        self.world.run(FLAPS_WITHIN)  # or the next fault would count as this one coming back
        return recovered

    def await_page(self) -> bool:
        self.world.run(LONGEST_WAIT, until=self._news)
        return self.show_pages() == 1

    def show_pages(self) -> int:
        """Returns how many were news."""
        news = self._news()
        for page in self.net.pages[self.pages_shown :]:
            self.note(f"Page to {page.to}:", page.at)
            self.quote([page.title, *(page.message.splitlines() if page in news else ())])
        self.pages_shown = len(self.net.pages)
        return len(news)

    def _news(self) -> list[Page]:
        return [page for page in self.net.pages[self.pages_shown :] if not page.title.startswith(ROUTINE)]

    def quote(self, paragraphs: Iterable[str]) -> None:
        for paragraph in paragraphs:
            self.say(quoted(paragraph))

    def scene(self, title: str) -> None:
        self.scenes += 1
        self.say(f"\n{self.scenes}. {title}")

    def note(self, text: str, at: datetime | None = None) -> None:
        self.say(stamped(at or self.world.clock.now(), text))


def stamped(at: datetime, text: str) -> str:
    return f"  {at.astimezone(ZONE):%a %H:%M}  {text}"


def quoted(paragraph: str) -> str:
    """A link stays in one piece, so that it can be clicked."""
    lines = textwrap.wrap(paragraph, 100 - len(MARGIN), break_long_words=False, break_on_hyphens=False)
    return "\n".join(MARGIN + line for line in lines)
