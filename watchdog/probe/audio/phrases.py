"""What English words say of their speaker. Matched loosely, since a transcriber mishears."""

import re

from watchdog.core.hearing import FarEnd

_SPELLINGS = {
    "\u2019": "'",
    "can't": "cannot",
    "can not": "cannot",
    "won't": "will not",
    "n't": " not",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "i'm": "i am",
    "i'd": "i would",
    "what's": "what is",
    "who's": "who is",
    "dialled": "dialed",
    "voice mail": "voicemail",
    "mail box": "mailbox",
    "'": "",
}
_HOMOPHONES = {"weight": "wait", "cue": "queue", "q": "queue", "root": "route", "roots": "routes"}


def plain(text: str) -> str:
    """Lower case, with no punctuation and with the common contractions spelt out."""
    text = text.lower()
    for written, meant in _SPELLINGS.items():
        text = text.replace(written, meant)
    return " ".join(_HOMOPHONES.get(word, word) for word in re.findall(r"[a-z0-9]+", text))


def _any_of(patterns: str) -> re.Pattern[str]:
    """One pattern a line, continued on lines that start with | or ~. A ~ stands for up to four words."""
    whole = re.sub(r"\n\s*~", " ~", re.sub(r"\n\s*\|", "|", patterns))
    lines = (line.strip().replace(" ~ ", r"(?: \w+){0,4}? ") for line in whole.strip().splitlines())
    return re.compile(rf"\b(?:{'|'.join(lines)})\b")


# Only something that listens says these.
_CONVERSES = _any_of(r"""
    how (can|may|could|might|should) (i|we) ~ (help|assist|direct|serve|be of|support|make)
    what (can|may) (i|we) (help|assist|do for|get)
    (can|may) i (help|assist) you
    what (are you calling|brings you|would you like|seems to be|is the reason|is this regarding)
    who (am i|do i have)
    (can|could|may) i (please )?(get|have|take|ask|grab|start)
    what is (your|the best) (name|first|full|last|date|phone|address|number)
    (would|do) you (like|want) (me )?to (book|schedule|make|take|check|help)
    are you (calling|looking|a new|an existing)
    i (can|could|would be (happy|glad) to|am (happy|here) to) (\w+ )?(help|assist|book|schedule)
    i (can|could|will) ~ take (a|your|down) (message|details)
    (let me|while i) (just |quickly )?(check|look|see|pull|find out)
    (i am|this is|speaking (with|to)|talking (with|to))
        ~ (virtual|ai|a i|digital|automated) (\w+ )?(assistant|receptionist|agent)
    anything else i can
""")

# No agent says these, even in the middle of a conversation.
_UNMISTAKABLE = {
    FarEnd.VOICEMAIL: _any_of(r"""
        (after|at|following|for|hear) the (tone|beep|signal|bleep)
        (been|being) (forwarded|sent|directed|transferred) to ~ (voicemail|voice messag\w+)
        (reached|welcome to) ~ (voicemail|mailbox|answering machine|answer ?phone|messaging service)
        mailbox ~ (full|not been set up|not set up)
        (finished|done) recording
        using a screening service|see if this person is available
    """),
    FarEnd.ANNOUNCEMENT: _any_of(r"""
        application error
        (number|party|person|customer|subscriber) (that )?you ~ (dialed|called|calling|dialing|reached)
            ~ (in service|of service|disconnected|recogni[sz]ed|exist)
        call (cannot|could not) be completed
        circuits are busy
    """),
    FarEnd.QUEUE: _any_of(r"""
        (call|calls) (will be|are) answered (in|by)
        (you are|your call is) ~ (caller number|in (the |a )?queue|in line)
        your (position|place) in (the )?(queue|line)
        estimated hold time
    """),
}

