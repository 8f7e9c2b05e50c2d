"""Judge a line by its customers' calls: failures, tools, transfers and pace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from watchdog.core.incident import Concern
from watchdog.core.layer import Layer
from watchdog.core.observation import Check, Observation, failed, passed
from watchdog.core.vitals import NOTICEABLE_MS, Topic
from watchdog.core.words import span
from watchdog.health import wording
from watchdog.health.chance import SAME_ERROR_TIMES
from watchdog.health.past import DAY, LEARNT_FROM, Past
from watchdog.health.repeats import limit_for
from watchdog.health.signs import (
    CALLERS,
    SIGNS,
    Episode,
    Series,
    Sign,
    without_spells,
)
from watchdog.incidents.diagnose import is_down
from watchdog.incidents.observe import observe
from watchdog.incidents.retire import lapse
from watchdog.jobs.context import Context
from watchdog.store import errors, probes, readings
from watchdog.store.incidents import Incident
from watchdog.store.readings import Reading

RECENT, HISTORY = 200, 1000  # readings: for a first look, and to learn from if that finds anything
LONGEST_EPISODE = timedelta(weeks=1)
A_WEEK_AGO = timedelta(weeks=1, hours=-1)
USUAL_AFTER = timedelta(days=3)  # for a change of pace
MISSED_USES = 5  # that a tool's usual share of calls would have brought, before it is taken to be gone
LOOK_AGAIN = timedelta(hours=1)
_CHECKS = {Topic.CALL: Check.FAILURES, Topic.TOOL: Check.TOOL, Topic.TRANSFER: Check.TRANSFERS}

Measure = tuple[Topic, str]  # a topic, and the tool if it has one


def judge_traffic(context: Context, past: Past) -> datetime | None:
    """Causes come before their consequences. Returns when time alone may next end an incident."""
    tx, line, now = past.tx, past.line, past.now
    suspects = readings.suspects(tx, line.id, now - LONGEST_EPISODE, lately=now - DAY, at_least=CALLERS)
    for topic, check in _CHECKS.items():
        for subject in sorted({name for kind, name in suspects if kind is topic} | set(past.symptoms(check))):
            _Look(context, past, check, subject, [(topic, subject)]).judge()
    slow = [each for topic in NOTICEABLE_MS for each in sorted(suspects) if each[0] is topic]
    _Look(context, past, Check.PACE, "", [*slow, (Topic.LENGTH, "")]).judge()
    return now + LOOK_AGAIN if any(map(past.symptoms, (*_CHECKS.values(), Check.PACE))) else None


@dataclass
class _Look:
    """One check's look at one subject."""

    context: Context
    past: Past
    check: Check
    subject: str
    measures: list[Measure]

    def judge(self) -> None:
        incident, symptom = self.past.symptoms(self.check).get(self.subject, (None, None))
        found = None if self._is_explained() else self._worst(incident)
        if not (incident and symptom):
            self._observe(found)
            return
        name, topic, tool = symptom.sign.split(" ", 2)
        sign = next(each for each in SIGNS[Topic(topic)] if each.name == name)
        series = self._series(sign, self._history((sign.topic, tool), incident), incident)
        if self.check is Check.PACE and self.past.now - incident.opened_at >= USUAL_AFTER:
            self._lapse(incident, f"After {span(USUAL_AFTER)} with no return, this pace is taken as usual.")
        elif proof := self._proof(series):
            is_other_trouble = found and found.sign != symptom.sign and found.at > symptom.at
            self._observe(found if is_other_trouble else replace(proof, subject=self.subject))
        elif why := self._why_no_proof(series.readings, symptom):
            self._lapse(incident, why)
        elif found and (is_down(found) or found.sign == symptom.sign or is_down(symptom)):
            self._observe(replace(found, at=max(found.at, symptom.at)))
        elif self._is_explained():
            return  # the outage's end will be this one's too
        elif is_down(symptom) and (series.good_since or self._probe_passed_after(symptom.at)):
            self._observe(replace(symptom, cause=wording.SCATTERED[sign.topic][0]))

    def _is_explained(self) -> bool:
        if self.check is Check.PACE:
            told = (one.is_fault or one.concern is Concern.TOOL for one in self.past.ongoing)
            return any(told) or bool(self.past.symptoms(Check.FAILURES))
        return self.past.is_out(apart_from=self.check)

    def _worst(self, incident: Incident | None) -> Observation | None:
        found = (seen for measure in self.measures for seen in self._findings(measure, incident))
        return max(found, key=is_down, default=None)

    def _findings(self, measure: Measure, incident: Incident | None) -> Iterator[Observation]:
        (topic, tool), line, now = measure, self.past.line, self.past.now
        signs = [sign for sign in SIGNS[topic] if bool(sign.marks) != (self.check is Check.PACE)]
        recent, earliest = self._latest(measure, RECENT), now - LONGEST_EPISODE
        if suspected := [sign for sign in signs if any(Series.of(sign, recent).candidates(earliest))]:
            history, since = self._history(measure, incident), self.past.news_begins(self.check, self.subject)
            for sign in suspected:
                found = self._series(sign, history, incident).episode(max(since, earliest), line.timezone)
                if found and now - found.bad[-1].at <= DAY:
                    yield self._of_episode(found, tool)
        if self.check is not Check.PACE and not incident and not Series.of(signs[-1], recent).is_over:
            yield from self._repeats(signs[-1], tool)

    def _of_episode(self, found: Episode, tool: str) -> Observation:
        line, at = self.past.line, found.bad[-1].at
        if found.running and self._probe_passed_after(found.bad[-CALLERS].at):
            found = replace(found, running=False)
        error = errors.last_of_tool(self.past.tx, line.id, tool, since=at) if tool else None
        cause, layer, evidence = wording.of_episode(line, found, tool, error)
        return self._signed(failed(self.check, at, evidence, cause, layer), found.sign, tool)

    def _repeats(self, sign: Sign, tool: str) -> Iterator[Observation]:
        """The same error in many calls is this incident too, and not one of its own."""
        tx, line, now = self.past.tx, self.past.line, self.past.now
        asked = (tx, line.id, sign.topic, tool)
        if not errors.repeats(*asked, since=now - DAY, at_least=SAME_ERROR_TIMES):
            return
        since = max(now - DAY, self.past.news_begins(self.check, self.subject))
        for error, times in errors.repeats(*asked, since=since, at_least=SAME_ERROR_TIMES):
            if times >= limit_for(tx, error, readings.first_at(*asked, now - LEARNT_FROM, now), now):
                cause, layer = wording.SCATTERED[sign.topic]
                layer = layer or (Layer(error.step) if error.step in list(Layer) else None)
                seen = failed(
                    self.check, min(error.at, now), wording.of_repeat(line, error, times), cause, layer
                )
                yield self._signed(seen, sign, tool)

    def _proof(self, series: Series) -> Observation | None:
        now, good, last = self.past.now, series.good_since, series.last_bad
        bad_at = now if last is None else series.readings[last].at
        # A quiet line may take a week to bring twenty calls.
        is_quiet = bool(series.sign.marks) and now - bad_at >= DAY
        if good and (series.is_over or is_quiet):
            return passed(self.check, now, wording.of_proof(self.past.line, series))
        if is_quiet and self._probe_passed_after(bad_at):
            return passed(self.check, now, "No call has failed for a day, and a test call has passed.")
        return None

    def _why_no_proof(self, uses: Sequence[Reading], symptom: Observation) -> str | None:
        now, last_at = self.past.now, uses[-1].at if uses else symptom.at
        if now - last_at >= LONGEST_EPISODE:
            return f"No call has put it to the test for {span(LONGEST_EPISODE)}."
        if self.check is not Check.TOOL or not uses or now - last_at < DAY:
            return None
        before = self._latest((Topic.CALL, ""), RECENT, until=last_at)
        since = sum(each.at > last_at for each in self._latest((Topic.CALL, ""), HISTORY))
        share = sum(each.at >= before[0].at for each in uses) / len(before) if before else 0
        if since * min(share, 1) < MISSED_USES:
            return None
        return f"None of the last {since} calls used the tool. It may have been renamed or removed."

    def _probe_passed_after(self, moment: datetime) -> bool:
        if self.check is not Check.FAILURES:
            return False  # it shows only that calls get through
        probe = probes.latest(self.past.tx, self.past.line.id, done=True)
        return bool(probe and probe.passed and probe.dialled_at and probe.dialled_at > moment)

    def _series(self, sign: Sign, history: Sequence[Reading], incident: Incident | None) -> Series:
        return Series.of(sign, history, usual_until=incident.since if incident else None)

    def _history(self, measure: Measure, incident: Incident | None) -> list[Reading]:
        found = self._latest(measure, HISTORY, until=incident.since if incident else None)
        # On a busy line those are a day or two, and a Saturday is not like a Friday.
        if len(found) == HISTORY and (until := found[-1].at - A_WEEK_AGO) < found[0].at:
            found = self._latest(measure, RECENT, until=until) + found
        if incident:  # however long it lasts, it is measured against what came before it
            found += [each for each in self._latest(measure, RECENT) if each.at > incident.since]
        ended = self.past.ended(self.check, self.subject)
        if self.check is Check.PACE:
            changes = [one.since for one in ended if not one.is_proven]
            return [each for each in found if not changes or each.at >= max(changes)]
        return without_spells(found, [(one.since, one.closed_at) for one in ended if one.closed_at])

    def _latest(self, measure: Measure, limit: int, until: datetime | None = None) -> list[Reading]:
        tx, line, now = self.past.tx, self.past.line, self.past.now
        return readings.latest(
            tx, line.id, *measure, since=now - LEARNT_FROM, until=until or now + DAY, limit=limit
        )

    def _signed(self, seen: Observation, sign: Sign, tool: str) -> Observation:
        return replace(seen, subject=self.subject, sign=f"{sign.name} {sign.topic} {tool}")

    def _observe(self, seen: Observation | None) -> None:
        if seen:
            observe(self.past.tx, self.context, self.past.line, seen)
            self.past.refresh()

    def _lapse(self, incident: Incident, why: str) -> None:
        lapse(self.past.tx, self.context, incident, self.check, why)
        self.past.refresh()
