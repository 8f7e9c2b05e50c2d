"""The words for the error log, and what an error's text says about it."""

import re
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from watchdog.core.prose.wording import Wording, name_words
from watchdog.core.words import printable

LONGEST_TEXT = 500
_READ = 2000  # characters: the rest of a long text is a stack or a dump


class ErrorKind(StrEnum):
    TIMEOUT = "timeout"
    RATE_LIMIT = "rate-limit"
    BROKEN_OUTPUT = "broken-output"
    CONTENT = "content"
    EXTERNAL = "external"


class Path(StrEnum):
    """What happened next."""

    RETRIED = "retried"  # and the retry worked
    FALLBACK = "fallback"
    HANDED_OVER = "handed-over"  # the agent took a message, or transferred the caller
    CARRIED_ON = "carried-on"
    ENDED = "ended"  # the call or the run
    PAUSED = "paused"  # nothing yet: the run is under way or waiting for the caller, or they interrupted it


UNTOLD = (Path.RETRIED, Path.PAUSED)  # logged, but never paged or counted towards a page


@dataclass(frozen=True)
class Mishap:
    step: str
    text: str  # as reported, so it may hold callers' details and secrets
    path: Path
    stated_kind: ErrorKind | None = None

    @property
    def kind(self) -> ErrorKind:
        words = " ".join(name_words(self.text[:_READ]))
        told = (kind for kind, wording in _KINDS.items() if wording.search(words))
        return self.stated_kind or _STATUSES.get(self.status or 0) or next(told, ErrorKind.EXTERNAL)

    @property
    def status(self) -> int | None:
        """The HTTP status that the text names."""
        return int(found[1] or found[2]) if (found := _STATUS.search(self.text[:_READ])) else None

    @property
    def fingerprint(self) -> str:
        """The same for two texts that differ only in ids, numbers, dates, addresses or quoted values."""
        text = self.text[:_READ]
        told = " ".join(_EXPLANATION.findall(text)) if text.startswith(("{", "[")) else ""
        words = re.findall(r"[^\W\d_]+", _PARTICULAR.sub(" ", told or text).lower())
        return sha256(" ".join(words[:30]).encode()).hexdigest()[:16]

    @property
    def kept_text(self) -> str:
        return printable(without_secrets(self.text[:_READ]), LONGEST_TEXT)


def without_secrets(text: str) -> str:
    for secret, left in _SECRETS:
        text = secret.sub(left, text)
    return text


def step_name(text: str) -> str:
    """Fit for a page's title, even if a workflow built it from its data."""
    return printable(_PERSONAL.sub("#", without_secrets(text[:300])), 80) or "unnamed"


_STATUSES = {
    408: ErrorKind.TIMEOUT,
    504: ErrorKind.TIMEOUT,
    524: ErrorKind.TIMEOUT,
    429: ErrorKind.RATE_LIMIT,
}
_KINDS = {
    ErrorKind.RATE_LIMIT: Wording(r"rate ?limit\w*, too many requests, quota, throttl\w+, concurrency"),
    ErrorKind.TIMEOUT: Wording(r"time ?outs?, timed ?out, e\w*timedout, econnaborted, deadline exceeded"),
    ErrorKind.CONTENT: Wording(r"""
        content (?:filter\w*|policy|management|blocked), moderation, guardrails?, safety, policy violation
        refus(?:al|ed to (?:answer|respond)), context (?:length|window)
    """),
    # Axios calls any HTTP 5xx ERR_BAD_RESPONSE.
    ErrorKind.BROKEN_OUTPUT: Wording(r"""
        (?:invalid|malformed|valid|(?<!err )bad|unexpected|empty) (?:json|output|response|reply|format)
        unexpected (?:token|end), syntax ?error, json ?decode\w*, schema, corrupt\w*, no result returned
        required format, pars(?:e|er|ing)
    """),
}
_STATUS = re.compile(r"(?i)(?:status|code|http)\W{0,6}([45]\d\d)\b|^\W?([45]\d\d)\b")
_EXPLANATION = re.compile(
    r"""(?i)["'](?:error\w{0,9}|message|reason|code|detail)\\?["']\s{0,9}:\s{0,9}"""
    r"""\\?["']((?:[^"'\\]|\b'\b){1,400})"""
)
_EMAIL = r"(?<![\w.+-])[\w.+-]++@[\w.-]++"
_PARTICULAR = re.compile(
    rf"""{_EMAIL} | \b[a-z]{{2,9}}://\S++ | (?<!\w)'[^']{{0,80}}'(?!\w) | (?<=\s)"[^"]{{0,80}}"
    | (?<![\w.])\d[\d.]*+[ ]?(?:ms|s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?)\b
    | (?a:(?<![\w-])(?=[\w-]*\d)[\w-]++)  # any word with a digit in it, in scripts that have spaces
    | \b[a-z]++_(?=[a-z]*+[A-Z])[A-Za-z]{{8,}}+\b
    | \b(?=(?:[a-z_]*+[A-Z]){{4}})(?=\w*[a-z])\w{{12,}}+ | \b[a-f]{{6,}}+\b
    | (?:\b[Ii][Dd]|_id|(?<=[a-z])Id)\b[\s:=\#]++[\w-]++
    | (?i:\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]m
        |jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?
        |oct(?:ober)?|(?:nov|dec)(?:ember)?)\b)""",
    re.VERBOSE,
)
_PERSONAL = re.compile(rf"{_EMAIL}|\+?\d(?:[ ().-]{{0,2}}\d){{6,}}")
_SECRETS = [
    (re.compile(r"(?<=://)(?:[^/\s]{1,300}|[^/\s:]{0,99}:(?!\d+/)\S{1,99})@"), ""),
    (re.compile(r"(://[^\s?\"']{1,300})\?[^\s\"']++"), r"\1"),
    (re.compile(r"(?i)(authorization\W{1,6})(?:token|apikey|key|digest) "), r"\1"),
    (re.compile(r"(?i)\b(bearer|basic) (?!auth)[\w.~+/=-]{8,}+"), r"\1 [hidden]"),
    (
        re.compile(
            r"""(?i)((?<!unexpected )"""
            r"""(?:key|token|secret|password|passwd|pwd|authorization|cookie|signature)(?: provided)?"""
            r"""\\?["']?\s{0,3}[:=]\s{0,3})(?:\\?"[^"]*+"?|'[^']*+'?|[^\s,;}]++)"""
        ),
        r"\1[hidden]",
    ),
    # Whatever else looks like a key. A UUID does not: it is how a run is looked up.
    (
        re.compile(
            r"""\b(?:sk|pk|rk|pit|xox\w)[-_][\w-]{12,}+ | \bkey_[0-9a-f]{20,}+
            | \b(?:eyJ|AIza|ya29\.)[\w.-]{20,}+
            | (?<![A-Za-z0-9])(?=[A-Za-z]*\d)
              (?:[A-Za-z0-9]{32,}+ | (?=[a-z0-9]*[A-Z])(?=[A-Z0-9]*[a-z])[A-Za-z0-9]{24,}+)""",
            re.VERBOSE,
        ),
        "[hidden]",
    ),
]
