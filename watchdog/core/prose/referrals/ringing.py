"""The words with which a caller is told to ring, and those that only look like them."""

import re
from functools import cache

from watchdog.core.prose.spoken_numbers import MARK, MARKED
from watchdog.core.prose.trouble import CALLER
from watchdog.core.prose.wording import Wording, any_of, cues

_THE_CALLER = rf"(?:them|him|her|people|(?:the )?(?:{CALLER}|person))"
PREMISES = any_of("""
    office, clinic, practice, surgery, store, shop, salon, spa, restaurant, hotel, business, company, studio
    firm, dealership, garage, cent(?:er|re), switchboard, reception, front desk, praxis, oficina, centralino
""")
LINE = r"(?:(?:(?:tele)?phone )?(?:number|line|phone))"
_A_PLACE = (
    r"(?:(?:the|our|this) (?:(?!(?:and|or|to|at|on) )[\w'-]+ ){0,2}?|(?=reception|front desk))"
    rf"(?:{PREMISES}(?:'s)?(?: main| direct)?(?: {LINE})?|{LINE}|desk|department|team|hotline)"
)
_A_CALL = r"(?:a|another) (?:quick )?(?:call|ring)"
_INFORMS = rf"(?:give|provide|share|offer|read)(?: out)?(?: {_THE_CALLER})?(?: with)?"
_BEFORE_A_GERUND = r"(?:try|suggest|recommend|advise|mind|by|or)"
_RINGS = Wording(rf"""
    (?P<gives_a_call>give (?=(?:us|{_A_PLACE}) {_A_CALL}))
    (?P<dials>(?:call|ring|(?:tele)?phone|(?:re)?dial)(?! (?:you|them|him|her|it|the caller)\b))
    {_BEFORE_A_GERUND} (?:(?P<dialling>calling|ringing|phoning|diall?ing)|contacting)
    (?P<contacts>contact), reach(?: out to)?, get in touch(?: with)?
    try(?= {MARK}| us | {_A_PLACE} (?:at|on) ), (?:direct|refer|point) {_THE_CALLER} to
    (?P<informs>{_INFORMS}|be reached)
    (?P<states>(?:our|the(?= main| {PREMISES}))(?= (?:\w+ ){{0,2}}{LINE} is {MARK}))
    number to (?:call|ring)(?: us)?(?= is {MARK})
    rufen sie, an(?:zu)?rufen, erreichen sie, wenden sie sich, llam(?:e|ar|a)(?:nos)?, contact(?:ar|ez|er)
    r?appele[rz], joindre, (?:ri)?chiam(?:i|a|are|arci), contatt(?:i|are|arci), lig(?:ue|ar), bel, bellen
""")
_BEFORE_A_NOUN = Wording(r"""
    (?:an?|the|this|that|your|their|our|my|each|every|per|on|tool|function|api|phone|for|of|no)[ -]$, _$
""")
_AFTER_A_NOUN = re.compile(
    r"[_=-]|(?<=phone):|(?<=contact):|(?<=phone) is| (?:back )?(?:number|info|detail|request|time|fail)"
)
_LATER = any_of(r"""
    later, tomorrow, shortly, another (?:time|day), during, in (?:a|an|about|the morning)
    in \w+ (?:minute|hour)s?, when (?:we|the office), (?:on )?(?:mon|tues|wednes|thurs|fri)day
""")
SOON = Wording(_LATER, "direct(?:ly)?, instead")
AGAIN = Wording(rf"^ ?(?:back|again|{_LATER}|(?:this|the same) (?:number|line))")
US = Wording(rf"^ ?us(?: {_A_CALL})?(?: back)?(?P<directly> direct(?:ly)?)?")
PLACE = Wording(rf"^ ?(?:(?:us |back ){{1,2}}(?:at|on) )?(?P<place>{_A_PLACE})")
AGAIN_ABROAD = Wording(r"""
    rufen sie (?:\w+ ){0,3}(?:uns|spater|erneut|noch ?(?:ein)?mal|morgen) (?:\w+ ){0,5}an
    (?:spater|erneut|noch ?(?:ein)?mal|morgen) (?:\w+ )?an(?:zu)?rufen
    (?:vuelva|vuelve|volver) a llamar(?:nos)?, llam(?:e|ar)(?:nos)? (?:de nuevo|mas tarde|manana), llamenos
    rappelez, appelez-nous, (?:de|nous|veuillez|a) rappeler (?:plus tard|demain|ulterieurement)
    richiam(?:i|are|arci) (?:piu tardi|domani), lig(?:ue|ar) (?:novamente|de novo|mais tarde|amanha)
    bel (?:ons )?(?:later|morgen|opnieuw), (?:later|morgen) (?:terug|opnieuw) (?:te )?bellen
""")
# Most prompts hold none of these, and need not be split into sentences. Each opens with a fixed word,
# which is fast to look for.
_SIGNS = (
    *(
        rf"{verb}(?:e|l?ing)? (?:us\b|back|again|{_LATER}|{_A_PLACE})"
        for verb in ("call", "ring", "phon", "dial", "contact", "reach", "reach out to", "touch with")
    ),
    *(
        rf"{verb}(?: \w+){{0,3}} (?:our|this|the(?! ticket| order| conf)) (?:\S+ ){{0,2}}{LINE}\b"
        for verb in ("give", "provide", "share", "offer", "read", "direct", "refer", "point")
    ),
    rf"give (?:us|{_A_PLACE}) {_A_CALL}",
    *cues(r"""
        rufen sie, anrufen, anzurufen, a llamar, llam(?:e|ar)(?:nos| de| ma), rappele, appelez, richiam
        lig(?:ue|ar), bel(?:len)?\b
    """),
)
_STAFF = any_of("""
    we, i, some(?:one|body), staff, team, colleague, manager, doctor, technician, you should, let me
    (?:number|time|promise|offer|tool|[a-z]+_[a-z]+) to, wir, ich, wij, ik, vais, allons
""")
# Whoever of these was named last in a clause does the ringing.
_SUBJECT = Wording(rf"""
    (?P<staff>{_STAFF}|(?:will|'ll)(?! (?:need|have|want) to)), (?P<you>you), please, kindly, feel free
    {_THE_CALLER}, suggest\w*, recommend\w*, advise, (?:and|or) to, say
""")
CLAUSE_ENDS = Wording(r'[.;:!?"|], ,(?! or ), ->, (?<= )-(?= ), so, but, then')
TELLS = Wording(
    rf"(?:ask|tell|advise|have|give|invite) {_THE_CALLER}, suggest, recommend, please, if you could"
)
AVOIDS = Wording(r"""
    (?:instead of|rather than|without) (?:just )?(?:ask|tell|mak|hav|send|giv|suggest)\w*, no need for
""")
RULED_OUT = Wording(r"^\W*(?:bad|wrong|incorrect)(?: \w+)?:, is (?:not allowed|forbidden|prohibited)\W*$")
STOPS_JUST_BEFORE = re.compile(r"[.!?] (?:\S+ ){0,3}$")
COURTESY = Wording("""
    feel free, hesitate, welcome to, can always, any ?time, soon!, gerne, no dude, n'hesitez, non esiti
""")
FAREWELL = Wording(r"""
    anything else, (?:any|other|further|more) (?:\w+ )?questions, need anything, in (?:the )?future
""")
IN_WRITING = Wording(r"^(?: \w+){0,3} (?:by|via|through|on|at) (?:our |the )?(?:e-?mail|text|web\w*|chat)")
VOICEMAIL = Wording(r"""
    (?<!to )(?<!can )(?<!please )(?<!or )leave (?:\w+ ){0,3}(?:message|voice ?mail)(?!,? or )
    (?:reach|get|hit|detect|goes)\w* (?:\w+ ){0,2}(?:voice ?mail|answering machine), ^voice ?mails?(?! or )
""")
_HOUR = r"(?:\d\d?(?::\d\d)?|seven|eight|nine|ten) ?(?:a\.?m\.?)?"
OPEN_HOURS = Wording(rf"""
    (?:during|in|within) (?:\w+ ){{0,2}}(?:office|business|opening|open|working|normal|regular) hours
    during (?:\w+ ){{1,2}}hours(?<!after hours)(?<!off hours), during the day, weekdays?, tomorrow
    (?:when|once|after) (?:[\w']+ ){{1,4}}(?:re-?)?opens?, (?:when|once) ... (?:is|are) (?:back )?in
    in the morning, first thing, next (?:business|working) day, (?:mon|tues|wednes|thurs|fri)day, mon-fri
    between {_HOUR} ?and, {_HOUR} ?(?:to|until|-) ?(?:\d\d?(?:pm)?|four|five|six)(?! (?:minutes|hours))
    after {_HOUR}(?<=m), (?:offnungs|geschafts|sprech|buro)zeiten, morgen, manana, horario, demain
    heures d'ouverture, domani, orari\w?, amanha, openingstijden, kantooruren
""")
_LABEL = rf"(?:{LINE}|{PREMISES}|tel|nummer|numero)(?: to \w+)?(?: is| ist| lautet| es| e)?"
STATES_A_NUMBER = Wording(rf"""
    ^\W*(?:(?:say|it's|it is|that's|that is|at|on)\W+)?{MARK}, ^\W?(?:[\w']+ ){{0,5}}?{_LABEL}\W+{MARK}
""")
ANOTHER_NUMBER = re.compile(r".{0,40}\b(?:or|oder|ou|o|of)\b.{0,40}")
LEAVES_THE_VERB = Wording(r"""
    transfer\w*, forward\w*, connect\w*, tool, function, [a-z]+_[a-z_]+, if, use, log, pass, send, notify
""")
FOR_A_TOOL = Wording(r"""
    ^\W* (?:using|with|via|as) (?:the |an? )?(?:\w+ )?(?:transfer\w*|tool|function|default|value|placeholder)
""")
WHAT_TO_GIVE = Wording(LINE, PREMISES, rf"contact, hotline, desk, ^\W*(?:(?:at|on) )?{MARK}")
_TARGET_ENDS = Wording(r"""[.,;!?"], to, so, and, or, for, with, if, when, about, at""")
A_NUMBER = Wording(LINE)
LONGEST_LEAD_IN = 100  # characters between a verb and its number
_LEAD_IN = re.compile(rf"(?:[^.]|\.(?! )|(?<=\b[dm]r)\.){{0,{LONGEST_LEAD_IN}}}?{MARK}")
# These keep the time linear.
MOST_VERBS = 8  # in a sentence


