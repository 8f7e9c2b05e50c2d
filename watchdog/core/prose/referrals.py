"""Where the failure path of a prompt tells the caller to ring a number, or to ring again."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import zip_longest
from typing import NamedTuple

from watchdog.core.prose.clauses import IF, is_banned, is_forbidden, is_quoted, is_supposed
from watchdog.core.prose.sentences import Sentence, sentences
from watchdog.core.prose.spoken_numbers import MARK, MARKED, Written, with_marks
from watchdog.core.prose.trouble import CALLER, NOT, TRANSFER, TRANSFER_FAILS, tells_of_failure
from watchdog.core.prose.wording import Wording, any_of, cues, flatten, name_words


@dataclass(frozen=True)
class Referral:
    line: int
    digits: str | None  # as dialled, national if written so; None if no number is given
    variable: str | None  # an unresolved one that stands for the number
    in_open_hours: bool  # the caller is to ring when staff are in


def referrals(prompt: str, variables: Mapping[str, str], *, on_failure: bool = False) -> tuple[Referral, ...]:
    """In order. `on_failure` says that all of the text is a failure path. Leans towards finding none."""
    text, numbers = with_marks(prompt, variables)
    if not _might_refer(flatten(text)):
        return ()
    return tuple(dict.fromkeys(_Reading(text, numbers, on_failure).referrals()))


# Telling someone to ring

_THE_CALLER = rf"(?:them|him|her|people|(?:the )?(?:{CALLER}|person))"
_PREMISES = any_of("""
    office, clinic, practice, surgery, store, shop, salon, spa, restaurant, hotel, business, company, studio
    firm, dealership, garage, cent(?:er|re), switchboard, reception, front desk, praxis, oficina, centralino
""")
_LINE = r"(?:(?:(?:tele)?phone )?(?:number|line|phone))"
_A_PLACE = (
    r"(?:(?:the|our|this) (?:(?!(?:and|or|to|at|on) )[\w'-]+ ){0,2}?|(?=reception|front desk))"
    rf"(?:{_PREMISES}(?:'s)?(?: main| direct)?(?: {_LINE})?|{_LINE}|desk|department|team|hotline)"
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
    (?P<states>(?:our|the(?= main| {_PREMISES}))(?= (?:\w+ ){{0,2}}{_LINE} is {MARK}))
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
_SOON = Wording(_LATER, "direct(?:ly)?, instead")
_AGAIN = Wording(rf"^ ?(?:back|again|{_LATER}|(?:this|the same) (?:number|line))")
_US = Wording(rf"^ ?us(?: {_A_CALL})?(?: back)?(?P<directly> direct(?:ly)?)?")
_PLACE = Wording(rf"^ ?(?:(?:us |back ){{1,2}}(?:at|on) )?(?P<place>{_A_PLACE})")
_AGAIN_ABROAD = Wording(r"""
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
        rf"{verb}(?: \w+){{0,3}} (?:our|this|the(?! ticket| order| conf)) (?:\S+ ){{0,2}}{_LINE}\b"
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
_CLAUSE_ENDS = Wording(r'[.;:!?"|], ,(?! or ), ->, (?<= )-(?= ), so, but, then')
_TELLS = Wording(
    rf"(?:ask|tell|advise|have|give|invite) {_THE_CALLER}, suggest, recommend, please, if you could"
)
_AVOIDS = Wording(r"""
    (?:instead of|rather than|without) (?:just )?(?:ask|tell|mak|hav|send|giv|suggest)\w*, no need for
""")
_RULED_OUT = Wording(r"^\W*(?:bad|wrong|incorrect)(?: \w+)?:, is (?:not allowed|forbidden|prohibited)\W*$")
_STOPS_JUST_BEFORE = re.compile(r"[.!?] (?:\S+ ){0,3}$")
_COURTESY = Wording("""
    feel free, hesitate, welcome to, can always, any ?time, soon!, gerne, no dude, n'hesitez, non esiti
""")
_FAREWELL = Wording(r"""
    anything else, (?:any|other|further|more) (?:\w+ )?questions, need anything, in (?:the )?future
""")
_IN_WRITING = Wording(r"^(?: \w+){0,3} (?:by|via|through|on|at) (?:our |the )?(?:e-?mail|text|web\w*|chat)")
_VOICEMAIL = Wording(r"""
    (?<!to )(?<!can )(?<!please )(?<!or )leave (?:\w+ ){0,3}(?:message|voice ?mail)(?!,? or )
    (?:reach|get|hit|detect|goes)\w* (?:\w+ ){0,2}(?:voice ?mail|answering machine), ^voice ?mails?(?! or )
""")
_HOUR = r"(?:\d\d?(?::\d\d)?|seven|eight|nine|ten) ?(?:a\.?m\.?)?"
_OPEN_HOURS = Wording(rf"""
    (?:during|in|within) (?:\w+ ){{0,2}}(?:office|business|opening|open|working|normal|regular) hours
    during (?:\w+ ){{1,2}}hours(?<!after hours)(?<!off hours), during the day, weekdays?, tomorrow
    (?:when|once|after) (?:[\w']+ ){{1,4}}(?:re-?)?opens?, (?:when|once) ... (?:is|are) (?:back )?in
    in the morning, first thing, next (?:business|working) day, (?:mon|tues|wednes|thurs|fri)day, mon-fri
    between {_HOUR} ?and, {_HOUR} ?(?:to|until|-) ?(?:\d\d?(?:pm)?|four|five|six)(?! (?:minutes|hours))
    after {_HOUR}(?<=m), (?:offnungs|geschafts|sprech|buro)zeiten, morgen, manana, horario, demain
    heures d'ouverture, domani, orari\w?, amanha, openingstijden, kantooruren
""")

