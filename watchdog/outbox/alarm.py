"""Tell the operators of the watchdog's own trouble directly, since the queue is part of what has failed."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from watchdog.config.settings import Settings
from watchdog.core.errors import OutsideError
from watchdog.core.incident import Bulletin, News
from watchdog.core.words import local_time
from watchdog.outbox.marks import Mark
from watchdog.outbox.message import Message
from watchdog.outbox.notify import notify
from watchdog.outbox.owed import Place, addresses_of

log = logging.getLogger(__name__)

A_BLIP = timedelta(seconds=30)
SOONEST_REMINDER, LATEST_REMINDER = timedelta(minutes=15), timedelta(days=1)
RETRY_EVERY = timedelta(seconds=30)


class Alarm:
    """One alarm for all our trouble, since the operators' first step is the same: go and look."""

    def __init__(self, database: object) -> None:
        self._since, self._told = Mark(database, "failing"), Mark(database, "told")
        self._message: Message | None = None
        self._missed: list[Place] = []
        self._tried_at: datetime | None = None

    @property
    def is_sounding(self) -> bool:
        return self._told.at is not None

    def sound(self, settings: Settings, trouble: Bulletin, seen_at: datetime, *, at_once: bool) -> None:
        """Call it for as long as the trouble lasts."""
        if (since := self._since.at) is None or since > seen_at + A_BLIP:  # or was marked by a wrong clock
            self._since.set(since := seen_at)
        if told_at := self._told.at:
            wait = min(max(3 * (told_at - since), SOONEST_REMINDER), LATEST_REMINDER)
            is_due = abs(seen_at - told_at) >= wait
        else:
            is_due = at_once or seen_at - since >= A_BLIP
        if is_due:
            title = f"WATCHDOG {'STILL ' * self.is_sounding}DOWN: {trouble.title}"
            body = f"Since {_when(settings, since, seen_at)}. {trouble.body}"
            if self._tell(settings, Message(News.DOWN, title, body, _thread(since)), seen_at):
                self._told.set(seen_at)
        else:
            self._try_the_rest(settings, seen_at)

    def end(self, settings: Settings, now: datetime) -> None:
        """Call it for as long as all is well."""
        if self.is_sounding:
            since = self._since.at or now
            body = (
                f"It was not working from {_when(settings, since, now)}. It is catching up on the calls of"
                " that time, and will page for anything that is still wrong."
            )
            thread = _thread(since)
            over = Message(
                News.RECOVERED, "WATCHDOG RECOVERED: it is working again", body, thread, ends=(thread,)
            )
            if not self._tell(settings, over, now):
                return
        self._told.clear()
        self._since.clear()
        self._try_the_rest(settings, now)

    def _tell(self, settings: Settings, message: Message, now: datetime) -> bool:
        """Whether it reached anybody."""
        if self._message and self._message.title == message.title and self._missed and self._just_tried(now):
            return False
        log.warning(message.title)
        places = addresses_of(settings, settings.operators)
        self._message, self._missed, self._tried_at = message, _send(settings, places, message), now
        return not places or len(self._missed) < len(places)

    def _try_the_rest(self, settings: Settings, now: datetime) -> None:
        if self._message and (self._message.news is News.DOWN) != self.is_sounding:
            self._missed = []  # it is no longer true
        if self._message and self._missed and not self._just_tried(now):
            places = [each for each in addresses_of(settings, settings.operators) if each in self._missed]
            self._missed, self._tried_at = _send(settings, places, self._message), now

    def _just_tried(self, now: datetime) -> bool:
        return self._tried_at is not None and abs(now - self._tried_at) < RETRY_EVERY


def _send(settings: Settings, places: list[Place], message: Message) -> list[Place]:
    """To all at once. Returns those that did not take it."""

    def takes_it(place: Place) -> bool:
        person, destination = place
        try:
            notify(settings.people[person].notify[destination].get_secret_value(), message, to=person)
        except OutsideError as error:
            log.error(str(error))
            return False
        return True

    with ThreadPoolExecutor(max(len(places), 1), "alarm") as senders:
        return [each for each, took in zip(places, senders.map(takes_it, places), strict=True) if not took]


def _thread(since: datetime) -> str:
    return f"watchdog-trouble-{since:%Y%m%d%H%M%S}"


def _when(settings: Settings, at: datetime, now: datetime) -> str:
    zone = settings.zone_of(None)
    return f"{local_time(at, zone, now=now)} {at.astimezone(zone):%Z}"
