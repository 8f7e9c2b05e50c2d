"""The kinds of value in a config, each read from the text that a person would type."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, PlainValidator, SecretStr, ValidationInfo
from pydantic_core import PydanticCustomError

from watchdog.config.database import Location, parse_location
from watchdog.core.calendar import parse_country, parse_hours, parse_subdivision, parse_zone
from watchdog.core.closures import Closed, parse_closure
from watchdog.core.durations import parse_duration
from watchdog.core.errors import UserError, did_you_mean
from watchdog.core.phones import parse_number
from watchdog.core.windows import parse_window

Item = TypeVar("Item")


@dataclass
class Surroundings:
    """What a value may refer to. Read from the raw file, so that one mistake hides no other."""

    folder: Path
    names: dict[str, list[str]]  # by kind: "person", "Twilio account" and so on
    country: str | None  # of the line being read, else the one that all lines share
    country_is_wrong: bool = False


def _from_text(read: Callable[[str, Surroundings], object]) -> PlainValidator:
    def validate(value: object, info: ValidationInfo) -> object:
        if not isinstance(value, str):
            raise PydanticCustomError("string_type", "string_type")
        try:
            return read(value.strip(), _surroundings(info))
        except UserError as error:
            raise PydanticCustomError("mistake", "", {"cause": error.message, "fix": error.fix}) from None

    return PlainValidator(validate)


def _surroundings(info: ValidationInfo) -> Surroundings:
    assert isinstance(info.context, Surroundings)
    return info.context


def _name_of(kind: str) -> PlainValidator:
    def read(name: str, around: Surroundings) -> str:
        if name not in (known := around.names[kind]):
            fix = did_you_mean(name, known) or "Add one to the config."
            raise UserError(f"There is no {kind} named {name!r}.", fix=fix)
        return name

    return _from_text(read)


def web_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise UserError("This is not a web address.", fix="Write it like https://example.com")
    return url


def _credential(secret: str, _: Surroundings) -> SecretStr:
    if re.fullmatch(r"\$[A-Z_]+", secret):
        raise UserError("A variable needs braces.", fix="Write it like ${NAME}.")
    if not re.fullmatch(r"[!-~]+", secret):
        raise UserError("This is empty, or has a space or a stray character in it.", fix="Copy it again.")
    return SecretStr(secret)


def _destination(url: str, _: Surroundings) -> SecretStr:
    from apprise import Apprise  # half a second, which a config without people need not pay

    logging.getLogger("apprise").propagate = False  # its complaints quote tokens
    if Apprise.instantiate(url) is None:
        raise UserError(
            "Apprise cannot send to this address.",
            fix="Use one of its URLs, such as slack://, mailto:// or json:// (https://appriseit.com).",
        )
    return SecretStr(url)


def _address(text: str, _: Surroundings) -> tuple[str, int]:
    host, _colon, port = text.rpartition(":")
    if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
        raise UserError(f"{text!r} does not end in a port.", fix="Write it like 127.0.0.1:8080")
    return host.strip("[]") or "127.0.0.1", int(port)


def _subdivision(code: str, around: Surroundings) -> str:
    return parse_subdivision(code, around.country) if around.country else code


def split_at_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _phone(typed: str, around: Surroundings) -> str:
    if around.country_is_wrong and not typed.startswith("+"):
        return typed  # it cannot be judged until that mistake is put right
    return parse_number(typed, around.country)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Several = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
Phone = Annotated[str, _from_text(_phone)]
Duration = Annotated[timedelta, _from_text(lambda text, _: parse_duration(text))]
Delay = Annotated[timedelta, _from_text(lambda text, _: parse_duration(text, zero_allowed=True))]
Zone = Annotated[ZoneInfo, _from_text(lambda text, _: parse_zone(text))]
Country = Annotated[str, _from_text(lambda text, _: parse_country(text))]
Subdivision = Annotated[str, _from_text(_subdivision)]
Hours = Annotated[str, _from_text(lambda text, _: parse_hours(text))]
Window = Annotated[str, _from_text(lambda text, _: parse_window(text))]
Closure = Annotated[Closed, _from_text(lambda text, _: parse_closure(text))]
File = Annotated[Path, _from_text(lambda text, around: around.folder / text)]
DatabaseUrl = Annotated[Location, _from_text(lambda text, around: parse_location(text, around.folder))]
Address = Annotated[tuple[str, int], _from_text(_address)]
BaseUrl = Annotated[str, _from_text(lambda text, _: web_address(text).rstrip("/"))]
SecretUrl = Annotated[SecretStr, _from_text(lambda text, _: SecretStr(web_address(text)))]
Credential = Annotated[SecretStr, _from_text(_credential)]
Destination = Annotated[SecretStr, _from_text(_destination)]
PersonName = Annotated[str, _name_of("person")]
ReachablePersonName = Annotated[str, _name_of("person with a notify address")]
PolicyName = Annotated[str, _name_of("on_call policy")]
TwilioName = Annotated[str, _name_of("Twilio account")]
PlatformName = Annotated[str, _name_of("voice platform account")]
