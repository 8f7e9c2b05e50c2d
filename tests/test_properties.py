"""Seeded properties of the payload readers, the merge, and the incident and job state machines."""

import json
import random
from datetime import timedelta
from functools import reduce

import pytest
from pydantic import TypeAdapter

from tests.junk import mutants
from tests.world import PLATFORMS, START
from watchdog.core.call import Call, merge
from watchdog.core.errors import OutsideError
from watchdog.core.incident import Concern, Severity
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.incidents.causes import CASES
from watchdog.incidents.diagnose import diagnose, symptoms_after
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue
from watchdog.jobs.runner import Runner
from watchdog.vendors.source import MalformedEvent


@pytest.mark.parametrize("platform", PLATFORMS)
def test_mangled_events_give_storable_calls_that_merge_alike_in_any_order(world, platform):
    world.ring()
    world.on(platform, webhooks=True).without_probes().start().wait("2m")
    source, chance, stored = (
        world.daemon.context.vendors.sources["platform"],
        random.Random(1),
        TypeAdapter(Call),
    )
    events, calls = [json.loads(callback.body) for callback in world.net.callbacks], []
    for mutant in mutants(events, 700):
        try:
            calls.append(source.read_event(json.dumps(mutant).encode()))
        except MalformedEvent:
            continue
    calls = [call for call in calls if call]

    assert len(calls) > 350
    assert all(stored.validate_json(stored.dump_json(call)) == call for call in calls)
    for _ in range(200):
        some = chance.sample(calls, 4)
        again = chance.sample(some * 2, 8)
        assert reduce(merge, some) == merge(reduce(merge, again[:3]), reduce(merge, again[3:]))


def test_every_cause_can_be_told():
    assert set(CASES) == set(Cause)
    for concern in Concern:  # so that an incident's most telling symptom is also its worst
        severities = [case.severity for case in CASES.values() if case.concern is concern]
        assert severities == sorted(severities, key=list(Severity).index)


def test_only_a_later_pass_closes_an_outage_and_unknown_never_opens_one():
    chance, symptoms, closed = random.Random(1), (), 0
    causes = [cause for cause, case in CASES.items() if case.concern is Concern.ANSWERING]
    for minute in range(5000):
        outcome = chance.choice(list(Outcome))
        cause = {Outcome.FAIL: chance.choice(causes), Outcome.UNKNOWN: Cause.CANNOT_PROBE}.get(outcome)
        at, check = (
            START + timedelta(minutes=minute - chance.randrange(5)),
            chance.choice([Check.PROBE, Check.CALLS]),
        )
        seen = Observation(
            check, outcome, at, "", cause, chance.choice([None, *Layer]), chance.random() < 0.3
        )
        before, symptoms = symptoms, symptoms_after(symptoms, Concern.ANSWERING, seen, timedelta(hours=1))

        if outcome is Outcome.UNKNOWN:
            assert symptoms == before
        if outcome is Outcome.FAIL:
            assert CASES[cause].severity is Severity.DEGRADED or diagnose(symptoms).severity is Severity.DOWN
        if before and not symptoms:
            closed += 1
            assert outcome is Outcome.PASS
            assert all(at > symptom.at for symptom in before)
    assert closed > 100


def test_two_runners_finish_every_job_once_and_keep_each_lane_in_order(world):
    world.without_probes().start().daemon.runner.stop()
    context, chance, done = world.daemon.context, random.Random(1), []
    failures = {str(n): chance.randrange(3) for n in range(60)}

    def handle(_, subject):
        failures[subject] -= 1
        if failures[subject] >= 0:
            raise OutsideError("Not now.", temporary=True)
        done.append(int(subject))

    with context.db.write() as tx:
        for n in range(60):
            enqueue(
                tx,
                Kind.SEND_PAGE,
                n,
                START + timedelta(seconds=chance.randrange(9)),
                peer=str(n % 7),
                lane=str(n % 6),
            )
    runners = [Runner(context, {Kind.SEND_PAGE: handle}, only=[Kind.SEND_PAGE]) for _ in range(2)]
    for runner in runners:
        runner.start()
    for _ in range(100):
        world.pass_unwatched("2s")
        for runner in runners:
            runner.wake()
        for runner in runners * 2:
            runner.settle()
    for runner in runners:
        runner.stop()

    assert sorted(done, key=lambda n: n % 6) == sorted(range(60), key=lambda n: n % 6)