# Whose number it is

_NOT_TO_RING = Wording(rf"""
    (?:ticket|order|card|case|reference|confirmation|account|policy|tracking|claim|invoice) (?:number|id)
    (?:ticket|card|case|reference|code|id|pin|passcode)\W*$, fax, e\.g, example, format\w*, pronounc\w+
    placeholder, dummy, argument, parameter, (?<!or )text (?:us|to)
    (?:call|ring|reach) (?:you|them) (?:back|at|on)
    (?:your|their|from|(?!contact){CALLER}(?:'s)?) (?:own |call ?back |mobile |cell )?(?:{_LINE}|id)
""")
_OUTSIDERS = Wording(rf"""
    poison, crisis, suicide, lifeline, samaritans, abuse, violence, protective, police, ambulance, sheriff
    fire (?:department|brigade), emergency (?:services|room), nhs, national, federal, government, irs
    partner\w*, third[ -]party, manufacturer, supplier, vendor, carrier, courier, insurer, utility
    (?:gas|power|electric|water|insurance|towing|taxi) (?:company|provider|emergency), 988
    (?:the|an?) (?!support|service|customer|office) ?(?:\w+ ){{0,3}}(?:help|hot) ?line
    (?:their|your|{CALLER}'s) (?!(?:call|request|booking|appointment|order|question|convenience|earliest))\w+
    giftnotruf, polizei, policia
""")
# Outsiders, unless the agent works for one.
_TRADES = Wording("(?<!our )(?:pharmacy|hospital|bank|airline|council|urgent care|insurance)")
_INTRODUCTION = Wording("^you(?: are|'re| work| answer)")
_ASIDE = re.compile(r" ?(?:\([^)]{0,40}|(?:for|to reach) (?:the )?(?!your|their)\w+(?: \w+)?)")

_LABEL = rf"(?:{_LINE}|{_PREMISES}|tel|nummer|numero)(?: to \w+)?(?: is| ist| lautet| es| e)?"
_STATES_A_NUMBER = Wording(rf"""
    ^\W*(?:(?:say|it's|it is|that's|that is|at|on)\W+)?{MARK}, ^\W?(?:[\w']+ ){{0,5}}?{_LABEL}\W+{MARK}
""")
_ANOTHER_NUMBER = re.compile(r".{0,40}\b(?:or|oder|ou|o|of)\b.{0,40}")
_LEAVES_THE_VERB = Wording(r"""
    transfer\w*, forward\w*, connect\w*, tool, function, [a-z]+_[a-z_]+, if, use, log, pass, send, notify
""")
_FOR_A_TOOL = Wording(r"""
    ^\W* (?:using|with|via|as) (?:the |an? )?(?:\w+ )?(?:transfer\w*|tool|function|default|value|placeholder)
""")
_WHAT_TO_GIVE = Wording(_LINE, _PREMISES, rf"contact, hotline, desk, ^\W*(?:(?:at|on) )?{MARK}")
_TARGET_ENDS = Wording(r"""[.,;!?"], to, so, and, or, for, with, if, when, about, at""")
_A_NUMBER = Wording(_LINE)
_THE_BUSINESS = Wording(
    r"^(?:(?:the|our|this) )?(?:(?:main|front|general|direct|regular|same) ?)?"
    rf"(?:{_PREMISES}(?:'s)? ?)?(?:main |direct )?{_LINE}?$"
)
_ENTRY_BEGINS = Wording(r"[;,|](?= \w), ^ ?(?:and|or)")
_NOT_A_LISTING = Wording(r"e\.g, examples?, pronunc\w+, pronounc\w+, format\w*, digits?, read, speak\w*")
_GENERAL = Wording(_PREMISES, "main, general, public, (?:tele)?phone, tel, contact, us, our")
_SPECIAL = Wording(r"""
    emergenc\w+, urgent, after, hours, billing, sales, support, service, mobile, cell, personal, manager
    owner, dr, doctor, nurse, backup, accounts, transfer\w*, forward\w*
""")
_FILLER = frozenset("the our this s number line phone telephone direct desk department team".split())

