"""What the user can do to the agency, and the feed of what comes of it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from watchdog import sandbox
from watchdog.core.words import span
from watchdog.demo.keep.agency import Agency
from watchdog.demo.stage import ROUTINE

LONGEST_SKIP = timedelta(hours=6)
FEED_LENGTH = 200
# Of the sandbox's faults, one of each kind. `Game.faults_for` adds those that only some lines can have.
FOR_ANY_LINE = {
    "number-disconnected",
    "one-way-audio",
    "unpaid",
    "unbound-number",
    "platform-down",
    "mute-agent",
    "wrong-reply",
    "llm-error",
    "slow-model",
    "tool-down",
    "tool-timeout",
    "staff-away",
    "platform-api-down",
}


@dataclass(frozen=True)
class News:
    at: datetime
    title: str
    body: str = ""
    to: str | None = None  # for a page


class Game:
    """Only one thread may move time on. Any may read `feed`."""

    def __init__(self, agency: Agency, tell: Callable[[News], None]) -> None:
        self.agency, self._world, self._tell = agency, agency.world, tell
        self._traffic_until = self._world.clock.now()
        pages = agency.net.pages
        today = (page for page in pages if self._traffic_until - page.at < timedelta(days=1))
        self.feed = deque(map(self._news_of, today), FEED_LENGTH)
        pages.clear()

    def faults_for(self, key: str) -> dict[str, dict[str, str]]:
        """By layer, with what each does."""
        line, phone = self.agency.lines[key], self.agency.phones[key]
        fits = {
            "broken-forwarding": line.is_forwarded,
            "sip-503": phone.trunk,
            "webhook-fails": phone.at_twilio and not phone.trunk,
            "calendar-token-expired": line.probe.requests,
        }
        return {
            layer: {name: means for name, means in faults.items() if name in FOR_ANY_LINE or fits.get(name)}
            for layer, faults in sandbox.FAULTS_BY_LAYER.items()
        }

    def break_(self, key: str, fault: str) -> None:
        self.agency.break_(key, fault)
        hint = "The watchdog is not told. Ring the line, or skip to the next page."
        self._note(f"You broke {self.agency.lines[key].name}: {fault}", f"{sandbox.FAULTS[fault]}\n{hint}")

    def mend(self, key: str) -> None:
        self.agency.mend(key)
        hint = "An incident stays open until there is proof. Ring the line, or skip to the next page."
        self._note(f"You mended {self.agency.lines[key].name}", hint)

    def ring(self, key: str) -> None:
        call = self.agency.ring(key)
        self._note(f"A caller rang {self.agency.lines[key].name}", _what_they_got(call))

    def skip(self, length: timedelta, *, to_next_page: bool = False) -> None:
        began_at = self._world.clock.now()
        self.pass_time(length, to_next_page=to_next_page)
        minutes = ceil((self._world.clock.now() - began_at) / timedelta(minutes=1))
        self._note(f"You skipped {span(timedelta(minutes=minutes))}")

    def pass_time(self, length: timedelta, *, to_next_page: bool = False) -> None:
        while self._traffic_until < self._world.clock.now() + length + timedelta(hours=1):
            self.agency.add_traffic(self._traffic_until, self._traffic_until + timedelta(days=1))
            self._traffic_until += timedelta(days=1)
        self._world.run(length, until=lambda: self._collect_pages() and to_next_page)
        self.agency.net.forget_requests()

    def _collect_pages(self) -> bool:
        """Returns whether any was more than a repeat."""
        pages, is_news = self.agency.net.pages, False
        while pages:
            self._add(news := self._news_of(pages.pop(0)))
            is_news |= not news.title.startswith(ROUTINE)
        return is_news

    def _news_of(self, page: sandbox.Page) -> News:
        return News(page.at, page.title, page.message, self.agency.context.settings.name_of(page.to))

    def _note(self, title: str, body: str = "") -> None:
        self._collect_pages()
        self._add(News(self._world.clock.now(), title, body))

    def _add(self, news: News) -> None:
        self.feed.append(news)
        self._tell(news)


def _what_they_got(call: sandbox.Call) -> str:
    if not call.answered_at:
        return "It rang out." if call.status == "no-answer" else "The call did not connect."
    heard = [f'"{said.text}"' for said in call.speech if said.audible and said.speaker != "caller"]
    told = [f"They heard: {' '.join(heard) or 'nothing at all.'}"]
    if call.voicemail:
        told.append("They left a voicemail.")
    elif call.bridged_to:
        told.append(f"They were put through to {call.bridged_to}.")
    return "\n".join(told)
