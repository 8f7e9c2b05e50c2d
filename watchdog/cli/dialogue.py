"""Questions at a terminal, on standard error. An option answers its question in advance."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from getpass import getpass
from textwrap import fill
from typing import TypeVar

from watchdog.core.errors import UserError

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Dialogue:
    asks: bool  # otherwise every question takes its default

    def say(self, text: str = "") -> None:
        """What only somebody who is being asked needs to know."""
        if self.asks:
            print(text, file=sys.stderr)

    def settle(
        self,
        question: str,
        read: Callable[[str], Answer],
        *,
        default: str | None,
        option: str = "",
        given: str | None = None,
        hint: str = "",
        hidden: bool = False,
    ) -> Answer:
        """Ask until `read` takes the answer. A `default` of None makes one necessary. Raises EOFError too."""
        if given is not None:
            try:
                return read(given.strip())
            except UserError as error:
                error.message = f"{option}: {error.message}"
                if not self.asks:
                    raise
                self._object(error)
        if not self.asks:
            if default is None:
                raise UserError(f"{option} is needed. {question}", cause=hint)
            return read(default)
        if hint:
            self.say(fill(hint, 100, initial_indent="  ", subsequent_indent="  "))
        prompt = f"{question} [{default}] " if default else f"{question} "
        while True:
            try:
                typed = (getpass(prompt, sys.stderr) if hidden else _line_typed(prompt)).strip() or default
                if typed is None:
                    raise UserError("This needs an answer.")
                return read(typed)
            except UnicodeError:
                self._object(UserError("The terminal sent something that is not text."))
            except UserError as error:
                self._object(error)

    def agrees(self, question: str, *, default: bool) -> bool:
        return self.settle(question, _yes_or_no, default="yes" if default else "no")

    def _object(self, error: UserError) -> None:
        self.say("  ! " + " ".join(filter(None, (error.message, error.cause, error.fix))))


def _line_typed(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (typed := sys.stdin.readline()):
        raise EOFError
    return typed


def _yes_or_no(typed: str) -> bool:
    if typed.lower() not in ("y", "yes", "n", "no"):
        raise UserError("Say yes or no.")
    return typed.lower().startswith("y")
