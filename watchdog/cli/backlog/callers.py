"""List, close, hear and erase callers."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.changes import ByOption, YesFlag, agreed, who
from watchdog.cli.output import Exit, JsonFlag, print_csv, print_json, print_table
from watchdog.cli.setup import (
    DEFAULT_CONFIG,
    ConfigOption,
    line_named,
    opened_database,
    reading,
    settings_from,
)
from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError
from watchdog.core.words import count, local_time, printable

if TYPE_CHECKING:
    from watchdog.capture.listing import Listed
    from watchdog.config.settings import Settings

LARGEST_ID = 2**62
COLUMNS = "id line state at calls number given_number name reason why what_happened closed_by note".split()


def list_callers(
    line: Annotated[str | None, typer.Argument(help="Show only this line's callers.")] = None,
    closed_too: Annotated[bool, typer.Option("--all", help="Show closed entries too.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV that is safe in a spreadsheet.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Callers to ring back, oldest first. Exits 1 while any is open, unless it prints CSV."""
    settings = settings_from(config)
    chosen = line and line_named(settings, line).id
    from watchdog.capture.listing import describe
    from watchdog.store import backlog

    with reading(settings) as tx:
        shown = describe(tx, settings, backlog.entries(tx, line=chosen, closed_too=closed_too))
    shown.sort(key=lambda entry: entry.at)
    if as_json:
        print_json(shown)
    elif as_csv:
        print_csv(COLUMNS, (_cells(entry, settings) for entry in shown))
        return
    elif shown:
        print_table(
            ["ID", "LINE", "RANG", "NUMBER", "NAME", "WHY", "REASON"],
            (_row(each, settings) for each in shown),
        )
        print("", *(told for each in shown for told in _notes(each)), sep="\n")
    else:
        print("Nobody is waiting to be rung back.")
    raise typer.Exit(Exit.PROBLEM if any(each.closed_at is None for each in shown) else Exit.FINE)


def close(
    ids: Annotated[list[int], typer.Argument(metavar="ID...", min=1, max=LARGEST_ID, help="From the list.")],
    by: ByOption = None,
    note: Annotated[str | None, typer.Option(help="What came of it.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Record that these callers have been dealt with, and by whom."""
    settings, now = settings_from(config), SystemClock().now()
    from watchdog.capture import entries
    from watchdog.capture.listing import describe

    with opened_database(settings) as db, db.write() as tx:
        closed = describe(tx, settings, entries.close(tx, ids, by=who(by), note=note, now=now))
    if as_json:
        print_json(closed)
        return
    for entry in closed:
        tense = "is" if entry.closed_at == now else "was already"
        print(f"Entry {entry.id} {tense} closed by {entry.closed_by}.")


def voicemail(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, max=LARGEST_ID, help="From the list.")],
    folder: Annotated[Path, typer.Option("--to", help="The folder to save in.")] = Path(),
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Save an entry's voicemails as WAV files."""
    settings = settings_from(config)
    from watchdog.store import backlog, voicemails

    with reading(settings) as tx:
        misses = backlog.misses_of(tx, backlog.entries(tx, ids=[number], closed_too=True))[number]
        wavs = [voicemails.wav_of(tx, miss.voicemail_id) for miss in misses if miss.voicemail_id]
    if not wavs:
        missing = f"Entry {number} has no voicemail." if misses else f"There is no entry {number}."
        raise UserError(missing, fix="`watchdog backlog` lists them.")
    for place, wav in enumerate(wavs, 1):
        if wav:
            print(_save(folder / f"voicemail-{number}-{place}.wav", wav))
    if None in wavs:
        raise UserError("Twilio has not handed over a voicemail yet.", fix="See `watchdog status`.")


def erase(
    number: Annotated[str, typer.Argument(help="The caller's phone number.")],
    yes: YesFlag = False,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Delete all that is stored about one caller, on every line."""
    settings = settings_from(config)
    from watchdog.capture import privacy
    from watchdog.core.phones import parse_number

    countries = {line.country for line in settings.lines.values()}
    number = parse_number(number, countries.pop() if len(countries) == 1 else None)
    if owner := next((line for line in settings.lines.values() if number in line.own_numbers), None):
        raise UserError(
            f"{number} is a number of {owner.id}, and stands in many callers' records.",
            fix="Give the caller's own.",
        )
    with opened_database(settings) as db:
        held = privacy.erase(db, settings, number, for_real=False)
        if found := bool(held.calls or held.events or held.errors):
            doomed = [
                f"the details, transcripts and voicemails of {count(held.calls, 'call')}",
                f"{held.entries} in the backlog",
                f"{count(held.events, 'stored event')}, {held.undelivered_events} of them not relayed yet",
                f"the text of those calls' errors, and of {held.errors} that give the number",
            ]
            agreed(f"Erase, for {number}", doomed, ["This cannot be undone."], yes=yes, aside=as_json)
            held = privacy.erase(db, settings, number, for_real=True)
    out = sys.stderr if as_json else sys.stdout
    done = f"{number} is erased here. Twilio, the platform, your CRM and sent notices keep their own copies."
    print(done if found else f"No call from {number} is stored.", file=out)
    if held.mentioned_by:
        others = ", ".join(held.mentioned_by[:20])
        print(f"Calls from {others} mention it, and are kept. Erase any that is the same person.", file=out)
    if as_json:
        print_json(held)


def _row(entry: "Listed", settings: "Settings") -> list[str]:
    when = local_time(entry.calls[-1].at, settings.zone_of(entry.line), now=SystemClock().now())
    return [
        str(entry.id),
        entry.line,
        when + f" ({len(entry.calls)} calls)" * (len(entry.calls) > 1),
        entry.number or "none",
        entry.name or "-",
        f"closed: {entry.why}" if entry.closed_at else entry.why,
        printable(entry.reason or "-", 200),
    ]


def _notes(entry: "Listed") -> list[str]:
    told = [entry.what_happened]
    if entry.given_number:
        told.append(f"They gave {entry.given_number} to be rung on.")
    elif not entry.number:
        told.append("There is no number to ring back.")
    if any(call.has_voicemail for call in entry.calls):
        told.append(f"Hear it with `watchdog backlog voicemail {entry.id}`.")
    if entry.closed_by:
        told += filter(None, (f"Closed by {entry.closed_by}.", entry.note))
    return [f"{entry.id}: {' '.join(told)}"]


def _cells(entry: "Listed", settings: "Settings") -> list[object]:
    shown = {
        "at": f"{entry.at.astimezone(settings.zone_of(entry.line)):%Y-%m-%d %H:%M}",
        "calls": len(entry.calls),
    }
    return [shown.get(column) or getattr(entry, column) for column in COLUMNS]


def _save(path: Path, wav: bytes) -> Path:
    try:
        with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(wav)
    except OSError as error:
        raise UserError(f"Could not write {path}.", cause=f"{error.strerror}.") from None
    return path
