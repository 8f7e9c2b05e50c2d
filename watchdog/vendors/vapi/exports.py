"""Find Vapi agents in exports, and join each to its members, tools and phone number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from watchdog.core.agent import Agent, Role
from watchdog.core.place import Place
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.assistant import Assistant, overrides_of
from watchdog.vendors.vapi.catalog import Catalog
from watchdog.vendors.vapi.contents import Contents
from watchdog.vendors.vapi.shapes import Shape, shape_of
from watchdog.vendors.vapi.tools import Use, server_of
from watchdog.vendors.vapi.workflow import RETIRED, read_flow

BINDINGS = {"assistantId": Shape.ASSISTANT, "squadId": Shape.SQUAD, "workflowId": Shape.WORKFLOW}


def is_export(node: Cursor) -> bool:
    return shape_of(node) is not None


def read_agents(exports: Sequence[Cursor]) -> list[Agent]:
    """An assistant or a tool that another export claims is not also an agent by itself."""
    found: dict[Shape | None, list[Cursor]] = defaultdict(list)
    for export in exports:
        found[shape_of(export)].append(export)
    account = _Account({shape: Catalog(found[shape]) for shape in Shape}, found[Shape.NUMBER])

    # In this order, as each kind claims exports of the next.
    agents = [account.squad(squad) for squad in found[Shape.SQUAD]]
    agents += [account.workflow(workflow) for workflow in found[Shape.WORKFLOW]]
    agents += [account.assistant(each) for each in found[Shape.ASSISTANT] if account.answers_calls(each)]
    agents += account.spare_tools(found[Shape.TOOL])
    return agents + [
        Agent("vapi", _name(number, "number"), Role.HELPER, number.at, number.at, id=number.text("id"))
        for number in found[Shape.NUMBER]
    ]


class _Account:
    """All the exports that were given, which may refer to each other."""

    def __init__(self, catalogs: dict[Shape, Catalog], numbers: Sequence[Cursor]) -> None:
        self._assistants, self._tools = catalogs[Shape.ASSISTANT], catalogs[Shape.TOOL]
        # Of an agent's several numbers, one that has a server comes last, and so is kept.
        self._lines: dict[Place, Cursor] = {
            bound.at: number
            for number in sorted(numbers, key=lambda number: server_of(number) is not None)
            for key, shape in BINDINGS.items()
            if (bound := catalogs[shape].find(number[key]))
        }

    def answers_calls(self, assistant: Cursor) -> bool:
        return assistant.at in self._lines or assistant.at not in self._assistants.claimed

    def assistant(self, export: Cursor) -> Agent:
        contents = Contents(self._tools)
        contents.add_assistant(Assistant(export, line=self._lines.get(export.at)))
        return self._agent(export, contents)

    def squad(self, export: Cursor) -> Agent:
        contents = Contents(self._tools)
        contents.hands_over = True
        for member in export.each("members"):
            base = self._member(member, contents)
            contents.add_assistant(Assistant(base, overrides_of(member, export), self._lines.get(export.at)))
        return self._agent(export, contents)

    def workflow(self, export: Cursor) -> Agent:
        contents = Contents(self._tools)
        contents.add_assistant(settings := Assistant(export, line=self._lines.get(export.at)))
        flow = read_flow(export, settings, contents)
        return replace(self._agent(export, contents), flows=(flow,), retired=RETIRED)

    def spare_tools(self, tools: Sequence[Cursor]) -> list[Agent]:
        """One helper for each file. Some assistant that was not given presumably waits for them."""
        by_file = defaultdict(list)
        for tool in tools:
            if tool.at not in self._tools.claimed:
                by_file[tool.at.file].append(tool)
        agents = []
        for first, *others in by_file.values():
            contents = Contents(self._tools)
            contents.add_tools([first, *others], Use())
            agents.append(
                replace(self._agent(first, contents), name=first.file_stem, role=Role.HELPER, id="")
            )
        return agents

    def _member(self, member: Cursor, contents: Contents) -> Cursor | None:
        if member.holds(dict, "assistant"):
            return member["assistant"]
        if member.holds(dict, "model"):  # written by hand, without the wrapper
            return member
        spellings = [member["assistantId"], member["assistant"], member["assistantName"], member]
        reference = next(each for each in spellings if each.value is not None)
        if saved := self._assistants.claim(reference):
            contents.joined.append(saved.at)
        else:
            contents.note_missing(reference, "Assistant")
        return saved

    def _agent(self, export: Cursor, contents: Contents) -> Agent:
        webhooks = [webhook for each in contents.assistants if (webhook := each.webhook())]
        line = self._lines.get(export.at)
        servers = {webhook.address for webhook in webhooks if webhook.address}
        supplies_server = [line.at] if line and server_of(line) in servers else []
        return Agent(
            platform="vapi",
            name=_name(export),
            role=Role.PHONE,
            at=export.at,
            logic_at=export.at,
            joined=tuple(dict.fromkeys(contents.joined + supplies_server)),
            id=export.text("id"),
            tools=tuple(contents.tools.values()),
            transfers=tuple(contents.transfers.values()),
            hands_over=contents.hands_over,
            prompts=tuple(dict.fromkeys(contents.prompts)),
            failure_lines=tuple(contents.failure_lines),
            variables={
                key: value
                for each in contents.assistants
                for key, value in each.setting("variableValues").texts().items()
            },
            dialled_number_variable="phoneNumber.number",
            webhooks=tuple(webhooks),
            keeps_details=contents.keeps_details,
            lone_voices=tuple(voice for each in contents.assistants if (voice := each.lone_voice())),
            unseen=tuple(contents.unseen.values()),
            unseen_prompts=tuple(contents.unseen_prompts.values()),
        )


def _name(export: Cursor, *other_keys: str) -> str:
    return export.text("name", *other_keys) or export.file_stem
