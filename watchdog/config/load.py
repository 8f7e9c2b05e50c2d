"""Find the config, read it, and report every mistake in it at once."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from dotenv import dotenv_values
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from watchdog.config.document import Document, Mistake, Section
from watchdog.config.explain import explain
from watchdog.config.keys import Keys
from watchdog.config.settings import (
    Account,
    Forwarding,
    Line,
    PlatformAccount,
    Provider,
    Settings,
    TwilioAccount,
    Wake,
)
from watchdog.config.values import Surroundings
from watchdog.core.calendar import parse_country
from watchdog.core.errors import UserError
from watchdog.core.words import count, printable

MAX_BYTES = 10_000_000
SHORT_NAME = re.compile(r"\w[\w.-]*")  # accounts and lines are named in URLs and commands
Part = TypeVar("Part", bound=Keys)


class ConfigError(UserError):
    def __init__(self, path: Path, mistakes: list[Mistake]) -> None:
        super().__init__(f"{path} has {count(len(mistakes), 'mistake')}.")
        self.path, self.mistakes = path, mistakes

    def __str__(self) -> str:
        listed = (f"{self.path}:{each.lineno}: {each.cause}\n  fix: {each.fix}" for each in self.mistakes)
        return "\n".join([super().__str__(), *listed])


def load_settings(path: Path) -> Settings:
    with _reading(), path.open("rb") as file:
        source = file.read(MAX_BYTES + 1)
    if len(source) > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a config.")
    return read_settings(source, variables_beside(path), path)


def variables_beside(path: Path) -> dict[str, str]:
    """The environment, over the `.env` in the config's folder. The config itself need not exist."""
    try:
        with _reading():
            beside = dotenv_values(path.parent / ".env", interpolate=False, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path.parent / '.env'} is not UTF-8 text.", fix="Save it as UTF-8.") from None
    return {name: value or "" for name, value in beside.items()} | dict(os.environ)


def read_settings(source: bytes, variables: Mapping[str, str], path: Path) -> Settings:
    document = Document(source, dict(variables))
    settings = None if document.root is None else _Reader(document, path.parent.resolve()).read()
    if settings is None or document.mistakes:
        mistakes = sorted({_without_secrets(each, document) for each in document.mistakes})
        raise ConfigError(path, mistakes)
    settings._file = path
    settings._linenos = {key: document.lineno(("lines", key)) for key in settings.lines}
    return settings


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Could not read {error.filename}.",
            cause=f"{error.strerror}.",
            fix="Name the config with --config or WATCHDOG_CONFIG, or save it as ./watchdog.yaml.",
        ) from None


def _without_secrets(mistake: Mistake, document: Document) -> Mistake:
    """A value from the environment may be a secret put in the wrong place, so show its name instead."""
    cause = mistake.cause
    for value in sorted(document.filled, key=len, reverse=True):
        if len(value) >= 6:
            cause = cause.replace(repr(value)[1:-1], document.filled[value])
    return replace(mistake, cause=printable(cause))


