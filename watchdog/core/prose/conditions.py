"""What the condition of an edge is about, be it prose or an expression."""

import re

from watchdog.core.prose.sentences import LONGEST_SENTENCE
from watchdog.core.prose.trouble import FAILS, NOT, tells_of_failure
from watchdog.core.prose.wording import NUMBER, Wording, any_of, name_words, to_ascii

_SUCCESS = r"(?:succe\w+|ok|okay|true|done|complete[d]?|confirmed|booked|created|saved|sent|2\d\d)"
_FAILURE = (
    r"(?:err|errors?|fail\w*|exceptions?|time ?out|timed out|issues?|problems?|fehler|erreur|errore?|fout)"
)
_NOTHING = r"(?:false|null|none|nil|undefined|empty|0)"
_IS, _IS_NOT = r"(?:=|is|equals?)", r"(?:!=|is not|isn't|not equals?|does not equal|not contains?)"
_ABSENT = r"(?:does not exists?|doesn't exist|not exists?|is not set|is missing)"
_WITHOUT = any_of(r"no, not, without, \w+n't, kein\w*, ohne, sin, sans, senza, sem, geen, zonder")
_FAILURE_DENIED = Wording(rf"""
    {_WITHOUT} (?:\w+ ){{0,2}}?{_FAILURE}(?: or {_FAILURE})?
    {_FAILURE}(?: message| code| count)? (?:{_IS} {_NOTHING}|{_ABSENT}|free)
    {_IS_NOT} {_FAILURE}
""")
_SUCCESS_DENIED = Wording(rf"""
    (?:{NOT}|!=|no) (?:(?!avail|found|find|slot)\w+ ){{0,3}}{_SUCCESS}
    {_SUCCESS} (?:{_IS} (?:{_NOTHING}|no)|{_ABSENT})
    (?:result|response|status|id|data) (?:{_IS} {_NOTHING}|{_ABSENT}), no (?:response|reply), ^false$
    (?:status|code|http) (?:(?:=|>|>=) )?[45]\d\d, (?:status|code) (?:>|>=) [23]\d\d, (?:status|result) !=
    {NOT} (?:be )?(?:book|creat|sav|send|schedul|process|complet|retriev|cancel|updat|submit|work)\w*
    exceptions?, err, (?<!another )(?:problems?|issues?), trouble, (?<!something )else, otherwise, regardless
    any other, in any case, either way, nicht (?:\w+ )?(?:erfolg|geklappt|moglich|gebucht)\w*
    no se (?:pudo|ha podido), sin exito, non riuscit\w
    nao foi possivel, niet gelukt, impossible
""")

_COUNTER = any_of(r"""
    attempts?, tries, try, retry, retries, counts?, counter, index, idx, iterations?, iter, loops?, rounds?
    visits?, times, turns?, polls?, failures, errors, strikes, reprompts?, remaining, left, [ijkn]
    versuche?n?, intentos?, veces, tentatives?, essais?, fois, tentativ[io], volte, tentativas?, vezes
    poging\w*, keer
""")
_COMPARED = (
    r"(?:[<>]=?|(?:is )?(?:less|greater|more|fewer) than|exceed\w*|reache[sd]|[lg]te?|below|above|at least)"
)
_CAP = Wording(rf"""
    {_COUNTER} (?:[\w+]+ ){{0,2}}(?:{_COMPARED}|(?:!?=|is|equals?|equal to) (?:\d+|max\w*|limit))
    {_COMPARED} (?:\w+ ){{0,3}}(?:{_COUNTER}|max\w*)
    (?:{NUMBER}|several|multiple) (?!of )(?:\w+ ){{0,2}}{_COUNTER}(?<!\b[ijkn])
    twice, thrice, (?:second|third|fourth|fifth|last|final) (?:\w+ )?(?:time|attempt|try|failure|retry)
    (?:max|maximum|too many|out of|no more) (?:\w+ ){{0,2}}{_COUNTER}
    {_COUNTER} (?:\w+ )?(?:exhausted|limit|left|remain\w*)
    zweimal, dreimal
""")
_TOKEN = re.compile(r"""[!<>]=|[<>=!+]|""|''|\w+(?:'t)?""")
_SPELLINGS = {"!": "not", '""': "empty", "''": "empty", "eq": "=", "ne": "!=", "neq": "!="}
# The path to a variable, as in `flow.private.`
_PATH = re.compile(r"(?<![\w.])(?:\$?(?:flow|private|vars|variables|json|data|widgets)\.)+")


def means_failure(condition: str) -> bool:
    """Whether a flow takes an edge with this condition, prose or expression, when its tool fails.

    Leans towards yes. An empty result is no failure.
    """
    text = _FAILURE_DENIED.removed_from(_spelled_out(condition))
    return FAILS.occurs_in(text) or _SUCCESS_DENIED.occurs_in(text) or tells_of_failure(text)


def counts_rounds(condition: str) -> bool:
    """Whether it would end a loop after some number of rounds."""
    return _CAP.occurs_in(_spelled_out(condition))


def _spelled_out(condition: str) -> str:
    """`{{lastError}} === ""` becomes `last error = empty`."""
    text = _PATH.sub("", re.sub("=+", "=", to_ascii(condition[: 4 * LONGEST_SENTENCE])))
    words: list[str] = []
    for token in _TOKEN.findall(re.sub(r"!(?![\w{$(=])", " ", text)):
        words += (
            name_words(token)
            if token.replace("_", "").isalnum() and not token[0].isdigit()
            else [token.lower()]
        )
    return " ".join(_SPELLINGS.get(word, word) for word in words)
