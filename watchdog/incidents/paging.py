"""Who is owed a page about an incident: compare what people should know with what they were last told.

Nothing else decides that, so a restart, a changed config and the end of a mute all come out right.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings, Step
from watchdog.core.incident import FLAPS_WITHIN, News, Severity
from watchdog.core.words import local_time
from watchdog.incidents.quiet import hold_on
from watchdog.jobs.context import Context
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.outbox.owed import FAILED_AFTER, Place, addresses_of, asleep_until, owe
from watchdog.store import incidents, pages
from watchdog.store.incidents import Incident
from watchdog.store.pages import PHONE, Page

FIRST_REPEAT, FIRST_REMINDER = timedelta(minutes=15), timedelta(hours=1)
MOST_DOUBLINGS = 4


def page_people(tx: Session, settings: Settings, incident: Incident, now: datetime) -> None:
    if again_at := _Pager(tx, settings, incident, now).catch_up():
        enqueue(tx, Kind.ESCALATE, incident.id, again_at)


def escalate(context: Context, incident_id: str) -> datetime | None:
    with context.db.write() as tx:
        incident = tx.get(Incident, int(incident_id))
        return _Pager(tx, context.settings, incident, context.clock.now()).catch_up() if incident else None


def tell_who_has_it(tx: Session, settings: Settings, incident: Incident, now: datetime) -> None:
    pager = _Pager(tx, settings, incident, now)
    others = [place for place in pager.thinking_it_open() if place[0] != incident.acked_by]
    pager.owe(News.ACKNOWLEDGED, pager.awake(others, incident.round_severity is Severity.DOWN))


class _Pager:
    def __init__(self, tx: Session, settings: Settings, incident: Incident, now: datetime) -> None:
        self.tx, self.settings, self.incident, self.now = tx, settings, incident, now
        self.pages = list(pages.of_incident(tx, incident.id))
        self.line = settings.lines.get(incident.line)
        self.alert = News(incident.diagnosis.severity)
        self.again: list[datetime] = []

    def catch_up(self) -> datetime | None:
        """Owe what is due, and return when more may be."""
        incident = self.incident
        if self.line and (hold := hold_on(self.tx, self.line, self.now)):
            if not incident.is_held:
                until = local_time(hold.until, self.line.timezone, now=self.now)
                self.note(f"Pages wait until {until}: {hold.why}.")
            incident.is_held = True
            return hold.until
        was_held, incident.is_held = incident.is_held, False
        has_eased = incident.steps_taken and incident.diagnosis.severity is not incident.round_severity
        if incident.closed_at:
            self.tell_of_the_end(incident.closed_at)
        elif self.line and not has_eased:  # those who were told of worse hear next of its end
            self.alert_on_call(self.line, was_held=was_held)
        return min(self.again, default=None)

    def alert_on_call(self, line: Line, *, was_held: bool) -> None:
        incident, steps = self.incident, self.settings.steps_for(line)
        self.forget_a_departed_owner()
        if was_held and incident.steps_taken:
            self.remind(self.owner_or(steps[0]))
        while incident.steps_taken < len(steps) and self.is_due(self.next_step_at(steps)):
            self.take(steps[incident.steps_taken])
        if incident.acked_by:
            if was_held:  # a first page may have been dropped
                self.write_to_the_untold(steps[: min(incident.steps_taken, 1)])
            self.repeat(self.owner_or(steps[0]), FIRST_REMINDER)
            return
        if incident.steps_taken >= len(steps):
            self.repeat(steps[-1], FIRST_REPEAT)
        self.write_to_the_untold(steps[: incident.steps_taken])
        self.ring_the_unreached()

    def next_step_at(self, steps: Sequence[Step]) -> datetime | None:
        """Steps keep their distance, so that a hold or our own downtime never makes them come all at once."""
        incident, taken = self.incident, self.incident.steps_taken
        if not (taken and incident.paged_at):
            return incident.round_began_at + steps[0].after
        if incident.acked_by:
            return None
        failures = [self.failed_at(page) for page in self.alerts() if page.step == taken]
        if self.alert is News.DOWN:
            failures.append(incident.paged_at + steps[taken].after - steps[taken - 1].after)
        elif any(page.was_delivered for page in self.alerts()):
            return None
        return min(filter(None, failures), default=None)

    def take(self, step: Step) -> None:
        self.incident.steps_taken, self.incident.paged_at = self.incident.steps_taken + 1, self.now
        if self.alert is News.DOWN and not self.incident.acked_by:
            self.remind(step)
        self.write_to_the_untold([step, self.owner_or(step)])

    def repeat(self, step: Step, first_wait: timedelta) -> None:
        incident = self.incident

        def due_at() -> datetime:
            return (incident.paged_at or self.now) + first_wait * (1 << min(incident.repeats, MOST_DOUBLINGS))

        if self.alert is News.DOWN and self.is_due(due_at()):
            self.remind(step)
            incident.repeats += 1
            self.again.append(due_at())

    def remind(self, step: Step) -> None:
        """Ring those who are to be rung, and write again to those who have had a page."""
        written = {page.place for page in self.alerts()}
        owner = self.incident.acked_by
        places = [
            each for each in addresses_of(self.settings, step.people) if each in written or each[0] == owner
        ]
        if self.alert is News.DOWN:
            places += [(name, PHONE) for name in step.call if self.settings.can_ring(name)]
        unsent = {page.place for page in self.alerts() if not page.sent_at}
        self.owe(self.alert, [place for place in places if place not in unsent])
        self.incident.paged_at = self.now

    def write_to_the_untold(self, steps: Sequence[Step]) -> None:
        people = [name for step in steps for name in step.people]
        has_only_a_phone = [name for name in people if not self.settings.people[name].notify]
        places = addresses_of(self.settings, people)
        places += [(name, PHONE) for name in has_only_a_phone if self.settings.can_ring(name)]
        told = {page.place for page in self.alerts()}
        self.owe(
            self.alert, self.awake([each for each in places if each not in told], self.alert is News.DOWN)
        )

    def ring_the_unreached(self) -> None:
        """A person's phone is the last of their destinations."""
        alerts = self.alerts() if self.alert is News.DOWN else []
        tried = {page.person for page in alerts if page.was_delivered or page.destination == PHONE}
        failing = [
            page for page in alerts if page.person not in tried and page.person in self.settings.people
        ]
        names = [page.person for page in failing if self.is_due(self.failed_at(page))]
        self.owe(News.DOWN, [(name, PHONE) for name in names if self.settings.can_ring(name)])

    def tell_of_the_end(self, closed_at: datetime) -> None:
        incident = self.incident
        if incident.comebacks and incident.is_proven and not self.is_due(closed_at + FLAPS_WITHIN):
            return  # it has said so too soon before
        places = self.awake(self.thinking_it_open(), incident.round_severity is Severity.DOWN)
        self.owe(News.RECOVERED if incident.is_proven else News.CLOSED, places)

    def forget_a_departed_owner(self) -> None:
        owner = self.incident.acked_by
        if owner and self.incident.owner_is_listed and owner not in self.settings.people:
            self.incident.acked_by, self.incident.repeats = None, 0
            self.note(f"{owner} has left the config, so nobody has this now.")

    def owner_or(self, step: Step) -> Step:
        """Somebody who acknowledged under a name that the config lacks cannot be written to."""
        if not (owner := self.incident.acked_by):
            return step
        if owner not in self.settings.people:
            return Step.model_construct(notify=step.people)
        return Step.model_construct(
            notify=(owner,), call=() if self.settings.people[owner].notify else (owner,)
        )

    def alerts(self) -> list[Page]:
        return [page for page in self.pages if page.news.is_alert and page.round == self.incident.round]

    def thinking_it_open(self) -> list[Place]:
        """Nobody is rung with good news."""
        last_word = {page.place: page.news for page in self.pages}
        known = addresses_of(self.settings, [name for name, _ in last_word if name in self.settings.people])
        return [place for place in known if place in last_word and not last_word[place].is_end]

    def awake(self, places: Iterable[Place], is_urgent: bool) -> list[Place]:
        def is_ready(name: str) -> bool:
            return self.is_due(asleep_until(self.settings, name, self.incident.line, self.now) or self.now)

        return [place for place in places if is_urgent or is_ready(place[0])]

    def is_due(self, moment: datetime | None) -> bool:
        """What is not due yet is remembered, as a time to look again."""
        if moment and moment > self.now:
            self.again.append(moment)
        return moment is not None and moment <= self.now

    def failed_at(self, page: Page) -> datetime | None:
        if not (page.error and page.failing_since):
            return None
        return page.failing_since if page.sent_at else page.failing_since + FAILED_AFTER

    def owe(self, news: News, places: Iterable[Place]) -> None:
        incident, told = self.incident, {page.person for page in self.alerts()}
        for person, destination in dict.fromkeys(places):
            page = Page(
                incident_id=incident.id,
                round=incident.round,
                step=incident.steps_taken,
                person=person,
                destination=destination,
                news=news,
                owed_at=self.now,
                is_reminder=news.is_alert and person in told,
            )
            owe(self.tx, page, incident.storm)
            self.pages.append(page)

    def note(self, text: str) -> None:
        incidents.note(self.tx, self.incident.id, self.now, text)
