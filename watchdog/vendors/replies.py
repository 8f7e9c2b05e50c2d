"""Whether a tool's reply reports a failure. Vendors call any HTTP 200 a success, whatever its body says."""

import ast
import json
import re
import warnings
from contextlib import suppress

from watchdog.core.call import ToolOutcome
from watchdog.core.prose.wording import Wording, flatten
from watchdog.vendors import loose
from watchdog.vendors.loose import Json

_LONGEST_LITERAL = 20_000  # characters
_QUOTE = r"""\\{0,15}["']"""
_SUCCESS_FALSE = re.compile(rf"""["']success{_QUOTE}\s*+:\s*+(?:{_QUOTE})?false\b""", re.IGNORECASE)
_EXPLANATION = re.compile(
    rf"""["'](error\w{{0,9}}|message|reason|code|status|result|detail)s?{_QUOTE}\s*+:\s*+{_QUOTE}"""
    r"""((?:[^"'\\]|(?<=\w)'(?=\w)|\\[^"'\\]){1,400})""",
    re.IGNORECASE,
)
_N8N = re.compile(r"error in workflow|webhook\b[^\n]{0,200}? is not registered", re.IGNORECASE)
_ERROR_TEXT = re.compile(
    r"""error\s*(?:[:!.]|"?$|\w+ing\b|[45]\d\d\b) | failed\ to\b | request\ (?:failed|timed\ out)
    | (?:there\ was\ an|an(?:\ unexpected)?)\ error\b | something\ went\ wrong
    | (?:5\d\d\ )?(?:internal\ server\ error|bad\ gateway|service\ unavailable|gateway\ time-?out)
    | <(?:!doctype\ )?html\b.*?<title>\s*(?:[45]\d\d|error)\b""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_BROKEN_CODES = (400, 401, 403, 408, 429, 500, 502, 503, 504)  # a 404 may be an answer
_BROKEN = (*_BROKEN_CODES, *map(str, _BROKEN_CODES))
_STATUS_KEYS = ("status", "statuscode", "status_code", "code")
_FAILED = ("error", "failed", "failure", "fail")
_SUCCEEDED = ("ok", "success", "succeeded", "successful", "completed", "confirmed", "booked", "created")
_NO_ERROR = ("", "none", "null", "false", "no", "no error", "0", "n/a", "ok")

_SLOT = r"(?:(?:time ?)?slots?|times?|appointments?|openings?|tables?|spots?)"
_RECORD = r"(?:patient|customer|client|contact|caller|appointment|booking|reservation|order)s?"
_BUSINESS_ANSWER = Wording(rf"""
    no (?:more )?(?:free|available|open) {_SLOT}, no {_SLOT} (?:\w+ )?(?:free|available|left|found)
    no (?:slots|availability|openings), fully booked, (?:class|session) (?:is )?full
    {_SLOT} ... (?:taken|already booked), (?:slot|time) (?:is )?(?:unavailable|(?:not|no longer) available)
    no (?:\w+ )?{_RECORD} (?:\w+ )?found, {_RECORD} (?:was )?not found, no matching {_RECORD}
    ausgebucht, keine (?:freien|verfugbaren) termine
    keine termine (?:frei|verfugbar), bereits (?:vergeben|belegt)
    (?:kunde|patient) nicht gefunden, no hay (?:citas|horarios|disponibilidad), aucun creneau
    (?:paciente|cliente) no encontrado
""")
_BREAKDOWN = Wording(r"""
    time ?out, timed out, exception, traceback, unauthori[sz]ed, forbidden, credentials?, token, api, database
    internal, server, connection, econn\w+, (?:http|status|code|error) [45]\d\d, undefined, invalid, missing
    failed to (?:fetch|load|connect|read)
""")
_SAYS_NOTHING = re.compile(r"(?:error|fail(?:ed|ure)?|true|false|not found|conflict|unavailable)?")


def outcome_of_reply(reply: str | None, otherwise: ToolOutcome = ToolOutcome.OK) -> ToolOutcome:
    """A plain "no", such as "fully booked", is an answer even when it is flagged as a failure."""
    text = reply or ""
    body = _top_level(text)
    is_flagged = _SUCCESS_FALSE.search(text) or (_is_flagged(body) if body else _reads_as_an_error(text))
    is_failure = _N8N.search(text[:1000]) or (is_flagged and not _is_business_answer(text))
    return ToolOutcome.REPORTED_FAILURE if is_failure else otherwise


def _top_level(text: str) -> Json:
    body: object = text
    for _ in range(3):  # a body may be encoded twice, and n8n wraps its one item in a list
        if isinstance(body, str):
            body = _decoded(body.strip())
        if isinstance(body, list) and len(body) == 1:
            body = body[0]
        if isinstance(body, dict) and list(body) == ["results"]:  # Vapi's own envelope, passed on whole
            body = body["results"]
    return {key.lower(): value for key, value in loose.mapping(body).items() if isinstance(key, str)}


def _decoded(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if text.startswith(("{'", "[{'")) and len(text) < _LONGEST_LITERAL:
        unreadable = suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError)
        with unreadable, warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    return None


def _is_flagged(body: Json) -> bool:
    ok, status, success = (_word(body.get(key)) for key in ("ok", "status", "success"))
    if ok == "false" or (status in _FAILED and success != "true"):
        return True
    error = body.get("error") or body.get("errors")
    has_error = bool(error) and (isinstance(error, dict | list) or _word(error) not in _NO_ERROR)
    has_error |= any(body.get(key) in _BROKEN for key in _STATUS_KEYS)
    has_error |= any(_reads_as_an_error(loose.text(body, key) or "") for key in ("result", "message"))
    return has_error and "true" not in (ok, success) and status not in _SUCCEEDED


def _reads_as_an_error(text: str) -> bool:
    """By its opening words only, since a tool may well answer a question about errors."""
    return bool(_ERROR_TEXT.match(text.lstrip("\"' \n")[:300]))


def _word(value: object) -> str:
    return str(value).strip().lower() if isinstance(value, str | bool) else "?"


def _is_business_answer(text: str) -> bool:
    sayings = _EXPLANATION.findall(text[:_LONGEST_LITERAL]) if "{" in text else [("", text[:400])]
    told = [(key.lower(), flatten(words).replace("_", " ")) for key, words in sayings]
    if any(_BREAKDOWN.search(words) for _, words in told):
        return False
    # The message may be a line for the agent to say, which covers up what the error admits.
    errors = [words for key, words in told if key == "error" and not _SAYS_NOTHING.fullmatch(words)]
    return _BUSINESS_ANSWER.occurs_in(*(errors or [words for _, words in told]))
