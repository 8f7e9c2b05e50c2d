"""The parts of a call in which a caller's details get written down, each sorted by what its fields hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from watchdog.capture.fields import Field, as_words, fields_of, named
from watchdog.capture.keys import Holds, has_owner, holds, is_somebody_elses
from watchdog.core.backlog import TAKE_MESSAGE
from watchdog.core.call import Caller, ToolExchange
from watchdog.core.prose.effects import guess_effect, takes_details
from watchdog.core.prose.wording import Wording, any_of
from watchdog.core.tool import Effect

# The fields of one message, one run of a tool, the variables or the analysis.
Form = defaultdict[Holds, list[Field]]

_PLUMBING = Wording(r"""
    end (?:the )?(?:call|conversation), hang ?up, skip turn, transfer\w*, hand ?off, forward call, detection
    dtmf, keypad, digit, transition, agent swap
""")
_WRITES_TO_THE_CALLER = Wording("sms, text, whatsapp, say, speak, confirmation, link")
_ABOUT_A_PERSON = Wording(r"""
    book\w*, appointments?, reserv\w+, customer, caller, patient, client, contact, lead, user, termin, kunden?
    buch\w+, cita, agendar, cliente, rdv
""")
_LOOKED_UP = any_of("""
    practitioner, doctor, provider, staff, employee, stylist, service, class, product, item, company, location
    department, directory
""")
_ABOUT_SOMETHING_ELSE = Wording(rf"(?:get|find|search|look ?up|check|list) (?:\w+ )?{_LOOKED_UP}(?:e?s)?")
_OF_A_PERSON = Wording(r"(?:vor|nach|last |sur)name, e ?mail, dob, birth\w*, \w*phone, mobile, telefon\w*")
_VAPI_OBJECTS = ("customer", "transport", "call", "assistant")


def form_of(fields: Iterable[Field], *, in_message: bool = False) -> Form:
    form: Form = defaultdict(list)
    for field in fields:
        if kind := holds(field, in_message=in_message):
            form[kind].append(field)
    return form


def tool_form(tool: ToolExchange) -> Form:
    """What a bare `name`, `reason` or `message` means depends on the tool that it was handed to."""
    title, fields = as_words(tool.name), list(fields_of(tool.arguments))
    if _PLUMBING.search(title) or _ABOUT_SOMETHING_ELSE.search(title):
        owned = (each for each in fields if has_owner(each) and "contact" not in each.key)
        return form_of(each for each in owned if holds(each) is not Holds.NOTE)
    form = form_of(fields, in_message=tool.name == TAKE_MESSAGE)
    is_message = takes_details(tool.name, "")
    if not (is_message or _ABOUT_A_PERSON.search(title) or _OF_A_PERSON.occurs_in(*(f.key for f in fields))):
        form[Holds.NAME] = [each for each in form[Holds.NAME] if has_owner(each) or "full" in each.key]
    if not is_message or _WRITES_TO_THE_CALLER.search(title):
        form.pop(Holds.NOTE, None)
    if guess_effect(tool.name, "", (), None) is Effect.READS:
        form.pop(Holds.NUMBER, None)  # a number to search by is not one to ring
    return form


def variable_fields(caller: Caller) -> Iterator[Field]:
    """Without Vapi's own, in which `phoneNumber` is the business's and `customer.name` a carrier's label."""
    for key, value in caller.variables.items():
        is_object = key in _VAPI_OBJECTS and value.startswith("{")
        if not (is_object or key.startswith(("phoneNumber", *(f"{name}." for name in _VAPI_OBJECTS)))):
            yield from named(as_words(key), value)


def analysis_fields(caller: Caller) -> Iterator[Field]:
    """The platform's summary comes after the fields that the user defined."""
    for key, value in sorted(caller.analysis.items(), key=lambda item: item[0] == "summary"):
        for field in named(as_words(key), value):
            # A structured output is called whatever its author liked.
            is_titled = field.parents and not is_somebody_elses(field.parents[0])
            yield field._replace(parents=field.parents[1:]) if is_titled else field
