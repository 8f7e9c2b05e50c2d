"""Find n8n workflows in exports, and the webhooks by which an agent starts them."""

import re
from collections.abc import Sequence

from watchdog.core.agent import Agent, Role
from watchdog.core.flow import Endpoint, Flow, Replies
from watchdog.core.place import Place
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.n8n.nodes import Node, literal, read_nodes
from watchdog.vendors.n8n.outputs import webhook_methods
from watchdog.vendors.n8n.steps import read_steps
from watchdog.vendors.n8n.tools import read_tool

NODE_TYPE = re.compile(r"(@[\w.-]+/)?n8n-nodes-[\w-]+\.\w+")
REPLIES = {"lastNode": Replies.AT_END, "responseNode": Replies.AT_REPLY_STEP}


def is_export(node: Cursor) -> bool:
    # Some tools write empty connections as an array.
    is_wired = node.holds(dict, "connections") or node.holds(list, "connections")
    return is_wired and any(NODE_TYPE.fullmatch(each.whole("type")) for each in node.each("nodes"))


def read_agents(exports: Sequence[Cursor]) -> list[Agent]:
    return [_agent(workflow) for workflow in exports]


def _agent(workflow: Cursor) -> Agent:
    template = workflow.parent if workflow.key == "workflow" and workflow.parent else workflow
    name = workflow.text("name") or template.text("name") or workflow.file_stem
    nodes = read_nodes(workflow)
    enabled = [node for node in nodes if node.is_enabled]
    tools = {node.id: read_tool(node) for node in enabled if node.calls_out}
    responds = any(node.type == "respondToWebhook" for node in enabled)
    endpoints = tuple(
        _endpoint(node, responds) for node in enabled if node.type == "webhook" and node.is_step
    )
    flow = Flow(
        name=name,
        at=workflow.at,
        steps=read_steps(nodes, tools, workflow["settings"]),
        starts=tuple(endpoint.step for endpoint in endpoints),
        endpoints=endpoints,
        switched_off=_switched_off(workflow),
        reports_errors=bool(workflow["settings"]["errorWorkflow"].value)
        or any(node.type == "errorTrigger" for node in enabled),
    )
    return Agent(
        platform="n8n",
        name=name,
        role=Role.HELPER,
        at=workflow.at,
        logic_at=workflow.at,
        id=workflow.text("id"),
        tools=tuple(tools.values()),
        flows=(flow,),
    )


def _endpoint(webhook: Node, responds: bool) -> Endpoint:
    path = literal(webhook.parameters, "path").whole("path").strip("/")
    webhook_id = webhook.source.whole("webhookId")
    if path.startswith(":") or "/:" in path:
        # Without an id in the file, n8n makes one up on import.
        path = f"{webhook_id or ':webhookId'}/{path}"
    mode = webhook.parameters.whole("responseMode")
    streams_until = Replies.AT_REPLY_STEP if responds else Replies.AT_END
    replies = streams_until if mode == "streaming" else REPLIES.get(mode, Replies.AT_ONCE)
    return Endpoint(webhook.id, path or webhook_id, webhook_methods(webhook), replies)


def _switched_off(workflow: Cursor) -> Place | None:
    if workflow.flag("isArchived"):
        return workflow["isArchived"].at
    return workflow["active"].at if workflow.flag("active") is False else None