# Failure paths

_UNABLE = rf"(?:{NOT}|can not)(?: able to| be able to)?"
_HELP = any_of("""
    help, assist, answer, resolve, handle, solve, complete, process, finish, access, check, book, schedule
    know(?! (?:the caller|their|who|which))
    save, do (?:it|that|something|what), find (?:the|an) (?:answer|information), connect, look
    reach (?:the|our|a|anyone|someone), get through, have (?:the|an|that|this) (?:answer|information|info)
""")
_CANNOT_HELP = Wording(rf"""
    (?:you|i|we|agent|assistant)(?:'re|'m| are| am| is| was| were| do)? (?:still )?{_UNABLE} {_HELP}
    (?:if|when) (?:{_UNABLE} {_HELP}|(?:you(?:'re| are) )?(?:unsure|not sure|stuck|in doubt)), all else fails
    (?:outside|beyond|out of) (?:of )?(?:your |my |the )?(?:scope|knowledge|capabilit\w+|abilit\w+)
    (?:answer|information|question) (?:is not|isn't) (?:in|covered|available), last resort
    {NOT} be (?:answered|resolved|booked|saved|completed)
    (?:i'm|i am|we're|we are) (?:having|experiencing) ... (?:trouble|issues?|problems?|difficult\w+)
    (?:booking|scheduling|ordering) (?:is (?:\w+ )?(?:down|unavailable)|(?:\w+ )?{NOT} (?:work\w*|possible))
    (?:nobody|no[ -]?one) (?:\w+ ){{0,2}}(?:answers?|answered|picks? up|available(?! (?:on|at|for)))
    no answer, line is busy
    (?:staff|team|desk|office|human) (?:is |are |does |do )?(?:unavailable|{NOT} (?:available|answer|pick))
    (?:if|when) (?:you (?:run into|encounter|hit)|there(?:'s| is| are)) (?:an?|any) (?:problem|issue)s?(?=,)
    nicht (?:weiter)?helfen, no (?:puedes?|puedo) (?:ayudar|responder)\w*, niet (?:\w+ )?helpen
    ne (?:peux|pouvez) pas (?:\w+ )?(?:aider|repondre), non (?:puoi|posso|sai) (?:aiutar|risponder)\w+
    non ho (?:questa|l') ?informazione
""")
_OURS = r"(?:booking|request|call|transfer|tool|function|appointment|order|attempt|look-?up|\w+_\w+)"
_NO_FAILURE_OF_OURS = Wording(rf"""
    (?:their|your|{CALLER}'s) (?!{_OURS})(?:\w+ ){{1,3}}(?:fail|error|goes wrong|down|{NOT})[^,;:]*
    (?:no|not|\w+n't|without|unless) (?:\w+ ){{0,2}}?(?:fail|error)\w*, ^for technical \w+
    (?:goes|go) wrong (?:with (?:their|your)|later|after), (?:power|heating|boiler|alarm|appliance) fails
    {CALLER} (?:have|has|experiences?|runs? into) ... (?:problems?|issues?|trouble)[^,;:]*
    ^(?:never|do not|don't) (?:say|mention|admit)(?:(?! if | when ).)*$
""")
_FAILURES = r"(?:errors?|failures?|fall-?backs?|outages?)"
_FAILURE_TITLE = Wording(rf"""
    ^[\W\d]*(?:(?:tool|system|api|technical|booking|transfer|on) )?{_FAILURES}(?! codes?)
    (?:error|failure)s?[ _](?:handling|recovery), (?:handling|and|&) (?:\w+ )?{_FAILURES}, things go wrong
    fehlerbehandlung, gestione (?:\w+ )?errori, (?:manejo|gestion) des? err\w+
""")
_SUCCEEDS = Wording(
    r"succe(?:eds?|ss|ssful(?:ly)?), (?:it|that) works, goes through, is (?:confirmed|booked)"
)
_OTHERWISE = Wording(
    r"(?:^|(?<=[;,] ))(?:otherwise|else|if not|if it (?:does not|doesn't))(?=,| ask| tell|:)"
)
_WHO = rf"(?:you|(?:the )?{CALLER})"
# A case within the failure, as opposed to the next case in the list.
_NARROWS = Wording(rf"""
    ^if (?:it|that|this|the (?:problem|issue))(?:'s| is)? (?:still|persists|continues|happens)
    ^if (?:it|that|this) (?:\w+ )?{NOT} (?:work|help), ^for (?:now|immediate|faster|urgent)
    ^if (?:it's |it is |the matter is )?(?:urgent|needed|necessary|so), ^if {_WHO}(?:'d| would) like(?=,)
    ^if {_WHO}(?:'d| would)? (?:declines?|refuses?|prefers?|rather|insists?)
    ^if {_WHO} (?:\w+ )?{NOT} (?:want to )?(?:wait|leave), ^when (?:we|the \w+)\S* (?:\w+ )?(?:re-?)?opens?
""")
_PART_OF_A_SCRIPT = r"(?:say|then|tell|ask|respon|reply|script|action|message|step|apolog|example|and|sorry)"
_NEW_TOPIC = Wording(rf"""
    ^(?:for|to|always|once|before|regarding|at the end|end (?:every|each)|after(?! that| apolog))
    ^(?:callers|customers|patients|clients|guests|people|anyone)
    ^(?!{_PART_OF_A_SCRIPT})(?:[\w-]+ ){{0,2}}[\w-]+(?=:)
""")
_CARRIES_ON = Wording(r"""
    ^(?:then|after that|next|also|instead|finally|in that case|say(?=:| "| that| sorry)|apologi[sz]e)
    ^"\w*, ^\w+ them
""")
_INSTRUCTS = Wording(
    r"^(?:politely )?(?:tell|ask|give|offer|suggest|advise|direct|provide|please|let|the caller)"
)
_REPORTED = ("them that ", "them know that ", "caller that ")
_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)]) ")