class _Reader:
    """Reads each account and line by itself, so that a broken one hides nothing in the others."""

    def __init__(self, document: Document, folder: Path) -> None:
        self.document, self.folder = document, folder

    def read(self) -> Settings | None:
        root = self.document.root
        if not isinstance(root, Section):
            self.note((), "The file is not a list of keys.", "Start from config/watchdog.example.yaml.")
            return None
        self.root = root
        raw_accounts, raw_lines = dict(self.entries("accounts")), dict(self.entries("lines"))
        defaults = self.section(root.get("defaults"), ("defaults",))
        for key, raw in raw_lines.items():
            _complete(raw, key, defaults, self.document.lineno(("lines", key)))
        countries = {_country(raw) for raw in raw_lines.values()}
        around = Surroundings(self.folder, self.names(), countries.pop() if len(countries) == 1 else None)

        rest = {key: value for key, value in root.items() if key not in ("accounts", "lines", "defaults")}
        settings = self.validate(Settings, rest, (), around)
        accounts = {
            key: self.validate(_account_kind(raw), raw, ("accounts", key), around)
            for key, raw in raw_accounts.items()
        }
        lines = {}
        for key, raw in raw_lines.items():
            there = replace(around, country=_country(raw), country_is_wrong=_country(raw) is None)
            if line := self.validate(Line, raw, ("lines", key), there):
                lines[key] = line
        if not root.get("lines"):
            self.note(("lines",), "There is no line to watch.", "Add one under `lines:`.")
        self.check_numbers(lines, accounts)
        settings = settings and settings.model_copy(update={"accounts": accounts, "lines": lines})
        self.check_paging(settings, raw_lines, around)
        return settings

    def check_numbers(self, lines: dict[str, Line], accounts: dict[str, Account | None]) -> None:
        owners: dict[tuple[str, str], str] = {}
        for key, line in lines.items():
            for role in ("public_number", "agent_number"):
                if (first := owners.setdefault((role, getattr(line, role)), key)) != key:
                    cause = f"{key} has the same {role} as {first}, so their calls cannot be told apart."
                    self.note(("lines", key, role), cause, "Give each line a number of its own.")
                    break
            if line.forwarding is Forwarding.NONE and line.is_forwarded:
                cause = "forwarding is none, yet agent_number differs from public_number."
                self.note(("lines", key, "forwarding"), cause, "Say all-calls, overflow or after-hours.")
        for key, account in accounts.items():
            number = account.probe_from if isinstance(account, TwilioAccount) else None
            if number and (owner := owners.get(("public_number", number))):
                cause = f"probe_from is the number of {owner}, whose customers could be taken for probes."
                self.note(("accounts", key, "probe_from"), cause, "Use a number that does nothing else.")

    def check_paging(self, settings: Settings | None, raw: dict[str, Section], around: Surroundings) -> None:
        reachable = around.names["person with a notify address"]
        if settings:
            self.check_policies(settings, reachable)
        # Paging everybody would tell one client's staff about another's line.
        several = len(reachable) > 1
        for key in raw:
            if several and not raw[key].get("on_call") and "default" not in around.names["on_call policy"]:
                fix = "Add a policy named default under on_call, or give the line an on_call of its own."
                self.note(("lines", key), f"Nothing says whom to page for {key}.", fix)

    def check_policies(self, settings: Settings, reachable: list[str]) -> None:
        for name, steps in settings.on_call.items():
            first = sorted(steps, key=lambda step: step.after)[:1]
            if not any(
                each in reachable or settings.can_ring(each) for step in first for each in step.people
            ):
                fix = "Have it notify a person who has a notify address."
                self.note(("on_call", name), f"The first step of {name} reaches nobody.", fix)
        for key, line in settings.lines.items():
            if line.wake is Wake.OPEN_HOURS and not line.hours:
                self.note(
                    ("lines", key, "wake"), f"{key} has no hours to wait for.", "Give the line `hours`."
                )

    def names(self) -> dict[str, list[str]]:
        def named(key: str) -> dict[str, Section]:
            entries = self.root.get(key)
            pairs = entries.items() if isinstance(entries, Section) else ()
            return {name: raw if isinstance(raw, Section) else Section() for name, raw in pairs}

        kinds = {name: _account_kind(raw) for name, raw in named("accounts").items()}
        return {
            "person": list(named("people")),
            "person with a notify address": [
                name for name, raw in named("people").items() if raw.get("notify")
            ],
            "on_call policy": list(named("on_call")),
            "Twilio account": [name for name, kind in kinds.items() if kind is not PlatformAccount],
            "voice platform account": [name for name, kind in kinds.items() if kind is not TwilioAccount],
        }

    def entries(self, key: str) -> Iterator[tuple[str, Section]]:
        entries = self.section(self.root.get(key), (key,))
        for name, raw in entries.items():
            if not SHORT_NAME.fullmatch(name):
                self.note((key, name), f"{name!r} cannot be a short name.", "Use letters, digits, - and _.")
            entries[name] = own = Section()  # a copy, because an alias may share it with another entry
            own.inherit(self.section(raw, (key, name)))
            yield name, own

    def section(self, raw: object, path: tuple[str, ...]) -> Section:
        if raw is not None and not isinstance(raw, Section):
            self.note(
                path, f"{path[-1]} must hold keys.", "Indent `key: value` lines under it, without dashes."
            )
        return raw if isinstance(raw, Section) else Section()

    def validate(
        self, kind: type[Part], raw: dict[str, object], path: tuple[str, ...], around: Surroundings
    ) -> Part | None:
        try:
            return kind.model_validate(raw, context=around)
        except ValidationError as error:
            for problem in error.errors(include_input=False):
                # Which keys an account takes follows from its provider; agent_number follows public_number.
                follows = problem["loc"] != ("provider",) if kind is Account else _is_unset_default(problem)
                if not follows:
                    self.note((*path, *problem["loc"]), *explain(problem, kind, path))
            return None

    def note(self, path: tuple[str | int, ...], cause: str, fix: str) -> None:
        if (lineno := self.document.lineno(path)) not in self.document.unfilled:
            self.document.mistakes.append(Mistake(lineno, cause, fix))


def _complete(line: Section, key: str, defaults: Section, lineno: int) -> None:
    """Fill a line from `defaults`, one level down as well, and from its own other keys."""
    for name, shared in defaults.items():
        if isinstance(shared, Section) and isinstance(own := line.get(name), Section):
            line[name] = both = Section()
            both.inherit(own)
            both.inherit(shared)
            if "per_day" in own and "every" not in own:
                both.pop("every", None)
    line.inherit(defaults)
    line.put("id", key, lineno)
    if not line.get("name"):
        line.put("name", key, lineno)
    if line.get("public_number") and not line.get("agent_number"):
        line.put("agent_number", line["public_number"], line.linenos["public_number"])


def _is_unset_default(problem: ErrorDetails) -> bool:
    return problem["type"] == "missing" and problem["loc"] == ("agent_number",)


def _country(line: Section) -> str | None:
    with suppress(UserError):
        return parse_country(str(line.get("country")))
    return None


def _account_kind(raw: Section) -> type[Account]:
    provider = str(raw.get("provider")).lower()
    if provider not in list(Provider):
        return Account
    return TwilioAccount if provider == Provider.TWILIO else PlatformAccount
