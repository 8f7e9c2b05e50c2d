"""What a link lets its holder see and do. It is worked out afresh for each request, from today's config."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from functools import cached_property, partial

from sqlmodel import Session

from watchdog.config.settings import Line, Notices, Settings
from watchdog.incidents.acknowledge import opened_by
from watchdog.outbox.pages import PAGE_SCOPE
from watchdog.store import links
from watchdog.store.backlog import Entry, Miss
from watchdog.store.incidents import Incident
from watchdog.store.links import Kind, Link


class Part(Enum):
    LINES = auto()  # with their incidents, and the power to acknowledge, mute and switch
    BACKLOG = auto()
    RUNBOOK = auto()


_PARTS = {Kind.RUNBOOK.value: {Part.RUNBOOK}, Kind.NOTICE.value: {Part.BACKLOG}}


class NotYoursError(Exception):
    """It does not exist, or belongs to somebody else. Nothing may show which."""


@dataclass(frozen=True)
class Access:
    settings: Settings
    link: Link
    person: str  # their key, or an operator's name; empty for a runbook's link
    lines: Mapping[str, Line]
    paged_about: Sequence[Incident] = ()

    @property
    def name(self) -> str:
        return self.settings.name_of(self.person)

    @property
    def is_operator(self) -> bool:
        return self.link.scope == Kind.OPERATOR

    def has(self, part: Part) -> bool:
        return part in _PARTS.get(self.link.scope, Part)

    def covers(self, line_id: str) -> bool:
        """An operator also has what is left of lines that have gone from the config."""
        return self.is_operator or line_id in self.lines

    def line(self, line_id: str) -> Line:
        if line_id not in self.lines:
            raise NotYoursError
        return self.lines[line_id]

    def incident(self, tx: Session, number: int) -> Incident:
        incident = tx.get(Incident, number)
        if incident is None or incident.line not in self.lines:
            raise NotYoursError
        return incident

    def entry(self, tx: Session, number: int) -> Entry:
        entry = tx.get(Entry, number)
        if entry is None or not self.covers(entry.line) or self.told_of(entry.line) is Notices.COUNT:
            raise NotYoursError
        return entry

    def missed_call(self, tx: Session, number: int) -> Miss:
        if (miss := tx.get(Miss, number)) is None:
            raise NotYoursError
        self.entry(tx, miss.entry_id)
        return miss

    def told_of(self, line_id: str) -> Notices:
        """A link in a message may sit in a shared channel, so it shows no more than a message may tell."""
        in_a_message = self.link.scope in (PAGE_SCOPE, Kind.NOTICE)
        return self.lines[line_id].backlog_notices if in_a_message else Notices.EVERYTHING

    def tell(self, text: str) -> str:
        """Stored words, without the lines of others. A route to one gives its number, key or agent."""
        if self.is_operator:
            return text
        if re.search("(number|agent) of ", text):
            for key in sorted(self.settings.lines, key=len, reverse=True):
                if key not in self.lines and f" of {key}" in text:
                    text = re.sub(
                        rf"(number|agent) of {re.escape(key)}(?!\.?[\w-])", r"\1 of another line", text
                    )
        text = re.sub(r"[\w-]{8,}", lambda found: self._agent(found[0]), text)
        return re.sub(r"\+\d+", lambda found: self._number(found[0]), text)

    def _agent(self, word: str) -> str:
        return "another agent" if word in self._their_agents else word

    @cached_property
    def _their_agents(self) -> set[str | None]:
        own = {line.agent.id for line in self.lines.values()}
        return {agent for _, agent in self.settings.lines_by_agent} - own

    def _number(self, number: str) -> str:
        owner = self.settings.line_by_number.get(number)
        return "another number" if owner and owner.id not in self.lines else number


def access_for(tx: Session, settings: Settings, token: str, now: datetime) -> Access | None:
    """None for a link that is no good, or whose person or line has left the config."""
    if (link := links.opened(tx, token, now)) is None:
        return None
    access, subject = partial(Access, settings, link), link.subject
    if link.scope == Kind.OPERATOR:
        return access(settings.person_called(subject), settings.lines)
    if link.scope == Kind.PERSON and subject in settings.people:
        return access(subject, lines_of(settings, subject))
    if link.scope == Kind.RUNBOOK and subject in settings.lines:
        return access("", {subject: settings.lines[subject]})
    if link.scope == Kind.NOTICE:
        person, line_id = links.notice_parts(subject)
        line = settings.lines.get(line_id)
        return access(person, {line.id: line}) if line and line.backlog_owner == person else None
    # Of a storm, also the lines that have recovered: they may yet need restoring, and have callers waiting.
    if paged := opened_by(tx, settings, PAGE_SCOPE, token, now, open_only=False):
        person, about = paged
        still_open = [each for each in about if not each.closed_at]
        return access(person, {each.line: settings.lines[each.line] for each in about}, still_open or about)
    return None


def lines_of(settings: Settings, person: str) -> dict[str, Line]:
    by_policy = {line.on_call: line for line in settings.lines.values()}
    policies = {policy for policy, line in by_policy.items() if person in settings.on_call_for(line)}
    return {
        key: line
        for key, line in settings.lines.items()
        if line.on_call in policies or line.backlog_owner == person
    }