_LONGEST_LEAD_IN = 100  # characters between a verb and its number
_LEAD_IN = re.compile(rf"(?:[^.]|\.(?! )|(?<=\b[dm]r)\.){{0,{_LONGEST_LEAD_IN}}}?{MARK}")
_MARGIN = 80  # characters, enough to show how a line begins
_FARTHEST = 8  # sentences between a condition and what it governs
# These keep the time linear.
_MOST_VERBS = 8  # in a sentence
_MOST_LISTED = 50  # numbers


@cache
def _any_sign() -> re.Pattern[str]:
    return re.compile("|".join(_SIGNS))


def _might_refer(text: str) -> bool:
    lead_ins = (before[-2 * _LONGEST_LEAD_IN :] + MARK for before in MARKED.split(text)[:-1:2])
    return bool(_any_sign().search(text)) or any(
        _LEAD_IN.match(lead_in, verb.end()) for lead_in in lead_ins for verb in _verbs(lead_in)
    )


@lru_cache(maxsize=64)  # each sentence is asked about by several after it
def _is_failure(text: str) -> bool:
    text = _NO_FAILURE_OF_OURS.removed_from(text)
    return tells_of_failure(text) or TRANSFER_FAILS.occurs_in(text) or _CANNOT_HELP.occurs_in(text)


def _conditions(sentence: Sentence) -> list[re.Match[str]]:
    """Less those in words to be said, which are about the caller's future."""
    return [
        each
        for each in IF.finditer(sentence.text)
        if not is_quoted(sentence, each) and not sentence.text.endswith(_REPORTED, 0, each.start())
    ]


