"""`watchdog db`."""

import typer

app = typer.Typer(help="Back up the database, or copy it to another.", no_args_is_help=True)
