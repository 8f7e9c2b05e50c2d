"""Tell what part each node plays in an n8n workflow."""

import math
import re
from dataclasses import dataclass
from enum import Enum, auto

from watchdog.vendors import loose
from watchdog.vendors.cursor import Cursor

BASE_PACKAGE = "n8n-nodes-base"
AI_PACKAGE = "@n8n/n8n-nodes-langchain"
# Whatever is not listed calls out, so that new and community app nodes count.
STAYS_INSIDE = {
    # Triggers whose names do not say so
    "cron", "emailReadImap", "interval", "start", "webhook",
    # Control
    "chat", "filter", "form", "if", "merge", "noOp", "respondToWebhook", "splitInBatches", "stopAndError",
    "switch", "wait",
    # Data
    "aggregate", "aiTransform", "code", "compareDatasets", "crypto", "dateTime", "function", "functionItem",
    "html", "htmlExtract", "itemLists", "jwt", "limit", "markdown", "removeDuplicates", "renameKeys", "set",
    "sort", "splitOut", "summarize", "totp", "xml",
    # Files
    "compression", "convertToFile", "editImage", "extractFromFile", "iCal", "moveBinaryData", "quickChart",
    "readBinaryFile", "readBinaryFiles", "readPDF", "readWriteFile", "spreadsheetFile", "writeBinaryFile",
    # n8n's own records and test data
    "debugHelper", "evaluation", "executionData", "n8nTrainingCustomerDatastore", "simulate", "timeSaved",
    # AI
    "memoryManager", "toolCalculator", "toolCode", "toolThink",
}  # fmt: skip
_AI_TOOL = re.compile(r"tool(?!Executor)[A-Z]|vectorStore|\w+Tool$")
_AI_PART = re.compile(
    r"document|embeddings|lm|memory(?!Manager)|modelSelector|outputParser|reranker|retriever|textSplitter"
)


class Role(Enum):
    STEP = auto()
    TOOL = auto()  # a sub-node that an AI agent may choose to run
    PART = auto()  # a sub-node that counts as part of its chain's or agent's call: a model, a memory


@dataclass(frozen=True)
class Node:
    source: Cursor
    id: str
    package: str
    type: str  # an app node used as an AI tool has the type of the plain node
    role: Role
    wires: list[list[str]]  # for each output, the names of the nodes that it is connected to

    @property
    def name(self) -> str:
        return self.source.text("name", "type") or "(unnamed)"

    @property
    def parameters(self) -> Cursor:
        return self.source["parameters"]

    @property
    def version(self) -> float:
        """n8n takes the newest where the file names none."""
        return self.source.number("typeVersion") or math.inf

    @property
    def is_enabled(self) -> bool:
        return not self.source.flag("disabled")

    @property
    def is_step(self) -> bool:
        return self.role is Role.STEP

    @property
    def calls_out(self) -> bool:
        return not (
            self.role is Role.PART or self.type in STAYS_INSIDE or self.type.lower().endswith("trigger")
        )

    @property
    def has_error_output(self) -> bool:
        return self.source.whole("onError") == "continueErrorOutput"

    @property
    def continues_on_failure(self) -> bool:
        """Down the same output as on success."""
        is_set = self.source.whole("onError") == "continueRegularOutput" or self.source.flag("continueOnFail")
        return bool(is_set) and not self.has_error_output


def read_nodes(workflow: Cursor) -> list[Node]:
    sources = [each for each in workflow.each("nodes") if each.holds(str, "type")]
    # Connections go by the exact name, spaces and all. Of two nodes with one name, the last gets them.
    names = {name: each for each in sources if isinstance(name := each["name"].value, str)}
    ids = {each: name for name, each in names.items()}
    connections = workflow["connections"]
    wires = {name: _wires(connections[name]["main"]) for name in names}
    fed = {target for outputs in wires.values() for output in outputs for target in output}
    nodes = []
    for source in sources:
        node_id = ids.get(source, source.at.pointer)
        package, _, full_type = source.whole("type").rpartition(".")
        if full_type == "stickyNote":
            continue
        outputs = wires.get(node_id, [])
        role = _role_by_wiring(connections[node_id], is_on_main=node_id in fed or any(outputs))
        role = role or _role_by_type(package, full_type, source["parameters"])
        nodes.append(Node(source, node_id, package, re.sub(r"(Hitl)?Tool$", "", full_type), role, outputs))
    return nodes


def literal(parameters: Cursor, key: str) -> Cursor:
    """The parameters, with this one less the "=" that marks a value in which expressions may stand."""
    value = parameters[key].value
    if not isinstance(value, str):
        return parameters
    return Cursor({key: value.removeprefix("=")}, parameters.key, parameters.parent)


def _role_by_wiring(connections: Cursor, *, is_on_main: bool) -> Role | None:
    attached_as = {
        each.key for each in connections.children() if each.key.startswith("ai_") and any(_wires(each))
    }
    if attached_as:
        return Role.TOOL if attached_as & {"ai_tool", "ai_vectorStore"} else Role.PART
    return Role.STEP if is_on_main else None


def _role_by_type(package: str, full_type: str, parameters: Cursor) -> Role:
    """For a node that is connected to nothing."""
    if package != AI_PACKAGE:
        return Role.TOOL if full_type.endswith("Tool") else Role.STEP
    if _AI_TOOL.match(full_type) and parameters.whole("mode") not in ("insert", "load", "update"):
        return Role.TOOL
    return Role.PART if _AI_PART.match(full_type) else Role.STEP


def _wires(outputs: Cursor) -> list[list[str]]:
    # People who write by hand leave out the inner arrays.
    links = [each.value if isinstance(each.value, list) else [each.value] for each in outputs.children()]
    return [[name for link in output if isinstance(name := loose.at(link, "node"), str)] for output in links]
