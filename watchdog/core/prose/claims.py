"""What an agent told a caller: that someone will ring back, or that a booking is made.

A false alarm has staff ring a happy caller, so a doubtful sentence claims nothing.
"""

import re
from collections.abc import Iterator

from watchdog.core.prose.booking_tools import may_book, surely_books
from watchdog.core.prose.sentences import LONGEST_SENTENCE
from watchdog.core.prose.wording import Wording, any_of, flatten

__all__ = ["claims_booking", "may_book", "promises_call_back", "surely_books"]

_NO_FULL_STOP = re.compile(
    r"""
    \.(?: (?<=\b[DMS]r\.) | (?<=\b(?:Ms|St)\.) | (?<=\b(?:Mrs|Sra|Dra)\.) | (?<=\b[apAP]\.)(?=[mM]\b)
    | (?<=\.[mM]\.)(?!\s[A-Z]) | (?<=\d\.)(?=\d|\s(?:Jan|Feb|M.rz|Apr|Mai|Ju[nl]i|Aug|Sep|Okt|Nov|Dez|um)) )
""",
    re.VERBOSE,
)
_SENTENCE = re.compile(r"[^.!?]+[.!?]*")
_CLAUSE_END = re.compile(r"[,;:](?= )| - | (?:but|so(?! sorry)|aber|pero|mais) ")
# "You're booked for three, is there anything else?" asks nothing about the booking.
_CLOSING = Wording("""
    (?:is there |do you need )?anything else, (?:is that|does that sound|sound) (?:ok|okay|alright|good)
    (?:is|does) that (?:all right|work), (?<=,\\s)(?:okay|ok|alright)(?=\\?)
    (?<=[,-]\\s)(?:would you like|what's|is th(?:is|at) (?:the |a )?(?:number|best|good))
    if (?:you need anything|you have any|there's anything|that's (?:ok|okay|alright))
    if you need to (?:cancel|change|reschedule), kann ich (?:sonst|noch), algo mas, autre chose
""")
_CONDITION = Wording("""
    if, unless, in case, whether, should (?:you|we|there|any\\w*|an?|it|that), in the event, otherwise, or i
    would you like, do you want, shall i, falls, wenn, sofern, ob, si(?!,), en caso, en cas, au cas
""")
_DENIAL = Wording(r"""
    not(?! (?:to worry|a problem)), \w+n't(?! worry), cannot, never, unable, nobody, nothing, none, neither
    no(?! (?:problem|worries|se preocupe)), nicht, kein\w*, niemand, nadie, ningun\w*, ne, n'\w+, pas, aucune?
""")
_DOUBT = Wording("""
    may, might, maybe, perhaps, usually, normally, typically, generally
    always, sometimes, hopefully, whenever
    vielleicht, normalerweise, quizas?, normalmente, peut-etre
""")

