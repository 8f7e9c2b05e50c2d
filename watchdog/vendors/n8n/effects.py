"""Tell from its type and operation whether an n8n node reads, sets or creates."""

import re

from watchdog.core.tool import Effect
from watchdog.vendors.n8n.nodes import Node

READS, SETS, CREATES = Effect.READS, Effect.SETS, Effect.CREATES
METHOD_EFFECTS = {"GET": READS, "HEAD": READS, "PUT": SETS, "DELETE": SETS}
# An operation is named for what it does, verb first: getAll, sendMessage, appendOrUpdate.
OPERATIONS = {
    READS: re.compile(
        r"(availability|download|find|get|list|load|lookup|read|retrieve|search|select)(?![a-z])"
    ),
    SETS: re.compile(r"(archive|cancel|clear|delete|mark|remove|set|update|upsert|\w+OrUpdate)(?![a-z])"),
    CREATES: re.compile(r"(append|book|copy|create|insert|make|post|push|reply|send|upload)(?![a-z])"),
}
# Language models, and look-ups that have no other operation. Not agents, whose tools may write.
READING_TYPES = {
    "alibabaCloud", "anthropic", "chainLlm", "chainRetrievalQa", "chainSummarization",
    "googleGemini", "guardrails", "informationExtractor", "minimax", "mistralAi", "moonshot", "ollama",
    "openAi", "openAiAssistant", "perplexity", "rssFeedRead", "sentimentAnalysis", "textClassifier",
    "toolSearXng", "toolSerpApi", "toolVectorStore", "toolWikipedia", "toolWolframAlpha",
}  # fmt: skip
# Exports leave out a default operation. These are by resource, and the default resource comes first.
DEFAULT_EFFECTS = {
    "airtable": {"record": READS, "base": READS},
    "baserow": {"row": READS},
    "dataTable": {"row": CREATES, "table": READS},
    "discord": {"channel": CREATES, "message": CREATES, "member": READS},
    "emailSend": {"email": CREATES},
    "gmail": {"message": CREATES, "draft": CREATES, "thread": READS},
    "googleCalendar": {"event": CREATES, "calendar": READS},
    "googleDrive": {"file": CREATES, "folder": CREATES, "fileFolder": READS},
    "googleSheets": {"sheet": READS, "spreadsheet": CREATES},
    "highLevel": {"contact": SETS, "calendar": CREATES, "opportunity": CREATES, "task": CREATES},
    "hubspot": {
        "contact": SETS,
        "company": CREATES,
        "deal": CREATES,
        "engagement": CREATES,
        "ticket": CREATES,
    },
    "microsoftOutlook": {"message": CREATES, "draft": CREATES, "calendar": READS, "event": READS},
    "mongoDb": {"document": READS},
    "mySql": {"database": CREATES},
    "nocoDb": {"row": READS},
    "notion": {"page": CREATES, "block": CREATES, "databasePage": CREATES, "database": READS},
    "pipedrive": dict.fromkeys(("deal", "activity", "lead", "note", "organization", "person"), CREATES),
    "postgres": {"database": CREATES},
    "salesforce": dict.fromkeys(("lead", "account", "case", "contact", "opportunity", "task"), CREATES),
    "sendGrid": {"list": CREATES, "mail": CREATES, "contact": SETS},
    "slack": {"message": CREATES, "channel": CREATES, "file": CREATES, "user": READS},
    "supabase": {"row": CREATES},
    "telegram": {"message": CREATES, "chat": READS, "file": READS},
    "twilio": {"sms": CREATES, "call": CREATES},
    "whatsApp": {"message": CREATES},
    "zohoCrm": dict.fromkeys(("account", "contact", "deal", "invoice", "lead"), CREATES),
    "zoom": {"meeting": CREATES},
}


def effect_of(node: Node) -> Effect | None:
    """None where the node does not say, as with a SQL query or a sub-workflow."""
    if node.type in READING_TYPES:
        return READS
    operation = node.parameters.text("operation")
    if node.type.startswith("vectorStore"):
        operation = node.parameters.text("mode") or ("insert" if node.is_step else "retrieve")
    # HighLevel's "create" is its default operation, and updates a contact that exists.
    if operation and (node.type, operation) != ("highLevel", "create"):
        return next((effect for effect, verbs in OPERATIONS.items() if verbs.match(operation)), None)
    defaults = DEFAULT_EFFECTS.get(node.type, {})
    return defaults.get(node.parameters.text("resource") or next(iter(defaults), ""))
