"""Small exports for the audit's tests to vary."""

import itertools

TRANSFER = {"type": "transfer_call", "name": "front_desk", "transfer_destination": {"number": "+12025550102"}}
PROMPT = "Answer the phone. If a tool fails, take a message. If the transfer fails, take a message."
SECRET = "sk_live_0123456789"


def tool(name="check_calendar", **settings):
    """A tool with nothing wrong, until the settings say otherwise."""
    healthy = {"type": "custom", "timeout_ms": 5000, "speak_during_execution": True}
    return {"name": name, "tool_id": name, "url": "https://example.com/hook", **healthy, **settings}


def llm(*tools, **more):
    return {"general_prompt": PROMPT, "general_tools": list(tools), **more}


def step(**settings):
    healthy = {"type": "function", "tool_id": "check_calendar", "speak_during_execution": True}
    return {"id": "step-1", "name": "Look up", **healthy, **settings}


def flow(*steps, tools=(), **more):
    return {"start_node_id": "step-1", "nodes": list(steps), "tools": list(tools), **more}


def api_agent(name="Clinic", **engine):
    return {"agent_name": name, "response_engine": {"type": "retell-llm", **engine}}


def dashboard(*tools):
    return {**api_agent(), "retellLlmData": llm(*tools)}


def found(report, *rules):
    """Its findings, or only those of these rules."""
    findings = [each for each in report["findings"] if each["rule"] in rules or not rules]
    return [(each["rule"], each["level"], each["subject"]) for each in findings]


def levels(report, rule):
    return [level for _, level, _ in found(report, rule)]


def tools_by_file(report):
    return [(agent["file"], [each["name"] for each in agent["tools"]]) for agent in report["agents"]]


def neutral(*edges, engine="generic", **nodes):
    """Edges as "a > b" or "a label > b"; nodes by id, as a type or as (type, settings)."""
    typed = {key: (node, {}) if isinstance(node, str) else node for key, node in nodes.items()}
    ends = [(*start.split(maxsplit=1), target) for start, target in (edge.split(" > ") for edge in edges)]
    return {
        "format": "voice-flow/1",
        "engine": engine,
        "answersCalls": False,
        "start": next(iter(nodes)),
        "nodes": [{"id": key, "type": kind, **settings} for key, (kind, settings) in typed.items()],
        "edges": [{"source": a, "target": b, "label": " ".join(label)} for a, *label, b in ends],
    }


def n8n(*chain, replies="responseNode", path="hook", **more):
    """A webhook and then these nodes in a row, each as (name, type, settings)."""
    hook = {"parameters": {"path": path, "httpMethod": "POST", "responseMode": replies}}
    nodes = [("Hook", "webhook", hook), *chain]
    return {
        "name": "Workflow",
        "nodes": [
            {"name": name, "type": f"n8n-nodes-base.{kind}", "typeVersion": 4, **own}
            for name, kind, own in nodes
        ],
        "connections": {a[0]: {"main": [[{"node": b[0]}]]} for a, b in itertools.pairwise(nodes)},
        **more,
    }
