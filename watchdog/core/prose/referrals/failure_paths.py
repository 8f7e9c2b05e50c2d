"""Whether a sentence of a prompt applies when something has failed."""

import re
from functools import lru_cache

from watchdog.core.prose.clauses import IF, is_quoted
from watchdog.core.prose.sentences import Sentence
from watchdog.core.prose.trouble import CALLER, NOT, TRANSFER_FAILS, tells_of_failure
from watchdog.core.prose.wording import Wording, any_of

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
_MARGIN = 80  # characters, enough to show how a line begins
FARTHEST = 8  # sentences between a condition and what it governs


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


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_failure_title(title: str) -> bool:
    return (
        len(title) < _MARGIN
        and not title.endswith(".")
        and (_FAILURE_TITLE.occurs_in(title) or _is_failure(title))
    )


class FailurePaths:
    """Where in a prompt something has gone wrong."""

    def __init__(self, sentences: list[Sentence], lines: list[str], on_failure: bool) -> None:
        self._sentences, self._lines, self._on_failure = sentences, lines, on_failure

    def include(self, index: int, position: int) -> bool:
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
        for earlier in reversed(self._sentences[max(0, index - FARTHEST) : index]):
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
