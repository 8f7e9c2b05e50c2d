"""See parked events, and send events again."""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from watchdog.cli.changes import YesFlag, agreed
from watchdog.cli.output import Exit, JsonFlag, print_json, print_table
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, line_named, opened_daemon, reading, settings_from
from watchdog.core.clock import SystemClock
from watchdog.core.durations import parse_duration
from watchdog.core.errors import UserError
from watchdog.core.route import shown_address
from watchdog.core.words import count, local_time, printable

if TYPE_CHECKING:
    from watchdog.capture.replay import Sent
    from watchdog.config.settings import Line
    from watchdog.jobs.context import Context

OneLine = Annotated[str | None, typer.Argument(help="Only this line's.")]
_WHEN = "Such as 2027-03-02, '2027-03-02 14:00' in the line's zone, or 3h for three hours ago."
PREVIEWED = 10


def parked(line: OneLine = None, config: ConfigOption = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Events that are no longer being retried. Exits 1 while there is any."""
    settings, now = settings_from(config), SystemClock().now()
    from watchdog.store import parcels

    with reading(settings) as tx:
        stuck = parcels.stuck(tx, line and line_named(settings, line).id)
    shown = [
        {
            "line": each.line,
            "account": each.account,
            "call": each.vendor_id,
            "event": each.name,
            "state": each.state,
            "came_at": each.owed_at,
            "error": each.error,
        }
        for each in stuck
    ]
    if as_json:
        print_json(shown)
    elif stuck:
        rows = (
            [
                local_time(each.owed_at, settings.zone_of(each.line), now=now),
                each.line or f"account {each.account}",
                each.vendor_id or "-",
                printable(each.name, 40),
                each.state,
                each.error or "",
            ]
            for each in stuck
        )
        print_table(["CAME", "FOR", "CALL", "EVENT", "STATE", "WHY"], rows)
    else:
        print("No event is parked.")
    raise typer.Exit(Exit.PROBLEM if stuck else Exit.FINE)


def replay(
    line: OneLine = None,
    since: Annotated[str | None, typer.Option(help=f"Send the line's calls from then on. {_WHEN}")] = None,
    until: Annotated[str | None, typer.Option(help="And before then. A bare date includes that day.")] = None,
    to: Annotated[str | None, typer.Option(metavar="URL", help="Default: relay_to.")] = None,
    timed_out: Annotated[
        bool, typer.Option("--timed-out", help="Also send parked events that may have got through.")
    ] = False,
    yes: YesFlag = False,
    config: ConfigOption = DEFAULT_CONFIG,
    as_json: JsonFlag = False,
) -> None:
    """Send the parked events again or, with --since, every stored call of a line and period."""
    settings = settings_from(config)
    from watchdog.config.values import web_address

    chosen, url = line_named(settings, line) if line else None, web_address(to) if to else None
    if (since or until) and not (chosen and since):
        raise UserError(
            "A period needs a line and --since.", fix="Write it like: backlog replay clinic --since 3h"
        )
    with opened_daemon(settings, serving=False) as daemon:
        context = daemon.context
        if chosen and since:
            end = _moment(until, chosen, day_ends=True) if until else context.clock.now()
            sent = list(_calls(context, chosen, _moment(since, chosen), end, url, yes=yes, aside=as_json))
        else:
            sent = list(_parked(context, chosen, url, timed_out=timed_out, aside=as_json))
    failures = Counter(each.error for each in sent if each.error)
    if as_json:
        print_json(sent)
    else:
        print(
            f"Sent {len(sent) - failures.total()} of {count(len(sent), 'call' if since else 'parked event')}."
        )
        for error, times in failures.items():
            print(f"{times} not sent: {error}")
    raise typer.Exit(Exit.PROBLEM if failures else Exit.FINE)


def _parked(
    context: "Context", line: "Line | None", url: str | None, *, timed_out: bool, aside: bool
) -> Iterable["Sent"]:
    from watchdog.capture.replay import send_parked
    from watchdog.store import parcels

    with context.db.read() as tx:
        stuck = parcels.stuck(tx, line.id if line else None)
    if url and len({(each.account, each.line) for each in stuck}) > 1:
        raise UserError(
            "The parked events belong to several lines.", fix="Name the line whose events go to --to."
        )
    chosen = [each for each in stuck if timed_out or each.state is parcels.State.PARKED]
    if left := len(stuck) - len(chosen):
        told = f"Leaving {count(left, 'event')} that may have got through. --timed-out sends them too."
        print(told, file=sys.stderr if aside else sys.stdout)
    return send_parked(context, chosen, url)


def _calls(
    context: "Context",
    line: "Line",
    start: datetime,
    end: datetime,
    url: str | None,
    *,
    yes: bool,
    aside: bool,
) -> Iterable["Sent"]:
    from watchdog.capture.replay import calls_to_replay, send_calls

    relay = context.settings.relay_for(line.agent.account or "", line.id)
    if not (url := url or (relay.url if relay else None)):
        raise UserError(f"{line.id} has no relay_to.", fix="Give the address with --to.")
    if start >= end:
        raise UserError("The period ends before it begins.", fix="Check --since and --until.")
    if not (rows := calls_to_replay(context, line, start, end)):
        raise UserError(
            f"No call of {line.id} in that period can be replayed.",
            fix="`watchdog calls` lists them. Probes, and calls that the platform never saw, are left out.",
        )
    now = context.clock.now()
    shown = [f"{local_time(row.at, line.timezone, now=now)}  {row.vendor_id}" for row in rows]
    if len(shown) > PREVIEWED:
        shown[PREVIEWED - 1 : -1] = [f"and {len(shown) - PREVIEWED} more, up to"]
    action = f"Send {count(len(rows), 'call')} of {line.id} to {shown_address(url)}"
    remark = "A workflow that ignores the Idempotency-Key header will act again on those that it already has."
    agreed(action, shown, [remark], yes=yes, aside=aside)
    return send_calls(context, rows, url)


def _moment(text: str, line: "Line", *, day_ends: bool = False) -> datetime:
    with suppress(ValueError, OverflowError):
        return line.calendar.start_of(date.fromisoformat(text) + timedelta(days=day_ends))
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or line.timezone).astimezone(UTC)
    with suppress(UserError):
        return SystemClock().now() - parse_duration(text)
    raise UserError(f"{text!r} cannot be read as a time.", fix=_WHEN.replace("Such as", "Write it like"))
