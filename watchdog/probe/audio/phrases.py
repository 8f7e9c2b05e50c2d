"""What English words say of their speaker. Matched loosely, since a transcriber mishears."""
# ruff: noqa: E501

import re

from watchdog.probe.audio.hearing import FarEnd


def plain(text: str) -> str:
    """Lower case, with no punctuation and with the common contractions spelt out."""
    text = text.lower().replace("\u2019", "'")
    for short, full in _CONTRACTIONS.items():
        text = text.replace(short, full)
    return " ".join(re.findall(r"[a-z0-9]+", text.replace("'", "")))


_CONTRACTIONS = {
    "can't": "cannot",
    "can not": "cannot",
    "won't": "will not",
    "n't": " not",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "i'm": "i am",
    "i'd": "i would",
    "dialled": "dialed",
    "voice mail": "voicemail",
    "mail box": "mailbox",
}


def _any_of(patterns: str) -> re.Pattern[str]:
    """One pattern a line, in which ` ~ ` stands for up to four words."""
    lines = (line.strip().replace(" ~ ", r"(?: \w+){0,4}? ") for line in patterns.strip().splitlines())
    return re.compile(rf"\b(?:{'|'.join(lines)})\b")


# Only something that listens says these.
_CONVERSES = _any_of("""
    how (can|may|could|might|should) (i|we) ~ (help|assist|direct|serve|be of|support|make)
    (what|how) (can|may) (i|we) (do|get) for you
    what (can|may) (i|we) (help|assist)
    (can|may) i (help|assist) you
    what (are you calling|brings you|would you like|do you need|seems to be|is the reason|is this regarding)
    who (am i|do i have|is calling)
    (can|could|may) i (please )?(get|have|take|ask|grab|start)
    (what is|whats) your (name|first|full|last|date|phone|address)
    (would|do) you (like|want) (me )?to (book|schedule|make|take|check|help)
    are you (calling|looking|a new|an existing)
    i (can|could|will|would be (happy|glad) to|am (happy|here|able) to) ~ (help|assist|book|schedule)
    i (can|could|will) ~ take (a|your|down) (message|details)
    (let me|while i|i will) (just |quickly )?(check|look|see|pull|find out)
    (i am|this is|speaking (with|to)|talking (with|to)) ~ (virtual|ai|a i|digital|automated) (\\w+ )?(assistant|receptionist|agent)
    anything else i can
    (tell me|let me know) (what|how|why)
""")

# No agent says these, even in the middle of a conversation.
_UNMISTAKABLE = {
    FarEnd.VOICEMAIL: _any_of("""
        (after|at|following|for|hear) the (tone|beep|signal|bleep)
        (forwarded|sent|directed|transferred) to ~ (voicemail|voice messag\\w+)
        (reached|welcome to|this is) ~ (voicemail|mailbox|answering machine|answer ?phone|messaging service)
        (mailbox|voicemail) ~ (full|not been set up|not set up)
        (finished|done) recording
    """),
    FarEnd.ANNOUNCEMENT: _any_of("""
        application error
        (number|party|person|customer|subscriber) (that )?you ~ (dialed|called|calling|dialing|reached) ~ (service|disconnected|recogni[sz]ed|changed|exist)
        call (cannot|could not) be completed
        circuits are busy
    """),
    FarEnd.QUEUE: _any_of("""
        (call|calls) (will be|are) answered (in|by)
        (you are|your call is) ~ (caller number|in (the )?(queue|line))
        your (position|place) in (the )?(queue|line)
        estimated (hold|wait|waiting) time
    """),
}

