"""What an agent promises a caller: to put them through, or that someone will ring."""

import re
from dataclasses import dataclass

from watchdog.core.prose.clauses import is_instruction
from watchdog.core.prose.sentences import Sentence, sentences
from watchdog.core.prose.wording import Wording, any_of, cues


@dataclass(frozen=True)
class Offer:
    line: int
    to_person: bool  # clearly to a human, as opposed to what may be another AI assistant


_THE_CALLER = r"(?:you|them|him|her|(?:the )?(?:caller|customer|user|client|patient|guest|lead|prospect)s?)"
_THE_CALL = r"(?:(?:the|your|this|their) calls?|calls)"
_HUMAN = any_of(r"""
    humans?, (?:real|live|actual) (?:person|people|agent|support|transfer), a person
    (?<!if )(?<!when )some(?:one|body), staff
    team ?members?, member of (?:our|the), colleagues?, representatives?, reps?, operator, manager, supervisor
    owner, receptionist, front desk, nurse, doctor, dentist, attorney, lawyer, technician, dispatcher
    licensed, on-call, mitarbeiter\w*, kolleg\w+, mensch\w*, human[oa], persona, operador\w*, asesor\w*
    humain, conseill\w+, collegue, operator[ei], umano, collega, atendente, pessoa, medewerker
""")
# In a squad, any of these may be another assistant.
_DESK = any_of(r"""
    team, department, specialists?, agents?, advis[eo]rs?, experts?, consultants?, support, sales, billing
    office, reception, extension, number, line, equipo, departamento, agente, equipe, abteilung, ufficio
    afdeling
""")
_ANYONE = any_of(_HUMAN, _DESK)
_TO_HUMAN = Wording(_HUMAN, r"(?:warm|cold)[ _-]transfer, transfer_to_number")

_TRANSFER_CUES = cues("""
    transfer, connect, through, forward, escalate, hand off, hand over, hand-, handoff, hand the, hand you
    route, verbind, weiter, durchstell, trasfer, transfier, transfir, pass you, pass the, paso, comunic
    relation, encaminh, doorverb, on the line
""")
_KIND = "(?:live|warm|cold|call)[ -]"
_TRANSFER_TOOL = r"\w*transfer_?(?:call\w*|to_?(?!\w*(?:agent|assistant|bot|account|savings))\w+)"
_TRANSFERS = Wording(rf"""
    transfer(?:ring)? (?:{_THE_CALLER}|{_THE_CALL})(?! (?:money|funds|balance|\w+'s))
    forward(?:ing)? {_THE_CALL}
    (?:offer|initiate|do|make|perform)s? (?:to |an? )?(?:{_KIND})?transfer(?= to |\W*$|[,;.] | or | if )
    (?:warm|cold|live)[ -]transfer(?= to| the), (?:call|you) (?:is being|will be|are being) transferred
    hand(?: |-)?(?:off|over) to an? (?:human|person|live \w+), like to be transferred
    transfer (?:immediately|right away)
    (?:put|putting|patch|patching) {_THE_CALLER} (?:straight |right )?through
    (?:use|call|trigger|invoke|via|using) (?:the )?['"]?{_TRANSFER_TOOL}
    get (?:\w+ ){{0,2}}{_HUMAN} on the line
    connecting you(?: now|\W*$), (?:let me|while i|i'll|i will) connect you(?= now| right|[.,!"]|$)
    (?:ich )?verbinde ... (?:sie|anrufer), (?:leite|stelle) (?:ich )?(?:sie|den anruf\w*) ... (?:weiter|durch)
    (?:anruf\w*|mitarbeiter\w*) (?:weiterleiten|durchstellen|verbinden)
    (?:transfier|transfer|trasfer)\w+ (?:la|a|l') ?(?:llamada|chiamata|chamada|ligacao|appel)
    transferirl[eoa], (?:le|te|lo|la) (?:transfiero|paso con|comunico con|trasferisco)
    vous (?:transfere|mets en relation), verbind (?:ik )?(?:u|je) ... door, doorverbinden
""")
# Alone these could be about money, a helpline or a newsletter.
_PASSES_ON = Wording(rf"""
    (?:transfer|transferring|escalate) (?:\w+ )?to, connect(?:ing)? (?:{_THE_CALLER} )?(?:\w+ly )?(?:with|to)
    (?:route|hand|pass) (?:{_THE_CALLER}|{_THE_CALL}) (?:over |off )?to
    (?:transfier|transfer|trasfer|encaminh)\w+ (?:a|al|con|para|vers)
""")
_DESTINATION = Wording(rf"^(?: [^ ,;:]+){{0,3}}? {_ANYONE}")
_TO_AN_ASSISTANT = Wording(r"""
    assistants?, bot, ai agent, (?:next|another|other|appropriate) agent, silent(?:ly)?, state, node, squad
    workflow, hand-? ?off
""")
# "Say 'let me connect you with someone', then hand off to the billing agent."
_HANDS_OFF = Wording(r"^then (?:hand ?-?off|transfer) to the (?!human|live)(?:\w+ ){1,2}(?:agent|assistant)")
_NOT_NOW = Wording(r"""
    call(?:s|ed)? (?:you |them )?back, call-?backs?, follow[ -]up, reach out, (?:a|your) message, e-?mail
    ticket, schedul\w+, book\w*, consultation, appointment, meeting, within \d+
""")
_WHAT_THE_BUSINESS_DOES = Wording(r"connect\w* (?:customer|user|client|patient|lead)s")
_NOT_A_CALL = Wording(r"""
    money, funds?, balance, bank, wire, accounts?, prescriptions?, records, airport, ownership
""")


