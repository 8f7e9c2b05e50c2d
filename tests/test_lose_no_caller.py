"""A thousand calls, with everything going wrong at once."""

import json
import random
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy.exc import OperationalError

from tests.stubs import stub_server
from tests.world import call_with, post, signed, tool_run

CALLS, ROUNDS = 1000, 10
ROUND = "10m"


class Killer:
    """As after kill -9, nothing that the daemon has yet to commit is ever committed."""

    def __init__(self, world, chance):
        self.world, self.chance, self.kills, self.is_dead = world, chance, 0, False

    def arm(self, within_writes):
        db = self.world.daemon.context.db
        write, writes_left = db.write, self.chance.randrange(within_writes)

        @contextmanager
        def doomed():
            nonlocal writes_left
            with write() as tx:
                yield tx
                if (writes_left := writes_left - 1) < 0:
                    self.is_dead = True
                    raise OperationalError("", None, Exception("killed"))

        db.write = doomed

    def revive(self):
        self.kills += self.is_dead
        self.is_dead = False
        self.world.restart(after="20s")


def retell_api(records):
    def respond(request):
        if "get-call" in request.path:
            return (records[request.path.rsplit("/", 1)[-1]],)
        if "list-calls" not in request.path:
            return ({"items": []},)
        since = json.loads(request.body)["filter_criteria"]["start_timestamp"]["value"]
        listed = [each | {"transcript_with_tool_calls": None} for each in list(records.values())]
        return ({"items": [each for each in listed if each["start_timestamp"] >= since], "has_more": False},)

    return respond


def test_every_affected_caller_is_listed_once_and_every_call_reaches_the_crm(world, caplog):
    chance, records, affected, late = random.Random(5), {}, Counter(), []
    killer = Killer(world, random.Random(6))  # its own, since how often it draws depends on the threads

    def events_of_a_new_call():
        caller, fails = f"+1312555{chance.randrange(600):04}", chance.random() < 0.2
        at, call_id = world.clock.now() + timedelta(milliseconds=len(records)), f"call_{len(records)}"
        steps = [tool_run(ok=False)] * fails
        events = [
            call_with(at, *steps, event=kind, call_id=call_id, from_number=caller)
            for kind in ["call_ended"] * fails + ["call_analyzed"]
        ]
        records[call_id] = events[-1]["call"]
        affected[caller] += fails
        copies = (0, 1, 1, 1, 1, 1, 1, 2)
        return [
            event | {"event_timestamp": copy} for event in events for copy in range(chance.choice(copies))
        ]

    with stub_server(world.clock, retell_api(records)) as api:
        world.without_probes().poll_every(ROUND).config["accounts"]["platform"]["base_url"] = api
        world.line |= {"relay_to": world.net.crm_url, "telephony": None, "agent": {"account": "platform"}}
        world.start()
        for number in range(ROUNDS):
            (world.net.set_fault if 2 <= number < 8 else world.net.clear_fault)("crm-down")
            events = late + [event for _ in range(CALLS // ROUNDS) for event in events_of_a_new_call()]
            chance.shuffle(events)
            events, late = events[10:], events[:10]
            killer.arm(within_writes=len(events))  # each event is a write, so every round has a kill
            for event in events:
                body = json.dumps(event).encode()
                post(
                    f"{world.url}/hooks/platform",
                    content=body,
                    headers=signed("retell", body, world.net, world.clock.now()),
                )
                if killer.is_dead:
                    killer.revive()
                    killer.arm(within_writes=700)
            killer.revive()
            world.restart(after=ROUND)
        world.wait("20m")

    assert killer.kills >= ROUNDS
    listed = [(entry["number"], len(entry["calls"])) for entry in world.backlog()]
    assert sorted(listed) == sorted((+affected).items())
    assert {each.call_id for each in world.net.crm if each.event["event"] == "call_analyzed"} == set(records)
    # Only a kill in the middle of a send repeats it, and then under the same key.
    keys = Counter(
        (each.call_id, each.event["event"], each.headers["idempotency-key"]) for each in world.net.crm
    )
    assert len(keys) == len({key[:2] for key in keys})
    assert keys.total() - len(keys) <= 8 * killer.kills

    titles = [world.expect_page().title for _ in world.unclaimed]
    # A tool that fails one caller in five has an incident of its own.
    others = [title for title in titles if "tool" not in title]
    assert [title.split(":")[0] for title in others if "your automation" in title] == [
        "DEGRADED",
        "RECOVERED",
    ]
    assert len(others) == 2, titles
    caplog.clear()  # of the jobs that the kills cut short
