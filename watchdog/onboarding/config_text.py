"""A draft as the commented YAML that its user will go on editing. Secrets are named, and never written."""

import json
import re
from collections.abc import Iterable, Iterator

import yaml

from watchdog.config.probing import Probing
from watchdog.config.settings import Forwarding
from watchdog.core.words import printable
from watchdog.onboarding.discovery import TWILIO
from watchdog.onboarding.draft import Draft, DraftLine
from watchdog.onboarding.keys import PAGE_VARIABLE, secrets_of, variable

COMMENT_COLUMN = 46
ON_CALL = "engineer"
_FORWARDED = {
    Forwarding.NONE: "customers dial the agent's own number",
    Forwarding.ALL_CALLS: "overflow or after-hours, if staff ring first",
    Forwarding.OVERFLOW: "staff ring first",
    Forwarding.AFTER_HOURS: "staff answer during `hours`",
}


def config_text(draft: Draft) -> str:
    lines = (
        "\n".join(_line(key, line, explained=not place))
        for place, (key, line) in enumerate(draft.by_key().items())
    )
    sections = [_opening(draft), _accounts(draft), _people(draft), _defaults(draft)]
    return "\n\n".join([*map("\n".join, sections), "lines:\n" + "\n\n".join(lines)]) + "\n"


def _opening(draft: Draft) -> Iterator[str]:
    yield "# Written by `watchdog init`. Edit it freely: docs/configuration.md describes every key."
    yield "# It holds no secrets. They come from the environment, or from a .env file in this folder."
    yield ""
    yield f"database: {_text(f'sqlite:///{draft.database.name}')}"
    yield _row("# public_url: https://watch.example.com", "for webhooks, the fallback, and links in pages")
    yield _row("# heartbeat: ${HEARTBEAT_URL}", "an outside monitor that notices if the watchdog stops")
    yield _row("# agency:", "who runs the lines, as runbooks and reports show it")
    yield "#   name: Example Agency"
    yield "#   logo: logo.png"
    yield '#   phone: "+12025550160"'


def _accounts(draft: Draft) -> Iterator[str]:
    yield "accounts:"
    for name, account in draft.found.accounts.items():
        yield from _account(name, has_base_url=bool(account.base_url))
        if name == TWILIO:
            key = f"probe_from: {_text(draft.probe_from)}" if draft.probe_from else "# probe_from:"
            yield _row(f"    {key}", "probes come from this number; use it for nothing else")
    for name in draft.found.unread:
        yield f"  # {name} could not be read, so it was left out."


def _account(name: str, *, has_base_url: bool) -> Iterator[str]:
    yield f"  {name}:"
    yield f"    provider: {name}"
    for key in (*secrets_of(name), *["base_url"] * has_base_url):
        yield f"    {key}: ${{{variable(name, key)}}}"


def _people(draft: Draft) -> Iterator[str]:
    yield "people:"
    yield f"  {ON_CALL}:"
    yield f"    name: {_text(draft.on_call_name)}"
    unset = "" if draft.has_page_address else "# "
    yield _row(f"    {unset}notify: ${{{PAGE_VARIABLE}}}", "slack://..., mailto://..., pagerduty://...")
    if draft.on_call_phone:
        yield f"    phone: {_text(draft.on_call_phone)}"
    can_ring = draft.on_call_phone and draft.probe_from
    if not (draft.has_page_address or can_ring):
        return
    yield "\non_call:\n  default:"
    yield f"    - {'notify' if draft.has_page_address else 'call'}: [{ON_CALL}]"
    if draft.has_page_address and can_ring:
        yield _row("    - after: 10m", "unless somebody has acknowledged")
        yield f"      call: [{ON_CALL}]"


def _defaults(draft: Draft) -> Iterator[str]:
    yield _row("defaults:", "for every line that does not say otherwise")
    yield _row(f"  backlog_owner: {ON_CALL}", "told of callers to ring back; usually the front desk")
    yield "  probe:"
    yield _row(
        f"    per_day: {draft.probes_per_day:g}", "test calls, on average; `watchdog status` shows the cost"
    )
    yield f"    question: {_text(Probing().question)}"
    yield _row("    # expect: [eight, monday]", "the reply must hold one of these words")


def _line(key: str, line: DraftLine, *, explained: bool) -> Iterator[str]:
    """Only the first line is explained, and shows the keys that it lacks."""
    for row, comment in _keys_of(line, key):
        if explained or not row.lstrip().startswith("#"):
            yield _row(row, comment if explained else "")


def _keys_of(line: DraftLine, key: str) -> Iterator[tuple[str, str]]:
    yield f"  {_text(key)}:", ""
    yield f"    name: {_text(line.name)}", "as pages show it"
    yield f"    timezone: {_text(line.timezone)}", ""
    yield f"    country: {_text(line.country)}", "for public holidays"
    hours = f"hours: {_text(line.hours)}" if line.hours else "# hours: Mo-Fr 08:00-17:00; PH off"
    yield f"    {hours}", "when staff are in"
    yield f"    public_number: {_text(line.public_number)}", "what customers dial"
    if line.forwarding:
        yield f"    forwarding: {line.forwarding}", _FORWARDED[line.forwarding]
    else:
        yield f"    # agent_number: {_text(line.number)}", "if they dial another, which is forwarded to this"
    if line.is_forwarded:
        yield f"    agent_number: {_text(line.number)}", "where it is forwarded"
    if line.is_forwarded or line.forwarding_off or line.forwarding_on or not line.found.at_twilio:
        for name, steps in (("off", line.forwarding_off), ("on", line.forwarding_on)):
            yield (
                f"    {'' if steps else '# '}forwarding_{name}:",
                f"the phone company's steps to turn it {name}",
            )
            yield from ((f"      - {_text(step)}", "") for step in steps)
    if line.found.at_twilio:
        yield f"    telephony: {TWILIO}", "the account that holds the agent's number"
    if agent := line.agent:
        yield "    agent:", ""
        yield f"      account: {agent.account}", ""
        if agent.id:
            yield f"      id: {_text(agent.id)}", agent.name
    if line.forwarding is Forwarding.OVERFLOW:
        yield "    # probe: {when_closed: true}", "test the forwarding once a day, outside `hours`"
    unset = "" if line.staff else "# "
    yield f"    {unset}staff_numbers: {_list(line.staff)}", "these reach people without passing the agent"
    yield f"    {unset}fallback:", ""
    yield f"    {unset}  ring: {_list(line.staff)}", "rung when the agent is down; then voicemail"


def _row(row: str, comment: str) -> str:
    return f"{row:<{COMMENT_COLUMN - 2}}  # {_inert(comment)}" if comment else row


def _list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(json.dumps, texts))}]"


def _text(text: str) -> str:
    """Quoted unless any YAML reader would take it for this very text."""
    text = _inert(text)
    is_plain = re.fullmatch(r"[^\W\d_]([\w /.;?()'+-]|:(?=\S))*", text) and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _inert(text: str) -> str:
    """Even in quotes, the loader would put a secret in the place of ${NAME}."""
    return printable(text, limit=1000).replace("${", "$ {")