def _case(sentence: Sentence, position: int) -> str:
    """The words of a sentence that say when its instruction at this position applies."""
    text = sentence.text
    starts = [each.start() for each in _conditions(sentence) if not _NARROWS.search(text[each.start() :])]
    if before := [start for start in starts if start < position]:
        # "If the tool fails or if the caller is lost" is one case.
        opens = [start for start in before if not text.endswith(("or ", "and ", "even "), 0, start)]
        return _without_advice(text[(opens or before)[-1] : position])
    trailing = re.split(r";|\b(?:but|and) if\b", text[position:])[0]
    after = next((trailing[start - position :] for start in starts), "")
    return f"{_without_advice(text[:position])} {after}".strip()


def _without_advice(text: str) -> str:
    """Less "if you have trouble with the booking" in words to be said."""
    parts = re.split(f"(?:{'|'.join(_REPORTED)})if ", text)[0].split('"')
    parts[1::2] = [re.sub(r"\b(?:if|should|in case) [^,.]*", "", said) for said in parts[1::2]]
    return '"'.join(parts)


def _opens_a_case(case: str) -> bool:
    is_conditional = any(not _NARROWS.search(case[each.start() :]) for each in IF.finditer(case))
    return (is_conditional or _NEW_TOPIC.occurs_in(case)) and not _NARROWS.search(case)


class _Advice(NamedTuple):
    number: Written
    when: str  # the words that may say when to ring it


_NO_NUMBER = Written(None)