# Recordings say these. So may an agent, but then it also converses.
_TYPICAL = {
    FarEnd.VOICEMAIL: _any_of(r"""
        (leave|record|re ?record|review|erase|delete|send|save) ~ (messages?|voicemail|name and|greeting)
        leave (me |us )?(your|a) (name|number|details|phone|contact)
        (your|the) (message|recording) (has been|is|was|will be)
        voicemail|mailbox|voice messag\w+|answering machine|(new|old|saved|no more) messages?
        (cannot|unable to|not able to|available to|not here to) (take|answer|get to|come to|pick up)
        (missed|miss) (your call|you)
        (get|call|ring|phone) (right )?(back to you|you (right )?back)|return your call|be in touch
        (away from|not at|out of|not in) (my|the|our) (desk|phone|office)
        (i am|we are) (currently |presently )?(not available|unavailable|not here|not in|not home|away)
        (nobody|no one) is (available|here|in|home)
        (extension|person at) ~ (unavailable|on the phone)|^is (unavailable|on the phone)
    """),
    FarEnd.QUEUE: _any_of(r"""
        (please|kindly|continue to|to) (hold|wait)|hold (the line|please|while)|on hold
        (stay|remain|wait) on the line
        (thank you|thanks) for (holding|waiting|continuing)|your patience
        (apologi[sz]e|sorry) for the (wait|delay)|(you are|keep you|of) waiting
        (next|first) available|as soon as ~ (available|free)
        (agents|representatives|operators|advis[eo]rs|associates|lines|staff|team|receptionists|colleagues
            |members|everyone) ~ (busy|assisting|helping|engaged|serving|with other|on other|on the phone)
        your call is ~ important|call will be answered
        (high|higher|heavy|large|increased) ~ (volume|volumes|number of calls|demand)
        (hold|wait|waiting) times?
        queue|next in line|callers? (ahead|number|waiting)|calls ahead|your place
        waiting to (speak|talk)
        (with|to|help|assist) you (shortly|soon|momentarily|in a moment|as quickly)|be (right )?with you
        (?<!possible to )(connect|connecting|transfer|transferring) (you|your call)
        being (connected|transferred)
    """),
    FarEnd.ANNOUNCEMENT: _any_of(r"""
        (not|no longer|not currently) in (service|use|operation)|out of (service|order)
        (coverage|service) area
        (number|party|person|customer|subscriber|phone|mobile|extension|destination|line)
            ~ (dialed|called|calling|dialing|trying to reach)
        (number|party|subscriber|phone|mobile|extension|destination|line|feature|service|account|system
            |network|user) ~ (not available|unavailable|disconnected|suspended|unreachable|not reachable
            |switched off|turned off|busy|invalid|incorrect|unallocated|unassigned|not assigned|blocked
            |barred|restricted|deactivated|not active|congested|hung up|not exist|not answering)
        (not|cannot|unable to) ~ (completed?|connect(ed|ion)?|process(ed)?|reached|routed
            |go through|recogni[sz]ed)
        not been possible|(not|cannot) (accept|accepting|receive|receiving) ~ calls
        (try|call|dial) ~ (again|later)|redial|must (first )?dial|(not necessary|need) to dial
        check the (number|area code|listing)|hang up|hung up|(service|phone) provider|your operator
        not a valid|invalid|no routes?|no such|restrictions
        (limit|capacity) ~ (reached|exceeded)
        (error|fault) (has )?occurred|technical (difficulties|problems|issues)
        insufficient|(credit|balance|funds) ~ (low|enough)|trial account
        (press|dial) (\d+|zero|one|two|three|four|five|six|seven|eight|nine|star|pound|hash|any key)
        (enter|dial|know) ~ (extension|pin|password|account number)|(pound|hash|star) key
        (menu|following) options|main menu
    """),
}

# The phone system's own vocabulary, for wordings that the lists above do not know.
_TELLING = {
    FarEnd.VOICEMAIL: _any_of(r"messages?|greeting|(re ?)?record(ing)?|beep|tone|folder"),
    FarEnd.QUEUE: _any_of(r"wait(ing)?|hold(ing)?|shortly|representatives?|operators?|callers?|one moment"),
    FarEnd.ANNOUNCEMENT: _any_of(r"""
        (?<!for )your call|calls|(this|the|that|your) (number|line|phone|person|party|option|account)
        subscriber|network|extension|conference|password|pin|dial\w*|press|enter|keypad|logged|menu|directory|pound
        closed|unavailable|not available|temporarily|no longer|at this time|we are sorry|good ?bye
    """),
}
_NOTICE = _any_of("((this|your|all) )?calls? ~ (recorded|monitored)")
_INTRODUCES = _any_of(
    r"(this is|my name is|speaking (with|to)|you have got) \w+|\w+ speaking|go ahead|tell me"
)