def transfer_offer(prompt: str) -> Offer | None:
    """Where the agent offers, or is told, to put a caller through. The first to a human, if there is one."""
    first = None
    for sentence in sentences(prompt, _TRANSFER_CUES):
        if sentence.is_heading or not _offers_transfer(sentence) or _HANDS_OFF.search(sentence.following):
            continue
        if _TO_HUMAN.search(sentence.text):
            return Offer(sentence.line, to_person=True)
        if first is None and not _TO_AN_ASSISTANT.search(sentence.text):
            first = Offer(sentence.line, to_person=False)
    return first


def _offers_transfer(sentence: Sentence) -> bool:
    text = sentence.text
    if any(is_instruction(sentence, match) for match in _TRANSFERS.finditer(text)):
        return True
    return any(
        _is_live(text, match) and is_instruction(sentence, match) for match in _PASSES_ON.finditer(text)
    )


def _is_live(text: str, match: re.Match[str]) -> bool:
    after = text[match.end() :]
    if not _DESTINATION.search(after) or _WHAT_THE_BUSINESS_DOES.search(match[0]):
        return False
    if match[0].startswith("tra"):
        return not _NOT_A_CALL.search(text[: match.start()][-30:])
    # "Escalate to the team" may as well mean a note.
    is_vague = match[0].startswith("escalate") and not re.search(r"human|live|person", after)
    return not (is_vague or _NOT_NOW.occurs_in(after) or text.endswith("time to ", 0, match.start()))


