"""What the tests of the n8n and watsonx readers share."""

import copy
import json
import random

from tests.support import SHARED
from watchdog.audit.exports import read_paths, read_texts
from watchdog.core.flow import On

JUNK = [
    None,
    True,
    -1,
    0,
    2.5,
    1e308,
    float("nan"),
    10**14,
    "",
    "=",
    "\ud800",
    [],
    {},
    [None],
    [[]],
    {"a": 1},
]


def read(export):
    """Its agents, having checked that all they point at exists."""
    agents = read_texts({"export.json": json.dumps(export)}).agents
    for agent in agents:
        assert_sound(agent, export)
    return agents


def read_flow(export):
    [agent] = read(export)
    [flow] = agent.flows
    return flow


def exits(step):
    return [(each.on.name, each.to) for each in step.exits]


def value_at(export, pointer):
    for token in pointer.split("/")[1:]:
        export = export[
            int(token) if isinstance(export, list) else token.replace("~1", "/").replace("~0", "~")
        ]
    return export


def assert_sound(agent, export):
    [flow] = agent.flows
    steps = flow.steps.values()
    parts = [agent, flow, *steps, *agent.prompts]
    parts += [
        part for tool in agent.tools for part in (tool, tool.timeout, tool.retries, tool.address, *tool.waits)
    ]
    places = [part.at for part in parts if part] + [
        flow.switched_off,
        *(step.lost_failure_edge for step in steps),
    ]
    assert all(value_at(export, place.pointer) is not None for place in places if place)
    assert {*flow.starts, *(each.to for step in steps for each in step.exits)} <= set(flow.steps)
    assert {tool for step in steps for tool in step.tools} <= set(agent.tools)
    assert all(named.name.isprintable() for named in (agent, *steps, *agent.tools))


def mutants(export, count):
    """Copies with junk, or with a value from elsewhere in the export, in a few slots."""
    chance = random.Random(1)
    for _ in range(count):
        mutant = json.loads(json.dumps(export))
        slots = list(_slots(mutant))
        for container, key in chance.sample(slots, 4):
            donor, donor_key = chance.choice(slots)
            container[key] = copy.deepcopy(chance.choice([*JUNK, *[donor[donor_key]] * 4]))
        yield mutant


def _slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _slots(value[key])


def samples(platform):
    """The agent in each sample, with the facts about that file."""
    facts = json.loads((SHARED / "samples/exports-facts-other.json").read_text())["files"]
    paths = sorted((SHARED / "samples/exports" / platform).iterdir())
    assert [f"{platform}/{path.name}" for path in paths] == sorted(name for name in facts if platform in name)
    for path in paths:
        [agent] = read_paths([path]).agents
        assert agent.platform == platform
        assert_sound(agent, json.loads(path.read_text()))
        yield agent, facts[f"{platform}/{path.name}"]


def has_failure_path(step):
    """As the facts count them: a route of its own."""
    on_failure = {each.to for each in step.exits if each.on is On.FAILURE}
    return bool(on_failure - {each.to for each in step.exits if each.on is not On.FAILURE})
