"""Look at the agents that a reader makes, before any rule sees them."""

import copy
import dataclasses
import json
import random
from collections.abc import Mapping

from tests.support import SHARED
from watchdog.audit.exports import read_paths, read_texts
from watchdog.core.flow import On
from watchdog.core.place import Edit, Place
from watchdog.core.tool import TimeoutSetting

JUNK = [None, True, 0, -1, 1e308, float("nan"), "", "tool", "\ud800", [], {}, [None], [[]], {"type": []}]


def read(files):
    return read_texts({name: json.dumps(export) for name, export in files.items()}).agents


def read_one(export):
    [agent] = read({"export.json": export})
    return agent


def exits(agent):
    [flow] = agent.flows
    return {step.id: [(each.on, each.to) for each in step.exits] for step in flow.steps.values()}


def has_failure_path(step):
    """As the facts count it: a route of its own, which success does not take too."""
    failure = {each.to for each in step.exits if each.on is On.FAILURE}
    return bool(failure - {each.to for each in step.exits if each.on is not On.FAILURE})


def samples(platform):
    """Each sample, read by itself, with its facts."""
    facts = json.loads((SHARED / "samples/exports-facts-other.json").read_text())["files"]
    files = sorted((SHARED / "samples/exports" / platform).iterdir())
    assert files
    for file in files:
        [agent] = read_paths([file]).agents
        assert agent.platform == platform
        assert_places_exist(agent, json.loads(file.read_bytes()))
        yield agent, facts[f"{platform}/{file.name}"]


def assert_survives_junk(exports, rounds=400):
    chance, agents_read = random.Random(1), 0
    for _ in range(rounds):
        export = copy.deepcopy(chance.choice(exports))
        for container, key in chance.sample(list(_slots(export)), 3):
            container[key] = copy.deepcopy(chance.choice(JUNK))
        for agent in read({"export.json": export}):
            agents_read += 1
            assert_places_exist(agent, export)
            for flow in agent.flows:
                targets = {each.to for step in flow.steps.values() for each in step.exits}
                assert {*flow.starts, *targets} <= flow.steps.keys(), export
    assert agents_read > rounds / 2


def assert_places_exist(agent, export):
    for place in _places(agent):
        value = export
        for token in place.pointer.split("/")[1:]:
            key = token.replace("~1", "/").replace("~0", "~")
            value = value[int(key) if isinstance(value, list) else key]
        assert value is not None, place


def _places(value):
    if isinstance(value, Place):
        yield value
    elif dataclasses.is_dataclass(value) and not isinstance(value, Edit | TimeoutSetting):
        yield from _places(vars(value))
    elif isinstance(value, tuple | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _places(item)


def _slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])
