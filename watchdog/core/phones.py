"""Phone numbers, kept in E.164 whichever way they were spelt."""

import re
from functools import lru_cache
from urllib.parse import unquote

import phonenumbers

from watchdog.core.errors import UserError

# "Anonymous", "restricted", "blocked", "unknown" and "unavailable", as carriers spell them on a keypad.
_WITHHELD = {"266696687", "7378742833", "2562533", "8656696", "86282452253"}
_SHORT_CODES = {"000", "111", "112", "211", "311", "911", "988", "999"}
_DIALLED = re.compile(r"(?:sips?:|tel:)?\+?(\d{7,15})(?:[@;].*)?")


@lru_cache(maxsize=64)
def parse_number(typed: str, country: str | None) -> str:
    """A number as a person types it. Without a country code it is read as one of `country`."""
    try:
        number = _already_canonical(typed) or phonenumbers.parse(typed, country)
    except phonenumbers.NumberParseException:
        number = None
    whole = phonenumbers.ValidationResult.IS_POSSIBLE  # as opposed to dialable only within its area
    if number is None or phonenumbers.is_possible_number_with_reason(number) != whole:
        raise UserError(
            f"{typed!r} is not a whole phone number.",
            fix="Give it with its country and area codes, such as +1 202 555 0100.",
        )
    if number.extension:
        raise UserError(f"{typed!r} has an extension.", fix="Give a number that can be dialled directly.")
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def as_dialled(number: str, country: str) -> str:
    """As people in that country write it: `(202) 555-0100`, or with its code if it is abroad."""
    parsed, formats = phonenumbers.parse(number), phonenumbers.PhoneNumberFormat
    is_home = parsed.country_code == phonenumbers.country_code_for_region(country)
    return phonenumbers.format_number(parsed, formats.NATIONAL if is_home else formats.INTERNATIONAL)


def _already_canonical(typed: str) -> phonenumbers.PhoneNumber | None:
    """E.164 with nothing for the slow parser to strip. A large config has ten thousand of these."""
    if not re.fullmatch(r"\+[1-9][0-9]{7,14}", typed):
        return None
    for length in (2, 3, 4):  # no country's code begins another's
        code, national = int(typed[:length]), typed[length:]
        if rules := phonenumbers.PhoneMetadata.metadata_for_region(
            phonenumbers.region_code_for_country_code(code)
        ):
            has_prefix = national[0] == "0" or re.match(rules.national_prefix_for_parsing or "0", national)
            return None if has_prefix else phonenumbers.PhoneNumber(code, int(national))
    return None


def could_be_dialled(written: str) -> bool:
    """Whether it has the length of a phone number, in whichever country it is dialled from."""
    number = re.split(r"[;,w#]|ext|x(?=\d)", written.lower().removeprefix("tel:"))[0]
    digits = re.sub(r"[\s().-]", "", number)
    if not re.fullmatch(r"\+?\d{3,15}", digits):
        return False
    if digits.startswith("+"):
        return phonenumbers.is_possible_number_string(digits, phonenumbers.UNKNOWN_REGION)
    return len(digits) >= 7 or digits in _SHORT_CODES


def pattern_of(number: str) -> re.Pattern[str]:
    """Finds a number in text, with or without its country code, however its digits are grouped."""
    parsed = phonenumbers.parse(number)
    digits = r"[ ().-]{0,3}".join(str(parsed.national_number))
    return re.compile(rf"(?<!\d)(?:(?:00)?{parsed.country_code}|0)?{digits}(?!\d)")


def reported_number(reported: str | None) -> str | None:
    """The number in a vendor's record or SIP address. None when it is withheld or is not a number."""
    match = _DIALLED.fullmatch(unquote(reported or ""))
    return f"+{match[1]}" if match and match[1] not in _WITHHELD else None
