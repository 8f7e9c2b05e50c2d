"""`watchdog backlog`, and its subcommands."""

from typing import Any

import typer
from typer.core import TyperGroup

from watchdog.cli.backlog import callers, events, tool


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`backlog clinic` lists, and `--config FILE` may come before a subcommand."""
        lead = 2 if args[:1] == ["--config"] else 1 if args and args[0].startswith("--config=") else 0
        if args[lead:] and args[lead] in self.commands:
            args = [args[lead], *args[:lead], *args[lead + 1 :]]
        elif args != ["--help"]:
            args = ["list", *args]
        return super().parse_args(ctx, args)


app = typer.Typer(
    cls=_ListsByDefault, help="Callers to ring back, and events for your automation. Lists by default."
)
app.command("list")(callers.list_callers)
for command in (callers.close, callers.voicemail, callers.erase, events.parked, events.replay, tool.tool):
    app.command()(command)
