"""The words for a tool or a transfer going wrong."""

from watchdog.core.prose.wording import Wording, any_of, cues

NOT = r"(?:not|\w+n't|cannot|never|unable to)"

# Said of a tool even where none is named.
FAILS = Wording(rf"""
    fail(?:s|ed|ures?|ing)?, error(?:s|ed)?, time[sd]? ?-?outs?, timing out, unsuccessful, malfunction\w*
    (?:goes|went|go|gone) wrong, {NOT} (?:go through|succeed|successful)
    (?:success|ok)\W{{1,5}}(?:is )?false
    (?:technical|system|backend|server) (?:issue|problem|difficult|trouble|glitch|hiccup|outage)\w*
    \w*fehler\w*, fehl(?:schlag|geschlag)\w*, schlagt ... fehl, scheiter\w+
    technische\w* (?:problem|storung)\w*
    errore?s?, errori, erros?, erreurs?, fall(?:a|an|e|o|os|ido|ida|isce|iscono|ito|ita|imento), falh\w+
    echou\w+, echecs?, problem[aei]s? te(?:cnic|chniq)\w+, \w*fout(?:melding)?, misluk\w+, faalt, storing
""")
# Also said of people, slots and products, so these need a machine beside them.
_FALTERS = any_of(rf"""
    {NOT} (?:\w+ )?(?:respond|return|work|load|reachable|accessible|responding|working|loading|be reached)
    (?:is|are|goes|seems|be) (?:\w+ )?(?:down|offline|unreachable|unresponsive|slow|broken)
    hangs, crash(?:es|ed), breaks, takes too long
    (?:has|have|having) (?:an? |any )?(?:issue|problem|trouble)s?
    nicht (?:\w+ )?(?:antwort|funktionier|erreichbar|reagier)\w*
    (?:no|non|nao) (?:respond|rispond|fun[cz]ion)\w+
    ne (?:repond|fonctionne|marche) pas, niet (?:\w+ )?(?:reageert|werkt|bereikbaar)
""")
_SOFTWARE = any_of(r"""
    tools?, functions?, apis?, webhooks?, systems?, backend, servers?, database, integrations?, crm, mcp
    \w*funktion\w*, werkzeug\w*, herramientas?, funcion, sistema, outils?, fonction, systeme
    strument[oi], funzione, ferramentas?, funcao, functie, systeem
""")
# Flattening takes the humps out of `checkStock`, which leaves a verb with more than an ending after it.
_CAMEL_NAME = r"(?:check|get|book|create|find|lookup|search|fetch|send|update)(?!ing|ting|er|keep)[a-z]{4,20}"
_MACHINE = any_of(
    _SOFTWARE, _CAMEL_NAME, "calendar, look-?ups?, [a-z]{2,20}_[a-z]{2,20}, kalender, calendario"
)
MACHINE = Wording(_MACHINE)
_MACHINE_FALTERS = Wording(rf"""
    {_MACHINE} ... (?:{_FALTERS}|(?:is|are) (?:\w+ )?(?:unavailable|not available)(?<!slot is unavailable))
    (?:trouble|{NOT}|problems?|issues?|difficulty) (?:access\w*|reach\w*|connect\w*|with) ... {_SOFTWARE}
    (?:trouble|{NOT}) access\w* ... calendar, no (?:response|answer|reply) from ... {_SOFTWARE}
""")
_TOOL_FAILS = Wording(r"(?:tool|function|api|webhook|booking)s? (?:\w+ ){0,3}(?:fail|err)\w+")
_TOOL_OR_TRANSFER = Wording(r"""
    (?:tool|function|booking)s? (?:call )?or (?:\w+ )?transfers? fail\w*, transfers? or tools?
""")
_ACTION_FALTERS = Wording(rf"""
    (?:booking|request|order|action|submission) (?:could |can )?{NOT} be (?:completed|made|processed|saved)
    (?:{NOT}|trouble) (?:able to )?(?:get|pull|retriev|access|book|sav)\w* ... (?:right now|at the moment)
    if you(?:'re| are)? {NOT} (?:able to )?(?:book|save|submit)(?! \w+ (?:time|slot|date|day))
    any other (?:status|result), (?:re-?try|keep trying) (?!the transfer)(?:\w+ ){{0,3}}until it \w+
    (?:konnte|kann) ... nicht (?:verarbeite|gebucht|abgeschlossen|gespeichert)\w*
    (?:issue|problem|trouble)s? (?:with |while |during )?(?:the )?(?:booking|scheduling|saving|submitting)
""")
FAILURE_CUES = cues("""
    fail, err, timeout, time-out, time out, times out, timed out, timing out, success, succeed, wrong, false
    go through, malfunction, techn, tecn, issue, problem, trouble, difficult, glitch, hiccup, outage, respon
    t return, right now, at the moment, t work, t load, reach, access, down, offline, slow, broken, hangs
    crash, breaks, too long, t be, unavailab, not availab, fehl, scheiter, antwort, funktion, erreich, reagier
    fall, falh, echou, echec, rispond, funcion, funzion, repond, fonctionne, marche, fout, misluk, faalt
    storing, reageert, werkt, bereikbaar, konnte, kann, t book, to book, t save, to save, t submit, to submit
    any other, until it
""")

