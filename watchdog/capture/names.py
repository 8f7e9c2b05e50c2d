"""Which of the names written down in a call is the caller's."""

from collections.abc import Collection, Iterable, Sequence

from watchdog.capture.fields import Field
from watchdog.capture.forms import Form
from watchdog.capture.keys import Holds, has_owner, is_callers, is_somebody_elses
from watchdog.core.call import Speaker, Utterance
from watchdog.core.prose.wording import Wording, flatten

_INTRODUCTION = Wording("""
    i'm, i am, this is, my name is, you(?:'ve| have) reached, thanks? (?:you )?for calling, welcome to
    ich bin, mein name ist, willkommen bei, soy, me llamo, je suis, je m'appelle
""")
_LONGEST_GREETING = 400
_MOST_WORDS = 5


def other_names(fields: Iterable[Field], transcript: Sequence[Utterance]) -> set[str]:
    """Flattened: of staff, services and firms, and whoever the agent's greeting introduces."""
    names = {flatten(each.value) for each in fields if is_somebody_elses(each.key, *each.parents)}
    greeting = next((each.text for each in transcript if each.speaker is Speaker.AGENT), "")
    greeting = flatten(greeting[:_LONGEST_GREETING])
    for match in _INTRODUCTION.finditer(greeting):
        words = greeting[match.end() :].split()[:_MOST_WORDS]
        names.update(" ".join(words[: count + 1]).rstrip(".,!") for count in range(len(words)))
    return names - {""}


def latest_name(messages: Sequence[Form]) -> str | None:
    """As it was given, even "Dave at Unit 4": the tool asked for nothing but the caller's name."""
    names = (_name_in(form, ()) or next((each.value for each in form[Holds.NAME]), "") for form in messages)
    return next((name for name in names if any(map(str.isalpha, name)) and "_" not in name), None)


def best_name(forms: Sequence[Form], others: Collection[str]) -> str | None:
    """The first, unless another spells it more fully. One marked as the caller's comes before the rest."""
    marked = (_name_in(form, others, only_callers=True) for form in forms)
    names = list(filter(None, (*marked, *(_name_in(form, others) for form in forms))))
    if not names:
        return None
    fuller = (name for name in names if " " in name and names[0].casefold() in name.casefold().split())
    return next(fuller, names[0])


def _name_in(form: Form, others: Collection[str], *, only_callers: bool = False) -> str:
    def best(kind: Holds) -> str:
        fields = sorted(form[kind], key=lambda each: (not is_callers(each), not has_owner(each)))
        allowed = (each for each in fields if is_callers(each) or not only_callers)
        return next((each.value for each in allowed if _could_be_theirs(each, others)), "")

    whole = best(Holds.NAME)
    if " " in whole:
        return whole
    first, last = best(Holds.FIRST_NAME) or whole, best(Holds.LAST_NAME) or whole
    return first if f" {first}".casefold().endswith(f" {last}".casefold()) else f"{first} {last}".strip()


def _could_be_theirs(field: Field, others: Collection[str]) -> bool:
    value = field.value
    is_a_name = any(map(str.isalpha, value)) and not any(char.isdigit() or char in "@_{}" for char in value)
    return is_a_name and (has_owner(field) or flatten(value) not in others)