_CALL_BACK_CUES = cues("""
    back, follow up, follow-up, reach out, in touch, in contact, contact you, contact them, call you
    call them, a call, a ring, return the, return your, return their, return call, ring you, hear from, ruck
    meld, llam, contact the, contacted, contacting, contacta, contacto, contacter, rappel, richiam, ricontatt
    retorn, ligar, contato, terug
""")
_RINGS = any_of(rf"""
    (?:call|ring|phone|contact) {_THE_CALLER}(?! (?:by|as) )
    (?:call|ring|get) (?:right )?back(?! to (?:the|our|what)\b)
    follow[ -]up, reach (?:back )?out, (?:be|get) in (?:touch|contact), return {_THE_CALL}
    give {_THE_CALLER} a (?:call|ring), be (?:calling|contacting|reaching out)
""")
_A_CALL_BACK = r"(?:call[ -]?back|return call)s?(?! (?:number|phone|time|url|info|detail)\w*)"
_WILL = r"(?<!you)(?<!you )(?:'ll|will|(?:is|are) going to)(?! not| never)"
_SOMEONE_ELSE = r"(?!(?:the )?(?:caller|customer|user|patient|you)\b)(?:[\w.']+ ){1,6}?"
_PROMISES = Wording(rf"""
    {_WILL} (?:\w+ )?{_RINGS}, {_WILL} (?:[^ ,;:]+ ){{1,5}}and {_RINGS}
    (?:have|get|ask|arrange for|make sure) {_SOMEONE_ELSE}{_RINGS}(?<!call back)(?<!follow-up)
    (?:{_HUMAN}|team|we|consultant|specialist) (?:can|could) {_RINGS}
    (?:offer|arrange|promise|schedule|set up)s? (?:\w+ ){{0,4}}?{_A_CALL_BACK}
    offer alternatives: ... call-?back
    (?:whether|would) (?:they|you) (?:would )?(?:like|want|prefer) (?:an? \w+ (?:and|or) )?a {_A_CALL_BACK}
    (?:make sure|so|ensure) (?:that )?(?:\w+ ){{1,3}}(?:calls {_THE_CALLER}|gets) back
    (?:receive|get|expect) a (?:call|{_A_CALL_BACK})(?= from| within| shortly| soon| back|\W*$)
    (?:'ll|will) (?:be (?:contacted|called)(?! if)|hear (?:back )?from)
    (?:rufen|ruft) (?:wir )?(?:sie|dich) ... zuruck
    (?:melden?|meldet) (?:\w+ )?(?:uns|sich) (?:\w+ ){{0,4}}bei (?:ihnen|dir)
    (?:wird|werden) ... (?:zuruckrufen|bei ihnen melden), ruckruf (?:anbieten|vereinbaren), biete ... ruckruf
    (?:le|te|lo|la) (?:llamara|contactara|devolvera)(?:n|s)?
    (?:le|te|lo|la) (?:llamaremos|contactaremos|devolveremos)
    pondr(?:a|an|emos) en contacto, vous (?:rappeller|recontacter|contacter)(?:a|ons|ont)
    (?:richiamer|ricontatter)(?:a|emo|anno), (?:sara|verra) (?:richiamat|ricontattat)[oa]
    entrar(?:a|emos|ao)? em contato com voce, entrar(?:a|emos|ao) em contato, retornar(?:a|emos) a ligacao
    (?:bellen|belt) (?:\w+ )?(?:u|je) ... terug, teruggebeld
""")
_CALLER_RINGS = Wording(r"""
    (?:caller|customer|user|patient|prospect|lead)s? (?:\w+ )?$, (?:says?|said) (?:that )?(?:they|he|she) ?$
""")
_IN_WRITING = Wording(r"""
    ^(?: \w+){0,3} (?:by|via|with an?|over|through) (?:e-?mail|text|sms), ^ (?:questions?|e-?mails?)
""")


def call_back_promise(prompt: str) -> int | None:
    """The line at which the agent says, or is told to say, that someone will get back to the caller."""
    for sentence in sentences(prompt, _CALL_BACK_CUES):
        if not sentence.is_heading and any(
            _is_promise(sentence, each) for each in _PROMISES.finditer(sentence.text)
        ):
            return sentence.line
    return None


def _is_promise(sentence: Sentence, match: re.Match[str]) -> bool:
    before, after = sentence.text[: match.start()], sentence.text[match.end() :]
    is_by_the_caller = match[0].startswith(("'ll", "will")) and _CALLER_RINGS.search(before)
    return not (is_by_the_caller or _IN_WRITING.search(after)) and is_instruction(sentence, match)