# Recordings say these. So may an agent, but then it also converses.
_TYPICAL = {
    FarEnd.VOICEMAIL: _any_of("""
        (leave|record|re ?record|review|erase|delete|send) ~ (message|messages|voicemail|name and)
        leave (me |us )?your (name|number|details|phone|contact)
        (your|the|this) (message|recording) (has been|is|was|will be)
        voicemail|mailbox|voice messag\\w+|answering machine
        (cannot|unable to|not able to|available to|not here to) ~ (take|answer|get to|come to|pick up) ~ (call|calls|phone)
        (missed|miss) your call
        (get|call|ring) (right )?(back to you|you (right )?back)|return your call
        (away from|not at|out of|not in) (my|the|our) (desk|phone|office)
        (i am|we are) (currently |presently )?(not available|unavailable|not here|not in|not home)
        (extension|person at) ~ (unavailable|on the phone)
    """),
    FarEnd.QUEUE: _any_of("""
        (please|kindly|continue to|to) (hold|wait)|hold (the line|please|while)
        (stay|remain|wait) on (the line|hold)
        (thank you|thanks) for (holding|waiting|your patience|continuing)
        (appreciate) your patience
        (next|first) available|as soon as ~ (available|free)
        (agents|representatives|operators|advis[eo]rs|associates|lines|staff|team|receptionists|colleagues|members) ~ (busy|assisting|helping|engaged|serving|with other|on other)
        your call is ~ important
        (high|higher|heavy|large|increased) ~ (volume|volumes|number of calls|demand)
        (hold|wait|waiting) times?
        queue|next in line|callers? (ahead|number|waiting)|calls ahead
        waiting to (speak|talk)
        be with you (shortly|soon|momentarily|in a|as soon)
        (connect|connecting|transfer|transferring) (you|your call)|being (connected|transferred)
    """),
    FarEnd.ANNOUNCEMENT: _any_of("""
        (not|no longer|out of|not currently) (in )?(service|use|order|operation)
        (number|party|person|customer|subscriber|phone|mobile|extension|destination|line) ~ (dialed|called|calling|dialing|trying to reach)
        (number|party|subscriber|phone|mobile|extension|destination|line|feature|service|account|system|network|user) ~ (not available|unavailable|disconnected|suspended|unreachable|not reachable|switched off|turned off|busy|invalid|incorrect|unallocated|unassigned|not assigned|blocked|barred|restricted|deactivated|not active|congested)
        (not|cannot|unable to) ~ (complete|completed|connect|connected|process|processed|reached|routed|go through|recogni[sz]ed)
        (not|does not) (accept|accepting|receive|receiving) ~ calls
        (try|call|dial) ~ (again|later)|redial
        check the (number|area code|listing)|hang up
        not a valid|invalid|no route|no such
        (limit|capacity) ~ (reached|exceeded)
        (error|fault) (has )?occurred|technical (difficulties|problems|issues)
        insufficient|(credit|balance|funds) ~ (low|enough)|trial account
        (press|dial) (\\d+|zero|one|two|three|four|five|six|seven|eight|nine|star|pound|hash|any key|the \\w+ key)
        (enter|dial|know) ~ (extension|pin|password|account number)|(pound|hash|star) key
        (menu|following) options|main menu
        (we are|office is|offices are) (now |currently )?closed|call back (during|between|tomorrow)
    """),
}

_FILLER = _any_of("""
    (let me|i will|while i|i am going to|i am) (just |quickly |go )?(check|look|see|pull|find|search|verify|confirm|get that)\\w*
    (one|a|1) (moment|second|sec|minute)|(hold|hang) on|bear with me|please (hold|wait)|checking
""")
_NUDGE = _any_of("""
    (you|anyone|anybody|someone) (still )?(there|with me|on the line)|hear me|^hello$
    (not|cannot) (hear|heard|catch)|anything else|any other questions|checking in|still here
    (end|ending|disconnect) (the|this) call|good ?bye|have a (good|great|nice|lovely|wonderful)
""")
_ANSWERS = _any_of("(thank you|thanks) for calling|you have reached|welcome to|may be (recorded|monitored)")
_CALLS = _any_of("""
    (what|when|where) ~ (are|is|do) (you|your)|are you open|do you (have|take|accept|offer)
    i (need|want|would like|was wondering|am calling|lost)|can (you tell|i book|i make)
""")


def speaker(opening: str, replies: str) -> FarEnd | None:
    """SPEECH for something that converses, the kind of recording, or None when the words do not say."""
    opening, replies = plain(opening), plain(replies)
    whole = f"{opening} {replies}"
    # The last decides: an agent may pick up from a queue, and a call may fall from an agent to an error.
    kinds = {FarEnd.SPEECH: _CONVERSES} | _UNMISTAKABLE
    if found := [(match.end(), kind) for kind, pattern in kinds.items() for match in pattern.finditer(whole)]:
        return max(found)[1]
    # A reply may speak of being closed or busy, so only the first words count.
    counts = {kind: len(pattern.findall(opening or replies)) for kind, pattern in _TYPICAL.items()}
    likeliest = max(counts, key=counts.__getitem__)
    return likeliest if counts[likeliest] else None


def promises_more(text: str) -> bool:
    """Whether it ends like "let me check", with the answer still to come."""
    last = re.split(r"(?<=[.!?])\s+", text.strip())[-1]
    words = plain(text)
    ends = [match.end() for match in _FILLER.finditer(words)]
    return (
        bool(ends)
        and not last.endswith("?")
        and (bool(_FILLER.search(plain(last))) and len(words[ends[-1] :].split()) <= 8)
    )


def is_nudge(text: str) -> bool:
    """Whether it starts like "are you still there?", said to a caller who has gone quiet."""
    return bool(_NUDGE.search(" ".join(plain(text).split()[:9])))


def answers_a_call(text: str) -> bool:
    return bool(_ANSWERS.search(plain(text)) or speaker(text, ""))


def makes_a_call(text: str) -> bool:
    return bool(_CALLS.search(plain(text)))
