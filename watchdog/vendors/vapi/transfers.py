"""Read where a Vapi transfer leads: to a person, or to another assistant."""

from collections.abc import Sequence

from watchdog.core.place import Text
from watchdog.core.tool import Destination, Transfer
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.tools import name_of, words_of

AI_DESTINATIONS = {"assistant", "squad", "step"}


def read_transfer(tool: Cursor) -> Transfer | None:
    """None if it leads only to other assistants."""
    listed = _destinations(tool)
    people = [each for each in listed if not _is_ai(each)]
    return _transfer(name_of(tool), tool, people) if people or not listed else None


def read_forwarding(setting: Cursor) -> Transfer | None:
    """The legacy `forwardingPhoneNumber`, or its plural, from which Vapi makes a transfer tool."""
    numbers = setting.children() if isinstance(setting.value, list) else [setting]
    return _transfer(setting.key, setting, numbers) if setting.value else None


def leads_to_ai(tool: Cursor) -> bool:
    return any(_is_ai(each) for each in _destinations(tool))


def announcements(tool: Cursor) -> list[Text]:
    """What the caller is told before a transfer, and after one that fails."""
    owners = [
        owner
        for each in _destinations(tool)
        if not _is_ai(each)
        for owner in (each, each["transferPlan"]["fallbackPlan"])
    ]
    return [text for owner in owners for text in owner.prose("message") or words_of(owner["message"])]


def _destinations(tool: Cursor) -> list[Cursor]:
    return tool.each("destinations") or ([tool["destination"]] if tool["destination"].value else [])


def _is_ai(destination: Cursor) -> bool:
    kind = destination.text("type")
    return kind in AI_DESTINATIONS if kind else destination.holds(str, "assistantId", "assistantName")


def _transfer(name: str, owner: Cursor, people: Sequence[Cursor]) -> Transfer:
    # A fallback plan ends the call after its message unless it says otherwise.
    kept = [each["transferPlan"]["fallbackPlan"].flag("endCallEnabled") is False for each in people]
    fixed = [_destination(each) for each in people if each.text("type") != "dynamic"]
    return Transfer(name, owner.at, tuple(fixed), has_fallback=bool(kept) and all(kept))


def _destination(destination: Cursor) -> Destination:
    spellings = [destination["number"], destination["sipUri"], destination["phoneNumber"], destination]
    dialled = next((each for each in spellings if each.value and isinstance(each.value, str | int)), None)
    if dialled is None:
        return Destination(destination["number"].nearest.at, "")
    is_number = destination.flag("numberE164CheckEnabled") is not False
    return Destination(dialled.at, str(dialled.value).strip(), is_number)
