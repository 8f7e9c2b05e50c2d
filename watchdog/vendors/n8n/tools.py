"""Read one n8n node that calls out."""

from watchdog.core.tool import Heard, Retries, Timeout, Tool, Wait
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.n8n.effects import METHOD_EFFECTS, effect_of
from watchdog.vendors.n8n.nodes import Node, literal

HTTP_TYPES = {"httpRequest", "toolHttpRequest"}
DEFAULT_TIMEOUT_MS = 300_000
OLD_DEFAULT_TIMEOUT_MS = 3_600_000
ALLOWED_MS = (1, 2**31 - 1)  # n8n sets no upper limit; this is that of Node's timers
DEFAULT_TRIES, LEAST_TRIES, MOST_TRIES = 3, 2, 5
DEFAULT_PAUSE_MS, MOST_PAUSE_MS = 1_000, 5_000


def read_tool(node: Node) -> Tool:
    is_http = node.type in HTTP_TYPES
    method = node.parameters.text("method", "requestMethod").upper() or "GET"
    address = literal(node.parameters, "url").address("url", method if method.isalpha() else None)
    return Tool(
        name=node.name,
        at=node.source.at,
        timeout=_timeout(node) if node.type == "httpRequest" else None,
        waits=(Wait(node.source.at, Heard.ELSEWHERE),) if node.is_step else (),
        retries=_retries(node.source),
        address=address if is_http else None,
        effect=METHOD_EFFECTS.get(method) if is_http else effect_of(node),
    )


def _timeout(node: Node) -> Timeout | None:
    options, is_old = literal(node.parameters["options"], "timeout"), node.version < 3
    if options["timeout"].value == 0:
        return Timeout(options["timeout"].at, None if is_old else DEFAULT_TIMEOUT_MS, is_default=not is_old)
    default_ms = OLD_DEFAULT_TIMEOUT_MS if is_old else DEFAULT_TIMEOUT_MS
    return options.timeout("timeout", default_ms, unit_ms=1, allowed_ms=ALLOWED_MS)


def _retries(node: Cursor) -> Retries | None:
    if not node.flag("retryOnFail"):
        return None
    tries = min(max(node.number("maxTries") or DEFAULT_TRIES, LEAST_TRIES), MOST_TRIES)
    pause_ms = min(max(node.number("waitBetweenTries") or DEFAULT_PAUSE_MS, 0), MOST_PAUSE_MS)
    return Retries(node["retryOnFail"].at, int(tries) - 1, int(pause_ms))