_RHETORICAL = _any_of("did you know|why not|tired of")
_FILLER = _any_of(r"""
    (let me|lets|i will|while i|i am going to|i am) (just |quickly |go |take a |have a )?(check|look|see|pull
        |find|search|verify|confirm|get that)\w*
    (one|a|1) (moment|second|sec|minute)|(hold|hang) on|bear with me|please (hold|wait)
    (checking|looking)(?! in\b| acc)|check( that| on that)?( for you)?$
""")
_RESULT = _any_of(r"we (are|have|open|close|do)|it (is|looks)|there (is|are)|i (found|have|see)|yes|sorry")
_NUDGE = _any_of(r"""
    (you|anyone|anybody|someone) (still )?(there|with me|on the line)|hear me
    (not|cannot) (hear|heard|catch)|any other questions|checking in|still here
    (end|ending|disconnect) (the|this) call|good ?bye|have a (good|great|nice|lovely|wonderful)
    anything else
""")
_ANSWERS = _any_of("(thank you|thanks) for calling|you have reached|welcome to|may be (recorded|monitored)")
_CALLS = _any_of(r"""
    (what|when|where) ~ (are|is|do) (you|your)|are you open|do you (have|take|accept|offer)
    i (need|want|would like|was wondering|am calling)|can (you tell|i book|i make)
""")


def speaker(opening: str, replies: str) -> FarEnd | None:
    """SPEECH for something that converses, the kind of recording, or None when the words do not say."""
    whole = plain(f"{opening} {replies}")
    kinds = {FarEnd.SPEECH: _CONVERSES} | _UNMISTAKABLE
    found = [(match.end(), kind) for kind, pattern in kinds.items() for match in pattern.finditer(whole)]
    if found:
        # The last decides: an agent may pick up from a queue, and a call may fall from an agent to an error.
        return max(found)[1]
    if _asks_the_caller(opening):
        return FarEnd.SPEECH
    # A reply may speak of being closed or busy, so only the first words count.
    first, later = plain(opening), plain(replies)
    if typical := _likeliest(_TYPICAL, first or later):
        return typical
    # These are only hints, and being spoken to, or answered, outweighs them.
    return None if later or _INTRODUCES.search(first) else _likeliest(_TELLING, _NOTICE.sub("", first))


def _likeliest(kinds: dict[FarEnd, re.Pattern[str]], words: str) -> FarEnd | None:
    counts = {kind: len(pattern.findall(words)) for kind, pattern in kinds.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


def _asks_the_caller(text: str) -> bool:
    """Whether it ends with a real question. A transcriber's question mark alone is not to be trusted."""
    last = _sentences(text)[-1]
    asks = r"(?:^|, )(?:(?:and|so|now) )?(?:what|who|which|where|when|how|is|are|do|can|may|shall|would)\b"
    is_question = last.endswith("?") and re.search(asks, last.lower())
    return bool(is_question) and not _RHETORICAL.search(plain(last))


def promises_more(text: str) -> bool:
    """Whether it ends like "let me check", with the answer still to come."""
    last = _sentences(text)[-1]
    fillers = list(_FILLER.finditer(words := plain(last)))
    if not fillers or last.endswith("?"):
        return False
    # A transcriber may run "let me see" and the answer together. "See what we have" is not an answer.
    rest = re.split(r"\b(?:what|if|whether|when)\b", words[fillers[-1].end() :])[0]
    return not _RESULT.search(rest)


def is_nudge(text: str) -> bool:
    """Whether it starts like "are you still there?", said to a caller who has gone quiet."""
    first = _sentences(text)
    words = plain(first[0] if len(first[0].split()) > 2 else " ".join(first[:2]))
    lone_word = len(set(plain(text).split())) == 1  # "hello?", which is easily misheard
    return lone_word or bool(_NUDGE.search(" ".join(words.split()[:12])))


def answers_a_call(text: str) -> bool:
    patterns = (_ANSWERS, _CONVERSES, *_UNMISTAKABLE.values(), *_TYPICAL.values())
    return any(pattern.search(plain(text)) for pattern in patterns)


def makes_a_call(text: str) -> bool:
    return bool(_CALLS.search(plain(text)))