CALLER = r"(?:caller|customer|user|client|patient|contact|guest|tenant|lead|prospect|they|he|she)s?"
_REPORTS = any_of("fail, report, mention, describ, see, experienc, complain, ha[sv], is having, say")
CHECK_OF_A_CALLER = any_of("""
    verification, authentication, identity, identification, screening, qualification, date of birth, dob, pin
    password, passcode, otp, security questions?
""")
# Failures of the caller, of the hearing, or of what the business deals in.
_NOT_A_TOOL = Wording(rf"""
    (?:transcri\w+|speech|recognition|asr|stt|spelling|gramma\w+|typing|billing|human) (?:errors?|fail\w*)
    (?:heart|kidney|renal|liver|organ|power|brake|engine|equipment) failures?, without (?:fail|errors?)
    errors? (?:in|of|de|di) (?:the )?(?:transcri|trascri|speech|pronunc)\w+, no errors?, all else fails
    (?:make|makes|made) an? error, errors? ... by the {CALLER}.*
    (?:that is|it is|es un|ist ein) (?:an )?(?:error|fehler)\W*$
    fail\w* to (?:understand|hear|resolve)
    {CHECK_OF_A_CALLER} (?:\w+ ){{0,2}}(?:fail\w+|unsuccessful), fail\w* (?:\w+ )?{CHECK_OF_A_CALLER}
    {CALLER}(?:'s)? (?:\w+ )?{_REPORTS}\w*[^,:;>]*
    (?:their|{CALLER}'s|heating|cooling|hvac|alarm|septic) (?:\w+ )?system
    (?:help|diagnos|troubleshoot)\w* ... technical \w+
    ask\w* (?:them )?(?:about|for) ... errors?
    failed (?:attempts|tries) to (?:get|collect|understand|capture|hear|reach|verify)
    (?:silence|inactivity|idle|session) time-?outs?, (?:error|failure)s?[ _](?:handling|recovery|management)
    gestione? (?:\w+ )?err\w+, (?:manejo|tratamento) de err\w+, fehlerbehandlung, foutafhandeling
""")

TRANSFER = Wording(r"""
    transfer\w*, hand-?offs?, forward(?:ing|ed)?, (?:put|patch)\w* ... through
    connect(?:ing)? (?:you|them|the call\w*)
    weiterleit\w+, weitergeleitet, durchstell\w+, trasfer\w+, inoltr\w+, doorverb\w+, doorschakel\w+
""")
_COMES_TO_NOTHING = any_of(rf"""
    fail[a-z]*, errors?, unsuccessful, unanswered, unavailable, declined, rejected, times out, busy
    {NOT} (?:be )?(?:go through|connect|work|succe|possible|available|answer|complete)[a-z]*
    fehl[a-z]+, scheitert, nicht, fall[a-z]+, falh[a-z]+, echoue, mislukt, niet, no?n? (?:riesce|funciona)
""")
_A_TRANSFER = r"(?:tran?sfer|hand-?off|forward|weiterleit|doorverb)\w*"
TRANSFER_FAILS = Wording(rf"""
    {_A_TRANSFER}(?: or \w+)?(?: (?!or |and )[^ ,;:>]+){{0,3}}? {_COMES_TO_NOTHING}
    (?:failed|unsuccessful|unanswered) (?:\w+ )?transfers?, transfer_(?:fail|error)\w*
    (?:if|when) (?:you(?:'re| are)? )?{NOT} (?:able to |complete the )?(?:transfer|connect)
""")


def tells_of_failure(text: str) -> bool:
    """Whether flattened text speaks of a tool failing, as opposed to a caller or a transfer."""
    if FAILS.search(text):
        if _TOOL_OR_TRANSFER.search(text):
            return True
        rest = TRANSFER_FAILS.removed_from(text)
        if _TOOL_FAILS.search(rest) or FAILS.search(_NOT_A_TOOL.removed_from(rest)):
            return True
    return _ACTION_FALTERS.occurs_in(text) or (
        MACHINE.occurs_in(text) and _MACHINE_FALTERS.occurs_in(_NOT_A_TOOL.removed_from(text))
    )
