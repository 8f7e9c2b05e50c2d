"""Tell what part each node plays in an n8n workflow."""

import math
import re
from dataclasses import dataclass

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
_AI_TOOL = re.compile(r"tool(?!Executor)[A-Z]|vectorStore")
# These work inside the chain or agent that they are attached to, and count as part of its call.
_AI_PART = re.compile(
    r"document|embeddings|lm|memory(?!Manager)|modelSelector|outputParser|reranker|retriever|textSplitter"
)


@dataclass(frozen=True)
class Node:
    source: Cursor
    id: str
    package: str
    type: str  # an app node used as an AI tool has the type of the plain node
    is_step: bool  # as opposed to a sub-node, which a chain or an agent runs
    calls_out: bool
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
    return [
        _node(each, ids.get(each, each.at.pointer), workflow["connections"])
        for each in sources
        if not each.whole("type").endswith(".stickyNote")
    ]


def _node(source: Cursor, node_id: str, connections: Cursor) -> Node:
    package, _, full_type = source.whole("type").rpartition(".")
    node_type = re.sub(r"(Hitl)?Tool$", "", full_type)
    attached_as = {each.key for each in connections[node_id].children() if each.key.startswith("ai_")}
    wires = [_targets(output) for output in connections[node_id]["main"].children()]
    is_ai = package == AI_PACKAGE
    # A vector store is a step when it loads or inserts, and a sub-node when an AI node retrieves from it.
    is_store_step = node_type.startswith("vectorStore") and (
        node_type.endswith("Insert") or source["parameters"].whole("mode") in ("insert", "load", "update")
    )
    is_tool = (
        "ai_tool" in attached_as
        or (node_type != full_type and not any(wires))
        or (is_ai and bool(_AI_TOOL.match(node_type)) and not is_store_step)
    )
    is_part = not (is_tool or is_store_step) and bool(attached_as or (is_ai and _AI_PART.match(node_type)))
    stays_inside = is_part or node_type in STAYS_INSIDE or node_type.lower().endswith("trigger")
    return Node(source, node_id, package, node_type, not (is_tool or is_part), not stays_inside, wires)


def _targets(output: Cursor) -> list[str]:
    """People who write by hand leave out the inner array."""
    links = output.value if isinstance(output.value, list) else [output.value]
    return [name for link in links if isinstance(name := loose.at(link, "node"), str)]
