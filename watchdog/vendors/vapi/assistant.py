"""A Vapi assistant's settings, as they stand after a squad's overrides."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

from watchdog.core.agent import Unseen, Voice, Webhook
from watchdog.core.place import Text
from watchdog.core.tool import Address
from watchdog.vendors.cursor import MARKDOWN_BODY, Cursor
from watchdog.vendors.vapi.tools import TYPES, server_of

INCLUDE = "$include"  # how Vapi's gitops layout pulls in settings from another file
TOOL_SETTINGS = ("tools", "functions", "toolIds", "toolRefs")
PROMPT_KEYS = ("systemPrompt", "systemMessage", "globalPrompt", "instructions", "prompt")
AS_DEPLOYED = "Audit it as deployed: export it from Vapi."
_INCLUDED_TEXT = re.compile(r"(?m)^[ \t]*@include \S+[ \t\r]*$")


class Assistant:
    def __init__(
        self, base: Cursor | None, overrides: Sequence[Cursor] = (), line: Cursor | None = None
    ) -> None:
        """`base` is None for a member whose file was not given. `line` is a phone number that it answers."""
        self.base, self._line = base, line
        self._layers = [layer for layer in (base, *overrides) if layer and isinstance(layer.value, dict)]

    def setting(self, *path: str) -> Cursor:
        """Objects are merged key by key. Anything else, a list too, is replaced by a later layer."""
        found = [reduce(Cursor.__getitem__, path, layer) for layer in reversed(self._layers)]
        return next((each for each in found if each.value is not None), Cursor(None, ""))

    @cached_property
    def name(self) -> str:
        names = (layer.text("name") for layer in reversed(self._layers))
        return next(filter(None, names), self.base.file_stem if self.base else "")

    @cached_property
    def server(self) -> Address | None:
        owners = [*reversed(self._layers), *([self._line] if self._line and self.base else [])]
        return next(filter(None, map(server_of, owners)), None)

    @cached_property
    def in_english(self) -> bool:
        """True also where no language is stated."""
        stated = [self.setting(*part, "language") for part in (["transcriber"], ["voice"], [])]
        stated += self.setting("transcriber", "languages").children()
        return all(each.value.lower().startswith("en") for each in stated if isinstance(each.value, str))

    @cached_property
    def prompts(self) -> list[Text]:
        """Its system prompts, leaving out any that only says where the real one is."""
        return [text for text in self._written_prompts if not text.is_placeholder]

    def fixed_lines(self) -> list[Text]:
        """Not `voicemailMessage`, which no live caller hears."""
        said = [self.setting("firstMessage"), self.setting("endCallMessage")]
        for _, action in self._hook_actions():
            said += [action["exact"], *action.each("exact"), action["prompt"]]
        return [
            Text(each.at, each.value) for each in said if isinstance(each.value, str) and each.value.strip()
        ]

    def tools(self) -> list[Cursor]:
        """Those that the model may choose: each a definition, or a reference to one."""
        lists = [self.setting(*owner, key) for owner in (["model"], []) for key in TOOL_SETTINGS]
        lists += [layer["tools:append"] for layer in self._layers]
        # Some dumps of a squad put each member's tools beside its assistant.
        lists += (
            [self.base.parent["tools"]] if self.base and self.base.parent and _is_member(self.base) else []
        )
        listed = [tool for each in lists for tool in listed_tools(each)]
        return listed + (_kept_alongside(self.base) if self.base else [])

    def hook_tools(self, event: str = "") -> list[Cursor]:
        """Those that hooks run: on this event, or else on any."""
        return [
            tool
            for on, action in self._hook_actions()
            if event in ("", on) and (tool := tool_run_by(action, ("function", "transfer")))
        ]

    def webhook(self) -> Webhook | None:
        if not self.base:
            return None
        events = self.setting("serverMessages")
        left_out = isinstance(events.value, list) and "end-of-call-report" not in events.value
        return Webhook(self.base.at, self.server is not None, self.server, events.at if left_out else None)

    def lone_voice(self) -> Voice | None:
        provider = self.setting("voice", "provider")
        may_have_fallback = (
            not self.base
            or self.setting("voice", "fallbackPlan", "voices").value
            or any(
                self.setting(*owner, INCLUDE).value for owner in ([], ["voice"], ["voice", "fallbackPlan"])
            )
        )
        # Vapi's own voices have no fallback plan to set.
        if may_have_fallback or not provider.parent or provider.parent.text("provider") in ("", "vapi"):
            return None
        return Voice(self.name, provider.parent.at)

    def unseen(self) -> Iterator[Unseen]:
        for block in (self.setting(INCLUDE), self.setting("model", INCLUDE)):
            if block.value:
                yield Unseen(self.name, block.at, "takes settings from another file", AS_DEPLOYED)
        if self.base and self._runs_elsewhere:
            yield Unseen(self.name, self.base.at, "runs on a custom LLM server", "Check that server's code.")

    def unseen_prompts(self) -> Iterator[Unseen]:
        for text in self._written_prompts:
            if text.is_placeholder:
                yield Unseen(self.name, text.at, "keeps its prompt in another file", AS_DEPLOYED)
            elif "@include" in text.words and _INCLUDED_TEXT.search(text.words):
                yield Unseen(self.name, text.at, "keeps part of its prompt in another file", AS_DEPLOYED)
        if self.base and not (
            self._written_prompts or self._runs_elsewhere or self.base.holds(list, "nodes")
        ):
            yield Unseen(self.name, self.base.at, "has no prompt in this file", AS_DEPLOYED)

    @property
    def _runs_elsewhere(self) -> bool:
        return self.setting("model", "provider").value == "custom-llm" and not self._written_prompts

    @cached_property
    def _written_prompts(self) -> list[Text]:
        return next(filter(None, map(_prompts_in, reversed(self._layers))), [])

    def _hook_actions(self) -> list[tuple[str, Cursor]]:
        hooks = self.setting("hooks").children()
        return [(hook.text("on"), action) for hook in hooks for action in hook.each("do")]


def overrides_of(member: Cursor, squad: Cursor) -> list[Cursor]:
    """In the order in which Vapi applies them."""
    return [member["assistantOverrides"], squad["membersOverrides"]]


def listed_tools(tools: Cursor) -> list[Cursor]:
    """Definitions and references. A template has one placeholder, as in "${TOOL_IDS}", for the whole list."""
    items = [tools] if isinstance(tools.value, str) else tools.children()
    return [_reference_in(item) or item for item in items if item.value]


def tool_run_by(action: Cursor, inline_types: Sequence[str]) -> Cursor | None:
    """Of a hook's action or a workflow's node. Early ones of `inline_types` are themselves the tool."""
    if action.text("type") in inline_types:
        return action
    return action["tool"] if action.holds(dict, "tool") else _reference_in(action)


def _kept_alongside(assistant: Cursor) -> list[Cursor]:
    """Tools under keys of the author's own, or in its wrapper, for a script to create and attach."""
    holders = [each for each in assistant.children() if each.key not in (*TOOL_SETTINGS, "tools:append")]
    wrapper = assistant.parent
    if wrapper and assistant.key == "assistant" and not _is_member(assistant):
        holders += wrapper.children()
    items = [item for holder in holders if "tool" in holder.key.lower() for item in holder.children()]
    return [item for item in items if item.whole("type") in TYPES]


def _is_member(assistant: Cursor) -> bool:
    wrapper = assistant.parent
    return bool(wrapper and wrapper.parent and wrapper.parent.key == "members")


def _reference_in(item: Cursor) -> Cursor | None:
    is_definition = item.holds(dict, "function")
    return next(
        (item[key] for key in ("toolId", "$ref", INCLUDE) if item.whole(key) and not is_definition), None
    )


def _prompts_in(layer: Cursor) -> list[Text]:
    model = layer["model"]
    system = [each for each in model.each("messages") if each.text("role") in ("system", "developer")]
    return [
        *(text for message in system for text in message.prose("content")),
        *model.prose(*PROMPT_KEYS),
        *layer.prose(*PROMPT_KEYS, MARKDOWN_BODY),
    ]