_WILL = r"(?:(?:\w*'ll|will|shall|(?:\w*'s|\w*'re|\w*'m|is|are|am) (?:going to|gonna))(?: be sure to)?)"
_ADVERB = r"(?:(?:\w+ly|then|also|just|soon|now) )?"
_A_CALL = r"an? (?:quick |phone |return |follow-up )?(?:call|ring|call-?back|buzz|bell)"
_RINGS = any_of(rf"""
    (?:call|ring|phone|contact)(?:s|ing)? you(?!'), (?:gets?|getting) back (?:to|with|in touch with) you
    (?:gives?|giving) you {_A_CALL}, return(?:s|ing)? your call, reach(?:es|ing)? (?:back )?out(?! to (?!you))
    follow(?:s|ing)? up(?! with (?!you))(?! on), (?:be|gets?) in (?:touch|contact)(?! with (?!you))
    (?:call|ring)s? back, call(?= within| tomorrow| shortly)
""")
_HAS_SOMEONE = r"(?:have|get|ask(?:ed)?|arranged? for|make sure|ensure)(?! to| you\b)"
_PROMISE = Wording(rf"""
    {_WILL} {_ADVERB}(?:be )?{_RINGS}
    {_WILL} (?!need|have to|want)(?:[^ ,;:]+ ){{1,9}}?and (?:then )?{_RINGS}
    (?:{_WILL}|let me|i've|i have) (?:[^ ,;:]+ ){{0,8}}?{_HAS_SOMEONE} (?:[^ ,;:]+ ){{1,8}}?{_RINGS}
    {_WILL} (?:[^ ;:]+ ){{1,12}}?so (?:that )?(?:\w+ ){{1,4}}can {_RINGS}
    (?:{_WILL}|should|can) {_ADVERB}(?:receive|get|expect|be (?:receiving|getting)) {_A_CALL}
    (?:^|please )expect {_A_CALL}, (?:{_WILL}|expect to) (?:be (?:contacted|called back)|hear (?:back|from))
    (?:{_WILL}|i've|i have) (?:arranged?|requested?|scheduled?|logged|log|organi[sz]ed?) an? call[ -]?back
    call[ -]?back (?:has been|is) (?:arranged|scheduled|booked)
    (?:rufe|ruft|wir rufen|rufen wir) ... (?:sie|dich) (?:\w+ ){{0,6}}zuruck
    (?:melde|meldet|wir melden|melden wir) (?:\w+ ){{0,9}}bei (?:ihnen|dir)
    wir melden uns
    (?:wird|werden?) (?:\w+ ){{1,8}}(?:zuruckrufen|zuruckgerufen|bei ihnen melden|kontaktieren)
    (?:erhalten|bekommen) ... einen ruckruf, (?:le|te|lo|la) (?:llamar|contactar)(?:a|an|e|emos)
    (?:le|te) devolver(?:a|an|e|emos) la llamada, (?:le|te|lo|la) (?:va|van|vamos) a (?:llamar|contactar)
    (?:se|nos) (?:pondr(?:a|an|emos) en contacto|comunicar(?:a|an|emos) con(?:tigo| usted))
    vous (?:rappell|recontact|contact)er(?:a|ai|ons|ont), (?:va|vont|allons) vous (?:rappeler|recontacter)
    on vous rappelle(?! que), serez (?:rappele|recontacte)e?, reviendr(?:a|ons|ont) vers vous
""")
_NO_CALL_BACK = Wording(r"""
    remind\w*, (?:by|via|with an?|over|through|per|par|por) (?:e-?mail|text|sms|mail|correo|courriel)
    (?:by|via|on|over|per|por) (?:whatsapp|messenger|chat)
    on (?:his|her|their|the) way, en route
    (?:before|prior to) (?:\w+ ){0,2}(?:arriv|head|com|appoint|visit)\w*
    minutes (?:before|out|away|ahead|prior), (?:day|hour|morning|night) (?:before|of), ahead of, outside
    when (?:\w+'\w+|\w+ (?:is|are)) (?:close|near\w*|ready), (?:when|once) (?:\w+ ){1,3}arrives?
    in (?:just )?a (?:moment|second|sec), (?:one|a) (?:moment|second|sec)
    you then(?=\W*$), hold on, bear with, stay on the line
    at (?:that|the scheduled|the agreed|your appointment) time
    for (?:your|the) (?:\w+ )?(?:consultation|demo)
    erinner\w+, unterwegs, einen moment, recordar\w*, en camino, un momento, en route, un instant
""")
# "Leave your number and we'll call you" is a condition too.
_ASKS = "(?:leave|give|share|enter|send|tell|let (?:us|me) know|call|fill|submit|provide|complete)"
_INVITATION = Wording(rf"(?:^|(?<=[,:-]\s))(?:just |please |simply )?{_ASKS} (?:\S+ ){{0,12}}and")
_CALLER_RINGS = Wording(r"you(?:'ll| will|'re going to| are going to) (?:\w+ )?(?:call|ring|reach|get back)")
_BY_THE_AGENT = Wording(r"^(?:i'll|will) (?:[^ ,;:]+ ){0,10}?get back (?:to|with) you")
_LATER = Wording(r"\w+day, tomorrow, week, hours?, later, morning, afternoon, team, someone, have, we, they")
_NOT_BY_PHONE = re.compile(r"[Cc]all you (?:an? (?:cab|taxi)|by your|(?!\w+day|ASAP|I\b)[A-Z])")

