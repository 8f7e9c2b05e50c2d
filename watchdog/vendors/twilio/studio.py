"""Read a Twilio Studio flow, and follow a caller through it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from watchdog.core.agent import Agent, Role, Unseen
from watchdog.core.flow import Flow, Kind, Step, Unhandled
from watchdog.core.tool import Effect, Heard
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.twilio.widgets import KINDS, REQUESTS, VOICE_KINDS, Widget

NOT_REACHED = {"busy", "noAnswer", "failed"}  # the events of an outgoing call that nobody took
WORST_FIRST = (Heard.SILENCE, Heard.UNKNOWN, Heard.SOUND, Heard.SPEECH)
AI_AGENTS = ("connect-virtual-agent", "run-conversation-relay")
LEAVES_THE_FILE = {
    "add-twiml-redirect": ("hands the call to TwiML that is not in the file", "Check the server behind it."),
    "run-conversation-relay": ("hands the call to an agent on a server", "Check that server's code."),
    "run-subflow": ("runs a subflow that is not in the file", "Audit that flow too."),
    "connect-virtual-agent": ("hands the call to a virtual agent", "Check that agent in its own console."),
}


def is_export(node: Cursor) -> bool:
    """Many state machines have states and an initial one, so it takes Studio's own words."""
    definition = _definition(node)
    return any(
        (definition.holds(str, "initial_state") and state.text("type") in KINDS and state.each("transitions"))
        or (
            Widget(state).type == "trigger"
            and any(each.text("event").startswith("incoming") for each in state.each("transitions"))
        )
        for state in definition.each("states")
    )


def read_agents(exports: Sequence[Cursor]) -> list[Agent]:
    return [_agent(export) for export in exports]


class Wiring:
    def __init__(self, definition: Cursor) -> None:
        widgets = [Widget(state) for state in definition.each("states") if isinstance(state.value, dict)]
        self.widgets = {widget.id: widget for widget in widgets if widget.type != "trigger"}
        self._triggers = [widget for widget in widgets if widget.type == "trigger"]
        self._initial = definition.whole("initial_state")
        # Studio's first exports wire widgets by sid, later ones by name.
        self._ids = {
            reference: key
            for key, widget in self.widgets.items()
            for reference in (widget.state.whole("sid"), key)
            if reference
        }

    def wires(self, widget: Widget) -> list[tuple[Cursor, str]]:
        """Studio lists every event of a widget, wired or not."""
        transitions = widget.state.each("transitions")
        return [(each, self._ids[to]) for each in transitions if (to := each.whole("next")) in self._ids]

    def live_wires(self, widget: Widget) -> list[tuple[Cursor, str]]:
        """Those that a caller can be on."""
        lost = {"hangup", *(NOT_REACHED if widget.type == "make-outgoing-call" else ())}
        return [(each, to) for each, to in self.wires(widget) if each.text("event") not in lost]

    def triggered_by(self, event: str) -> list[str]:
        wires = [wire for trigger in self._triggers for wire in self.wires(trigger)]
        return [to for each, to in wires if each.text("event") == event]

    def onward(self, starts: Iterable[str]) -> set[str]:
        seen = set(pending := list(starts))
        while pending:
            fresh = {to for _, to in self.wires(self.widgets[pending.pop()])} - seen
            seen |= fresh
            pending += fresh
        return seen

    def calls(self) -> list[str]:
        """Where an incoming call starts. People who write by hand may leave the trigger out."""
        if self._initial in self.widgets and self.has_any(VOICE_KINDS):
            return [self._initial]
        return self.triggered_by("incomingCall")

    def starts(self) -> dict[str, Heard]:
        """Where somebody comes on the line, and what they hear by then."""
        outgoing = [key for key, widget in self.widgets.items() if widget.type == "make-outgoing-call"]
        is_for_chat = self.has_any(["send-and-wait-for-reply"]) and not self.has_any(VOICE_KINDS)
        from_parent = [] if is_for_chat else self.triggered_by("incomingParent")
        return (
            dict.fromkeys(outgoing, Heard.SILENCE)
            | dict.fromkeys(from_parent, Heard.UNKNOWN)
            | dict.fromkeys(self.calls(), Heard.SOUND)  # it rings until a widget answers
        )

    def heard(self) -> dict[str, Heard]:
        """The worst that a caller may be hearing on reaching each widget that a caller can reach."""
        found: dict[str, set[Heard]] = defaultdict(set)
        pending = list(self.starts().items())
        while pending:
            key, heard = pending.pop()
            if heard not in found[key]:
                found[key].add(heard)
                widget = self.widgets[key]
                pending += [(to, _heard_after(widget, heard)) for _, to in self.live_wires(widget)]
        return {key: min(ways, key=WORST_FIRST.index) for key, ways in found.items()}

    def has_any(self, types: Iterable[str]) -> bool:
        return not {widget.type for widget in self.widgets.values()}.isdisjoint(types)


def _definition(export: Cursor) -> Cursor:
    return export["definition"] if export.holds(dict, "definition") else export


def _heard_after(widget: Widget, before: Heard) -> Heard:
    if widget.type in LEAVES_THE_FILE:
        return Heard.UNKNOWN
    if widget.type in REQUESTS:
        return Heard.SILENCE if before is Heard.SPEECH else before
    if widget.kind in (Kind.LISTEN, Kind.VOICEMAIL, Kind.TRANSFER):
        return Heard.SILENCE
    return Heard.SPEECH if widget.kind is Kind.SAY else before


def _agent(export: Cursor) -> Agent:
    definition, name = _definition(export), export.text("friendly_name") or export.file_stem
    graph = Wiring(definition)
    heard, starts = graph.heard(), tuple(graph.starts())
    steps = {key: _step(graph, widget, heard.get(key)) for key, widget in graph.widgets.items()}
    live = [widget for key, widget in graph.widgets.items() if key in heard]
    after_call = graph.onward(heard) - heard.keys()
    serves_calls = starts or graph.has_any(VOICE_KINDS)
    return Agent(
        platform="twilio-studio",
        name=name,
        role=Role.PHONE if graph.calls() else Role.HELPER if serves_calls else Role.CHAT,
        at=export.at,
        logic_at=definition.at,
        id=export.text("sid"),
        tools=tuple(tool for step in steps.values() for tool in step.tools),
        transfers=tuple(step.transfer for step in steps.values() if step.transfer),
        hands_over=any(widget.type in AI_AGENTS for widget in live),
        prompts=tuple(text for step in steps.values() for text in step.says),
        flows=(Flow(name, definition.at, steps, starts),),
        keeps_details=any(_sends(graph.widgets[key], steps[key]) for key in after_call),
        unseen=tuple(
            Unseen(widget.name, widget.state.at, *LEAVES_THE_FILE[widget.type])
            for widget in live
            if widget.type in LEAVES_THE_FILE
        ),
    )


def _step(graph: Wiring, widget: Widget, heard: Heard | None) -> Step:
    tool = widget.tool(heard)
    return Step(
        id=widget.id,
        name=widget.name,
        kind=Kind.OTHER if widget.kind is Kind.CALL and not heard else widget.kind,
        at=widget.state.at,
        exits=tuple(widget.exit(transition, to) for transition, to in graph.live_wires(widget)),
        unhandled=Unhandled.HANGS_UP if heard else Unhandled.UNKNOWN,
        tools=(tool,) if tool else (),
        transfer=widget.transfer(),
        says=widget.says,
    )


def _sends(widget: Widget, step: Step) -> bool:
    return widget.type == "send-message" or any(tool.effect is not Effect.READS for tool in step.tools)
