"""Gather the tools, transfers and prompts of the assistants that serve one Vapi call."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from watchdog.core.agent import Unseen
from watchdog.core.place import Place, Text
from watchdog.core.tool import Tool, Transfer
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.assistant import Assistant
from watchdog.vendors.vapi.catalog import Catalog, target_of
from watchdog.vendors.vapi.tools import CALL_CONTROLS, Use, messages, read_tool, type_of, words_of
from watchdog.vendors.vapi.transfers import announcements, leads_to_ai, read_forwarding, read_transfer


class Contents:
    def __init__(self, saved_tools: Catalog) -> None:
        self.assistants: list[Assistant] = []
        self.transfers: dict[Place, Transfer] = {}
        self.prompts: list[Text] = []
        self.failure_lines: list[Text] = []
        self.joined: list[Place] = []
        self.unseen: dict[object, Unseen] = {}  # by what is missing, so that each is told once
        self.unseen_prompts: dict[Place, Unseen] = {}
        self.hands_over = self.keeps_details = False
        self._saved_tools = saved_tools
        self._by_id: dict[str, Cursor] = {}
        self._definitions: dict[Place, Cursor] = {}
        self._uses: dict[Place, list[Use]] = defaultdict(list)

    @cached_property
    def tools(self) -> dict[Place, Tool]:
        """To be asked for last, when every use of each tool is known."""
        return {at: read_tool(self._definitions[at], uses) for at, uses in self._uses.items()}

    def add_assistant(self, assistant: Assistant) -> None:
        self.assistants.append(assistant)
        self.prompts += assistant.prompts + assistant.fixed_lines()
        self.unseen |= {each.at: each for each in assistant.unseen()}
        self.unseen_prompts |= {each.at: each for each in assistant.unseen_prompts()}
        use = Use(assistant.prompts, assistant.server, assistant.in_english)
        self.add_tools(assistant.tools(), use)
        in_background = replace(use, prompts=(), caller_waits=False)
        self.add_tools(assistant.hook_tools(), in_background)
        at_the_end = self.add_tools(assistant.hook_tools("call.ending"), in_background)
        self.keeps_details |= any(tool.at in self._uses for tool in at_the_end)
        for key in ("forwardingPhoneNumber", "forwardingPhoneNumbers"):
            if transfer := read_forwarding(assistant.setting(key)):
                self.transfers[transfer.at] = transfer

    def add_tools(self, tools: Sequence[Cursor], use: Use) -> list[Cursor]:
        """Given definitions and references, returns the definitions that were found."""
        written = [tool for tool in tools if isinstance(tool.value, dict)]
        # Some dumps list a tool by its id and also in full.
        self._by_id |= {tool_id: tool for tool in written if (tool_id := tool.whole("id"))}
        saved = [self._look_up(tool) for tool in tools if not isinstance(tool.value, dict)]
        found = [*written, *filter(None, saved)]
        for tool in found:
            self._add(tool, use)
        return found

    def note_missing(self, reference: Cursor, noun: str) -> None:
        # Whatever is not plainly an id or a file name could be anything, such as an address with a key in it.
        wanted = target_of(reference)
        subject = (
            f"{noun} {wanted}"
            if re.fullmatch(r"(?![^/]*\w\.\w+/)[\w ./${}-]{1,80}", wanted)
            else f"One {noun.lower()}"
        )
        fix = f"Export that {noun.lower()} too, and audit the files together."
        missing = Unseen(subject, reference.nearest.at, "is not in the files that were given", fix)
        self.unseen.setdefault((noun, wanted or missing.at), missing)

    def _look_up(self, reference: Cursor) -> Cursor | None:
        if written := self._by_id.get(target_of(reference)):
            return written
        if saved := self._saved_tools.claim(reference):
            self.joined.append(saved.at)
            return saved
        self.note_missing(reference, "Tool")
        return None

    def _add(self, tool: Cursor, use: Use) -> None:
        kind = type_of(tool)
        if kind not in (*CALL_CONTROLS, "transferCall"):
            self._uses[tool.at].append(use)
        if tool.at in self._definitions:
            return
        self._definitions[tool.at] = tool
        self._saved_tools.claimed.add(tool.at)  # one that is written beside its assistant is an export too
        self.prompts += [text for message in tool.each("messages") for text in words_of(message)]
        self.failure_lines += [text for each in messages(tool, "request-failed") for text in words_of(each)]
        self.hands_over |= kind == "handoff" or leads_to_ai(tool)
        if kind == "transferCall" and (transfer := read_transfer(tool)):
            self.transfers[tool.at] = transfer
            self.prompts += announcements(tool)