_THING = (
    r"(?:appointment|booking|reservation|table|visit|consultation|session|slot|spot|meeting|class|interview)"
)
_MADE = r"(?:booked|scheduled|reserved|confirmed|locked in|enrolled)"
_NOW = r"(?:(?:all|now|\w+ly|just|been) ){0,3}"
_WHEN = (
    r"(?:for|on|at|with) (?:[^ ,;:]+ ){0,4}?"
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to)day|tomorrow|tonight|\d[\d:]* ?[ap]m|\d+(?:st|nd|rd|th))"
)
_I_HAVE = rf"(?:i|we)(?:'ve| have)? {_NOW}(?:(?:gone|went) ahead and )?"
_YOU_ARE = rf"you(?:'re| are|'ve| have) {_NOW}"
_WHICH = r"(?: (?:for|with|on|at|to) (?:[^ ;]+ ){0,12}?| )"
_WORDS = r"(?:[^ ,]+ ){0,10}?"
_GEBUCHT = "(?:gebucht|bestatigt|eingetragen|reserviert|vereinbart)"
_AGENDADA = "(?:agendad|reservad|confirmad|programad)[ao]"
_RESERVE = "(?:bien |maintenant )?(?:confirme|reserve|enregistre|pris|fixe)e?"
_BOOKED = Wording(rf"""
    {_I_HAVE}(?:booked|reserved|enrolled) (?!up|out|solid)\w+, {_I_HAVE}scheduled (?:you|that|it|an?|the|your)
    {_I_HAVE}(?:made|created|set up|secured|locked in) (?:\w+ ){{1,2}}{_THING}(?! (?:note|request|detail))
    {_I_HAVE}got you (?:all )?(?:booked|scheduled), {_I_HAVE}(?:put|got) you (?:down|in) {_WHEN}
    {_YOU_ARE}(?:booked|locked in), {_YOU_ARE}(?:confirmed|enrolled|set) {_WHEN}
    you(?:'re| are|'ve| have) (?:all|now|been|successfully) {_NOW}(?:scheduled|enrolled)
    {_THING}{_WHICH}(?:is|has been|was successfully|has \w+ been) {_NOW}(?:{_MADE}|all set|made|created)
    (?:that|it)(?:'s| is| has) {_NOW}booked(?= in\b| for you|\W*$| {_WHEN})
    ^(?:\w+,\s)?all booked(?= in\b| for you)
    (?:booking|reservation) (?:was|is|has been) (?:successful|complete)
    ^{_THING} (?:booked|confirmed)
    (?:termin|tisch|reservierung|buchung) {_WORDS}(?:ist|wurde) {_WORDS}{_GEBUCHT}
    (?:ich habe|habe ich|wir haben) {_WORDS}(?:gebucht|reserviert)
    (?:ich habe|habe ich) (?:sie (?:fur|am)|\w+ termin) {_WORDS}(?:eingetragen|vereinbart)
    (?:cita|reserva|mesa|turno|clase) {_WORDS}(?:esta|ha sido|queda|quedo|ha quedado) (?:ya )?{_AGENDADA}
    (?:he|hemos) (?:agendado|reservado), (?:queda|quedo|ha quedado) (?:agendad|reservad)[ao]
    (?:rendez-vous|reservation|table) {_WORDS}(?:est|a (?:bien )?ete) {_RESERVE}
    (?:j'ai|je vous ai|nous avons) (?:bien )?reserve, c'est reserve
""")
# As often said of an appointment that was there before the call.
_MERELY_STANDS = Wording("is scheduled$")
_GOOD_NEWS = Wording("great, perfect, done, all set, excellent, wonderful, awesome, fantastic")
_NOT_YET = Wording("""
    once, when, after, before, until, as soon as, make sure, ensure, to (?:confirm|get|check), while, let me
    sobald, bevor, una vez, cuando, en cuanto, des que, une fois
""")
_READS_BACK = Wording(r"""
    i (?:can |do )?see, looks like, (?:it|system|calendar) (?:shows|says)
    our records, according to, on file, already, currently, still, existing, upcoming, originally, previously
    (?:next|last|current|previous) (?:appointment|booking|visit), (?:found|located) (?:it|you|your), remind\w*
    you (?:said|mentioned), i'm (?:showing|seeing), ich sehe, bereits, schon, bestehend\w*, nachster, veo
    proxima cita, je vois, deja
""")
_NO_BOOKING = Wording(r"""
    fully booked, booked (?:up|out|solid), (?:someone|somebody) else, another (?:patient|customer|client)
    call[ -]?back, (?:a|the|your) (?:follow-up )?(?:call|text|message|e-?mail), cancel+(?:ed|ation) (?:of|is)
    tentative\w*, provisional\w*, pending
    (?:that|this|the) (?:\S+ ){0,3}(?:slot|spot|table) is (?:booked|reserved)
    wait(?:ing)? ?list, as (?:cancel+ed|a no-show), only, leider, ruckruf, unfortunately, sorry
""")
_IS_NEWS = Wording(r"(?:i|we)(?:'ve| have)? (?:\w+ )?(?:booked|scheduled|reserved), now, successfully, been")


