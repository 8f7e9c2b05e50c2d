"""Times, numbers and stored sentences as the dashboard writes them."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import phonenumbers

from watchdog.core.words import count, local_time, printable, seconds, span
from watchdog.reports.dashboard.access import Access

# Stored sentences were written for a terminal. These are the commands that a page has a button for.
_WITHOUT_COMMANDS = {
    r" `watchdog probe [^`]*` has its recording\.": "",
    "with `watchdog bypass`": "by bypassing the agent",
    "in `watchdog backlog`": "in the backlog",
    r"again, run `watchdog restore`\.": "again, restore it.",
}
_DIALABLE = re.compile(r"\+?[0-9]{3,15}")


@dataclass(frozen=True)
class Wording:
    access: Access
    now: datetime

    count, seconds, printable = staticmethod(count), staticmethod(seconds), staticmethod(printable)

    def when(self, moment: datetime, line_id: str) -> str:
        return local_time(moment, self.access.settings.zone_of(line_id), now=self.now)

    def in_zone(self, moment: datetime, line_id: str) -> str:
        """For a reader who may be in another."""
        return f"{self.when(moment, line_id)} {moment.astimezone(self.access.settings.zone_of(line_id)):%Z}"

    def as_of(self, line_id: str | None) -> str:
        """With the day, since a phone keeps a tab for weeks. A list takes the zone of its first line."""
        zone = self.access.settings.zone_of(line_id or next(iter(self.access.lines), None))
        return f"{(local := self.now.astimezone(zone)):%a} {local.day} {local:%b %H:%M %Z}"

    def lasted(self, start: datetime, end: datetime | None = None) -> str:
        return span(timedelta(seconds=max(round(((end or self.now) - start).total_seconds()), 0)))

    def ago(self, moment: datetime) -> str:
        minutes = (self.now - moment) // timedelta(minutes=1)
        if minutes < 60:
            return f"{minutes} min ago" if minutes > 0 else "just now"
        return f"{span(timedelta(hours=minutes // 60))} ago"

    def line_name(self, line_id: str) -> str:
        return line.name if (line := self.access.lines.get(line_id)) else line_id

    def plain(self, text: str) -> str:
        for command, words in _WITHOUT_COMMANDS.items():
            text = re.sub(command, words, text)
        return self.access.tell(text)

    def sentence(self, text: str) -> str:
        return self.access.tell(text[:1].upper() + text[1:])

    @staticmethod
    def to_dial(number: str) -> str | None:
        """What a caller gave may be anything, and a phone obeys codes such as *21* in a link."""
        plain = re.sub(r"[ ().-]", "", number)
        return plain if _DIALABLE.fullmatch(plain) else None

    @staticmethod
    def phone(number: str) -> str:
        if not (number.startswith("+") and _DIALABLE.fullmatch(number)):
            return number
        try:
            return phonenumbers.format_number(
                phonenumbers.parse(number), phonenumbers.PhoneNumberFormat.INTERNATIONAL
            )
        except phonenumbers.NumberParseException:
            return number
