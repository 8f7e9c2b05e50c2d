"""The variables that hold the keys, read by the config's own rules."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from watchdog.config.explain import explain
from watchdog.config.keys import Keys
from watchdog.config.settings import Person, PlatformAccount, Provider, TwilioAccount
from watchdog.config.values import Surroundings
from watchdog.core.errors import UserError

PAGE_VARIABLE = "ENGINEER_APPRISE_URL"
Section = TypeVar("Section", bound=Keys)


def variable(provider: str, key: str) -> str:
    """`TWILIO_AUTH_TOKEN`, `VAPI_BASE_URL`."""
    return f"{provider}_{key}".upper()


def secrets_of(provider: str) -> tuple[str, ...]:
    return ("account_sid", "auth_token") if provider == Provider.TWILIO else ("api_key",)


def read_account(provider: Provider, variables: Mapping[str, str]) -> TwilioAccount | PlatformAccount | None:
    """None if it has no key at all."""
    names = {key: variable(provider, key) for key in (*secrets_of(provider), "base_url")}
    given = {key: value for key, name in names.items() if (value := variables.get(name, "").strip())}
    missing = [names[key] for key in secrets_of(provider) if key not in given]
    if len(missing) == len(secrets_of(provider)):
        return None
    if missing:
        raise UserError(f"{missing[0]} is not set.")
    if provider is Provider.TWILIO:
        return _read(TwilioAccount, {"provider": provider, **given}, names)
    return _read(PlatformAccount, {"provider": provider, **given}, names)


def has_page_address(variables: Mapping[str, str]) -> bool:
    url = variables.get(PAGE_VARIABLE, "").strip()
    return bool(url and read_page_address(url, PAGE_VARIABLE))


def read_page_address(url: str, called: str = "That") -> str:
    _read(Person, {"notify": url}, {"notify": called})
    return url


def _read(kind: type[Section], raw: dict[str, str], names: Mapping[str, str]) -> Section:
    try:
        return kind.model_validate(raw, context=Surroundings(Path(), {}, None))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        cause, fix = explain(problem, kind, [kind.__name__])
        raise UserError(f"{names[str(problem['loc'][0])]} cannot be used.", cause=cause, fix=fix) from None