def promises_call_back(said: str) -> bool:
    """Whether the agent said, without ifs, that somebody will ring or get back to the caller."""
    return any(
        _is_asserted(text, match) and _is_call_back(text, match)
        for text, _ in _statements(_NOT_BY_PHONE.sub("name you ", said))
        for match in _PROMISE.finditer(text)
    )


def claims_booking(said: str) -> bool:
    """Whether the agent said that a new booking has been made."""
    return any(
        _is_asserted(text, match) and _is_new_booking(text, match, previous)
        for text, previous in _statements(said)
        for match in _BOOKED.finditer(text)
    )


def _statements(said: str) -> Iterator[tuple[str, str]]:
    """Each sentence that asks nothing, with the one before it."""
    previous = ""
    for match in _SENTENCE.finditer(flatten(_NO_FULL_STOP.sub("", said))):
        text = match[0].strip()
        if closing := _CLOSING.search(text):
            text = text[: closing.start()]
        if not text.endswith("?"):
            yield text[:LONGEST_SENTENCE], previous
        previous = text[-LONGEST_SENTENCE:]


def _clause_up_to(text: str, match: re.Match[str]) -> str:
    return _CLAUSE_END.split(text[: match.start()])[-1]


def _is_asserted(text: str, match: re.Match[str]) -> bool:
    clause = _clause_up_to(text, match) + match[0]
    return not (_CONDITION.search(text) or _DENIAL.search(clause) or _DOUBT.search(clause))


def _is_call_back(text: str, match: re.Match[str]) -> bool:
    is_looking_it_up = (
        _BY_THE_AGENT.search(match[0]) and match[0].startswith("i'") and not _LATER.search(text)
    )
    return not (
        is_looking_it_up
        or _INVITATION.search(text[: match.start()])
        or _NO_CALL_BACK.search(text)
        or _CALLER_RINGS.search(text)
    )


def _is_new_booking(text: str, match: re.Match[str], previous: str) -> bool:
    if _NOT_YET.search(_clause_up_to(text, match)) or _READS_BACK.search(text[: match.end()]):
        return False
    if _MERELY_STANDS.search(match[0]) and not _GOOD_NEWS.occurs_in(text[: match.start()], previous[-20:]):
        return False
    clause = text[: match.end()] + _CLAUSE_END.split(text[match.end() :].partition(" and ")[0])[0]
    return not _NO_BOOKING.search(clause) and (
        _IS_NEWS.occurs_in(match[0]) or not _READS_BACK.search(previous)
    )
