"""What a prompt says to do when a tool or a transfer fails."""

from watchdog.core.prose.clauses import IF
from watchdog.core.prose.conditions import means_failure
from watchdog.core.prose.raw_errors import raw_error, reads_error_aloud
from watchdog.core.prose.sentences import Sentence, sentences
from watchdog.core.prose.trouble import FAILURE_CUES, MACHINE, NOT, TRANSFER, TRANSFER_FAILS, tells_of_failure
from watchdog.core.prose.wording import Wording, cues

__all__ = ["failure_rule", "means_failure", "raw_error", "reads_error_aloud", "transfer_failure_rule"]

# Other signs of a case being dealt with: "on error", "failure -> ...", a row of a table, an apology.
_CASE = Wording(r"""
    on, upon, for, after, until, any, ->, =>, \|, :, bei, ante, dopo, tras, apres, bij, apos
    explain, handle, apologi[sz]e, sorry, entschuldigung, leider, right now, at the moment
""")
_NOBODY_ANSWERS = Wording(rf"""
    (?:nobody|no[ -]?one) ... (?:answers?|picks? up|available|free|responds)
    (?:{NOT}|no) (?:answer|pick up|reach (?:any|some)(?:one|body))(?! (?:the|a|their|that|this|your) )
    (?:is|are) (?:unavailable|not available|busy|unreachable), unanswered, goes to voicemail
    niemand, nadie, personne ne, nessuno, ninguem
""")
_IT_FAILS = Wording(rf"^if (?:it|that|this) (?:fails|is unsuccessful|{NOT} (?:work|connect|go through))")
_NOT_THE_STAFF = Wording(
    r"(?:caller|customer|user|slot|time|date|information|detail|data|answer|appointment|you)s? "
    r"(?:\w+ )?(?:is|are|do|does|can)\S*(?: not)?"
)
_TRANSFER_CUES = cues("""
    transfer, trasfer, handoff, hand-off, forward, weiterleit, doorverb, answer, pick, available, busy, if it
    if that, if this, t reach, to reach, unreach, t connect, to connect, to voicemail, nobody, no one, no-one
    niemand, nadie, personne, nessuno, ninguem
""")


def failure_rule(prompt: str) -> int | None:
    """The line of an instruction on what to do when a tool fails. Leans towards finding one."""
    return next((each.line for each in sentences(prompt, FAILURE_CUES) if _is_failure_rule(each)), None)


def _is_failure_rule(sentence: Sentence) -> bool:
    text = sentence.text
    if not tells_of_failure(text):
        return False
    if sentence.is_heading:
        return MACHINE.occurs_in(text) or IF.occurs_in(text)
    return IF.occurs_in(text, sentence.lead) or _CASE.occurs_in(text) or MACHINE.occurs_in(text)


def transfer_failure_rule(prompt: str) -> int | None:
    """The line of an instruction on what to do when a transfer fails or nobody answers it."""
    for sentence in sentences(prompt, _TRANSFER_CUES):
        text = sentence.text
        if not TRANSFER.occurs_in(text, sentence.previous, sentence.lead, sentence.heading):
            continue
        is_case = sentence.is_heading or IF.occurs_in(text) or _CASE.occurs_in(text)
        if is_case and (TRANSFER_FAILS.search(text) or _refers_back_to_a_transfer(sentence)):
            return sentence.line
        if is_case and (unanswered := _NOBODY_ANSWERS.search(_NOT_THE_STAFF.removed_from(text))):
            # "If the doctor is busy, transfer to the desk" is a reason to transfer.
            offer = TRANSFER.search(text)
            if offer is None or offer.start() < unanswered.start():
                return sentence.line
    return None


def _refers_back_to_a_transfer(sentence: Sentence) -> bool:
    return _IT_FAILS.occurs_in(sentence.text) and TRANSFER.occurs_in(sentence.previous)
