"""Look at the agents that a reader makes, before any rule sees them."""

import dataclasses
import json
from collections.abc import Mapping

from tests.junk import mutants
from tests.support import SHARED
from watchdog.audit.fix import plan_fixes
from watchdog.audit.report import audit
from watchdog.audit.review import Expectations
from watchdog.core.flow import On
from watchdog.core.place import Edit, Place
from watchdog.core.tool import TimeoutSetting
from watchdog.exports.read import read_paths, read_texts


def read(files):
    return read_texts({name: json.dumps(export) for name, export in files.items()}).agents


def read_export(export):
    """Its agents, having checked that all they point at exists."""
    agents = read({"export.json": export})
    for agent in agents:
        assert_sound(agent, export)
    return agents


def read_one(export):
    [agent] = read_export(export)
    return agent


def read_flow(export):
    [flow] = read_one(export).flows
    return flow


def exits_of(step):
    return [(each.on.name, each.to) for each in step.exits]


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
        assert_sound(agent, json.loads(file.read_bytes()))
        yield agent, facts[f"{platform}/{file.name}"]


def assert_survives_junk(exports, rounds=300):
    """Through the reader, every rule, and the plan for --fix."""
    agents_read = 0
    for mutant in mutants(exports, rounds):
        found = read_texts({"export.json": json.dumps(mutant)})
        for agent in found.agents:
            assert_sound(agent, mutant)
        plan_fixes(audit(found, lambda _: Expectations()))
        agents_read += bool(found.agents)
    assert agents_read > rounds / 2


def assert_sound(agent, export):
    assert all(named.name.isprintable() for named in (agent, *agent.tools, *agent.transfers))
    for flow in agent.flows:
        steps = flow.steps.values()
        assert {*flow.starts, *(each.to for step in steps for each in step.exits)} <= flow.steps.keys()
        assert {tool for step in steps for tool in step.tools} <= set(agent.tools)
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