class _Reading:
    """Of a prompt whose numbers are marked."""

    def __init__(self, text: str, numbers: list[Written], on_failure: bool) -> None:
        self._lines = text.split("\n")
        self._sentences = list(sentences(text, [""]))
        self._numbers = numbers
        self._on_failure = on_failure
        self._looked_up: dict[frozenset[str], set[Written]] = {}

    def referrals(self) -> Iterator[Referral]:
        for index, sentence in enumerate(self._sentences):
            text = sentence.text
            if MARK not in sentence.following and not _might_refer(text):
                continue
            verbs = _verbs(text)[:_MOST_VERBS]
            advice = [
                each
                for verb, following in zip_longest(verbs, verbs[1:])
                for each in self._advice(index, verb, following.start() if following else len(text))
            ]
            # "Ask them to call back, and give them 555 0100" is one referral.
            for number, when in [each for each in advice if each.number != _NO_NUMBER] or advice[:1]:
                variable = None if number.digits else number.variable or None
                yield Referral(sentence.line, number.digits, variable, _OPEN_HOURS.occurs_in(when))

    def _advice(self, index: int, verb: re.Match[str], end: int) -> list[_Advice]:
        sentence = self._sentences[index]
        rest = sentence.text[verb.end() : end]
        if (verb["informs"] and not _WHAT_TO_GIVE.search(rest)) or not self._is_told(index, verb):
            return []
        if MARK in rest[:_LONGEST_LEAD_IN]:
            advice = list(self._numbers_after(rest))
        else:
            advice = self._without_a_number(index, verb, rest)
        return advice if advice and self._is_on_failure_path(index, verb.start()) else []

    def _is_told(self, index: int, verb: re.Match[str]) -> bool:
        """Whether it is the caller who is to ring, and now rather than some day."""
        sentence = self._sentences[index]
        before = sentence.text[: verb.start()]
        subject = _subject(verb)
        clause = _CLAUSE_ENDS.after_last(before)
        if subject and subject["staff"] and not verb["informs"]:
            return False
        if verb["states"] and not self._is_for_the_caller(sentence, verb):
            return False
        # "I can't book that. Please call" denies nothing, though the quotation is read as one sentence.
        forbids = is_banned if _STOPS_JUST_BEFORE.search(before) else is_forbidden
        if forbids(sentence, verb) or _AVOIDS.search(clause) or _RULED_OUT.search(sentence.text):
            return False
        # "If it fails ask them to ring back, then hang up" has no comma to end its condition.
        if is_supposed(sentence, verb) and not _TELLS.search(clause + verb[0]):
            return False
        context = (before, sentence.lead, sentence.heading, self._continued(index))
        if any(_VOICEMAIL.search(each) and not TRANSFER.search(each) for each in context):
            return False
        return not _FAREWELL.search(sentence.text[max(0, verb.start() - _LONGEST_LEAD_IN // 2) :])

    def _continued(self, index: int) -> str:
        """The sentence before, if it is on the same line."""
        sentence = self._sentences[index]
        return sentence.previous if index and self._sentences[index - 1].line == sentence.line else ""

    def _labelled(self, text: str) -> Iterator[tuple[str, Written, str]]:
        """Each number between the words that lead up to it and those that follow."""
        parts = MARKED.split(text)
        for before, mark, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            yield before, self._numbers[int(mark)], after

    def _numbers_after(self, rest: str) -> Iterator[_Advice]:
        for position, (before, number, after) in enumerate(self._labelled(rest)):
            if position and not _ANOTHER_NUMBER.fullmatch(before):
                return
            is_for_the_agent = _LEAVES_THE_VERB.search(before) or _FOR_A_TOOL.search(after)
            if not is_for_the_agent and self._may_be_ours(before, number, after):
                yield _Advice(number, after if position else before + after)

    def _may_be_ours(self, before: str, number: Written, after: str) -> bool:
        aside = _ASIDE.match(after)
        labels = (before, " ".join(name_words(number.variable)), aside[0] if aside else "")
        if _NOT_TO_RING.occurs_in(*labels) or _OUTSIDERS.occurs_in(*labels):
            return False
        return all(trade[0] in self._introduction for label in labels for trade in _TRADES.finditer(label))

    @cached_property
    def _introduction(self) -> str:
        return next((each.text for each in self._sentences[:3] if _INTRODUCTION.search(each.text)), "")

    def _without_a_number(self, index: int, verb: re.Match[str], rest: str) -> list[_Advice]:
        sentence = self._sentences[index]
        if _IN_WRITING.search(rest) or not self._may_be_ours(_first_clause(rest), _NO_NUMBER, ""):
            return []
        us, again, place = _US.search(rest), _AGAIN.search(rest), _PLACE.search(rest)
        names_a_number = bool(place and _A_NUMBER.search(place["place"]))
        is_abroad = any(
            each.start() <= verb.start() < each.end() for each in _AGAIN_ABROAD.finditer(sentence.text)
        )
        if not (us or is_abroad or verb["informs"] or self._is_for_the_caller(sentence, verb)):
            return []  # "if it fails, try calling again" is for the agent
        if verb["informs"] and not names_a_number:
            return []
        if (us or again or place or not rest.strip(' :."')) and (stated := self._stated_next(index)):
            return [_Advice(number, rest + when) for number, when in stated]
        dials = bool(verb["dials"] or verb["dialling"] or verb["gives_a_call"] or names_a_number)
        if _COURTESY.search(sentence.text) and not _SOON.search(rest):
            return []
        if place or (us and us["directly"] and dials):
            name = place["place"] if place else "main"
            if listed := self._listed_as(name):
                # Which of several branches is meant is anyone's guess.
                return [_Advice(number, rest) for number in listed if len(listed) == 1]
            return [_Advice(_NO_NUMBER, rest)] if dials and _THE_BUSINESS.search(name) else []
        when = _CLAUSE_ENDS.after_last(sentence.text[: verb.start()]) + rest if is_abroad else rest
        return [_Advice(_NO_NUMBER, when)] if is_abroad or (dials and (us or again)) else []

    def _is_for_the_caller(self, sentence: Sentence, verb: re.Match[str]) -> bool:
        subject = _subject(verb)
        if (subject and not subject["you"]) or _TELLS.search(verb[0]) or _TELLS.search(sentence.lead):
            return True
        return self._on_failure or is_quoted(sentence, verb)

    def _stated_next(self, index: int) -> list[_Advice]:
        """The numbers in what follows, as in "The number is 555 0100", or in a list."""
        advice: list[_Advice] = []
        sentence = self._sentences[index]
        opens_a_list = sentence.text.endswith(":")
        for each in self._sentences[index + 1 : index + 1 + (_FARTHEST if opens_a_list else 1)]:
            is_near = opens_a_list or each.line - sentence.line <= 1
            if not is_near or not _STATES_A_NUMBER.search(each.text):
                break
            advice += self._numbers_after(each.text)
        return advice

    def _listed_as(self, name: str) -> set[Written]:
        """The numbers that the prompt lists for "the front desk" or "our main number"."""
        words = frozenset(name_words(name)) - _FILLER
        if words not in self._looked_up:
            named = {number for label, number in self._directory if words and words <= label}
            is_general = _THE_BUSINESS.search(name)
            plain = {number for label, number in self._directory if is_general and _is_general(label)}
            main = {number for label, number in self._directory if "main" in label}
            self._looked_up[words] = (named & plain) or named or (plain & main) or plain
        return self._looked_up[words]

    @cached_property
    def _directory(self) -> list[tuple[frozenset[str], Written]]:
        entries = []
        for sentence in self._sentences:
            for before, number, after in self._labelled(sentence.text):
                label = _ENTRY_BEGINS.after_last(before[-_LONGEST_LEAD_IN:]).strip(" :") or sentence.lead
                if self._may_be_ours(label, number, after) and not _NOT_A_LISTING.occurs_in(
                    sentence.heading, sentence.lead, before
                ):
                    words = name_words(f"{label} {number.variable}")
                    entries.append((frozenset(words), Written(number.digits) if number.digits else number))
        return entries[:_MOST_LISTED]

    def _is_on_failure_path(self, index: int, position: int) -> bool:
        sentence = self._sentences[index]
        case = _case(sentence, position)
        if self._on_failure or _is_failure(case) or (":" in case and _is_failure_title(case.split(":")[0])):
            return True
        if _OTHERWISE.search(case):
            other = next((text for text in (case, *sentence.earlier) if _SUCCEEDS.search(text)), "")
            return bool(IF.search(other)) and not _is_failure(other)
        if _SUCCEEDS.search(case):
            return False
        if any(_is_failure(title) and IF.search(title) for title in sentence.headings):
            return True
        if _is_failure(_without_advice(sentence.lead)) and IF.search(sentence.lead):
            return True
        return not _opens_a_case(case) and self._follows_a_failure(index)

    def _follows_a_failure(self, index: int) -> bool:
        """Whether the nearest condition or title that reaches this far is about one."""
        last = self._sentences[index]
        for earlier in reversed(self._sentences[max(0, index - _FARTHEST) : index]):
            if earlier.is_heading or earlier.headings != last.headings:
                break
            if not self._reaches(earlier, last):
                continue
            case = _case(earlier, len(earlier.text))
            if _is_failure(case) or _is_failure_title(earlier.text):
                return True
            if _opens_a_case(case):
                return False
            last = earlier
        return any(map(_is_failure_title, (last.lead, *last.headings[-2:])))

    def _reaches(self, earlier: Sentence, later: Sentence) -> bool:
        """Whether a condition in one sentence would still hold in the other, going by the layout."""
        if earlier.line == later.line:
            return True
        above, below = self._lines[earlier.line - 1][:_MARGIN], self._lines[later.line - 1][:_MARGIN]
        deeper = _indent(below) - _indent(above)
        if deeper:
            return deeper > 0
        if _ITEM.match(above):
            return later.line - earlier.line == 1 and (
                _CARRIES_ON.occurs_in(later.text) or _NARROWS.occurs_in(later.text)
            )
        if earlier.text.endswith(":"):
            return later.lead == earlier.text
        distance = later.line - earlier.line
        if distance <= 2 and (_CARRIES_ON.search(later.text) or _NARROWS.search(later.text)):
            return True
        is_unfinished = not earlier.text.rstrip('"').endswith((".", "!", "?")) or earlier.text.count('"') % 2
        return (
            distance == 1 and not _ITEM.match(below) and bool(is_unfinished or _INSTRUCTS.search(later.text))
        )


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_general(label: frozenset[str]) -> bool:
    words = " ".join(label)
    return _GENERAL.occurs_in(words) and not _SPECIAL.occurs_in(words)


def _is_failure_title(title: str) -> bool:
    return (
        len(title) < _MARGIN
        and not title.endswith(".")
        and (_FAILURE_TITLE.occurs_in(title) or _is_failure(title))
    )


def _verbs(text: str) -> list[re.Match[str]]:
    return [verb for verb in _RINGS.finditer(text) if not _is_a_noun(verb)]


def _is_a_noun(verb: re.Match[str]) -> bool:
    before = verb.string[max(0, verb.start() - 10) : verb.start()]
    return bool(verb["dials"] or verb["contacts"]) and bool(
        _BEFORE_A_NOUN.search(before) or _AFTER_A_NOUN.match(verb.string, verb.end())
    )


def _subject(verb: re.Match[str]) -> re.Match[str] | None:
    clause = _CLAUSE_ENDS.after_last(verb.string[: verb.start()])
    return next(reversed(list(_SUBJECT.finditer(clause))), None)


def _first_clause(text: str) -> str:
    end = _TARGET_ENDS.search(text)
    return text[: end.start()] if end else text