@cache
def _any_sign() -> re.Pattern[str]:
    return re.compile("|".join(_SIGNS))


def might_refer(text: str) -> bool:
    lead_ins = (before[-2 * LONGEST_LEAD_IN :] + MARK for before in MARKED.split(text)[:-1:2])
    return bool(_any_sign().search(text)) or any(
        _LEAD_IN.match(lead_in, verb.end()) for lead_in in lead_ins for verb in ring_verbs(lead_in)
    )


def ring_verbs(text: str) -> list[re.Match[str]]:
    return [verb for verb in _RINGS.finditer(text) if not _is_a_noun(verb)]


def _is_a_noun(verb: re.Match[str]) -> bool:
    before = verb.string[max(0, verb.start() - 10) : verb.start()]
    return bool(verb["dials"] or verb["contacts"]) and bool(
        _BEFORE_A_NOUN.search(before) or _AFTER_A_NOUN.match(verb.string, verb.end())
    )


def subject_of(verb: re.Match[str]) -> re.Match[str] | None:
    clause = CLAUSE_ENDS.after_last(verb.string[: verb.start()])
    return next(reversed(list(_SUBJECT.finditer(clause))), None)


def first_clause(text: str) -> str:
    end = _TARGET_ENDS.search(text)
    return text[: end.start()] if end else text
