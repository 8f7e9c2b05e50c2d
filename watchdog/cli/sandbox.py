"""`watchdog sandbox`: the pretend phone network, on the real clock."""

import signal
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, NoReturn
from urllib.parse import urlsplit

import typer

from watchdog.core.clock import SystemClock
from watchdog.core.errors import UserError, did_you_mean

if TYPE_CHECKING:
    from watchdog.sandbox import Line, Sandbox

TICK_SECONDS = 0.05

CONFIG = """\
# This phone network is pretend: no real call is placed and no vendor is contacted.
# Save this config as sandbox.yaml, then start `watchdog run --config sandbox.yaml`.
#   List the faults:  curl {net.url}/sandbox/faults
#   Set one:          curl -X PUT {net.url}/sandbox/faults/mute-agent
#   Clear it:         curl -X DELETE {net.url}/sandbox/faults/mute-agent
# A pretend CRM takes signed call events at {net.crm_url}
# A pretend calendar answers at {net.calendar_url}, to the bearer token {net.calendar_token}
# To rehearse `watchdog init` instead:
#   export TWILIO_ACCOUNT_SID={net.account_sid}
#   export TWILIO_AUTH_TOKEN={net.auth_token}
#   export TWILIO_BASE_URL={net.url}
#   export {platform}_API_KEY={net.api_key}
#   export {platform}_BASE_URL={net.url}
#   export ENGINEER_APPRISE_URL={inbox}

database: sqlite:///sandbox.db
{hooks}
accounts:
  twilio:
    provider: twilio
    account_sid: {net.account_sid}
    auth_token: {net.auth_token}
    probe_from: "{net.probe_from}"
    base_url: {net.url}
  {line.platform}:
    provider: {line.platform}
    api_key: {net.api_key}
{secret}    base_url: {net.url}

people:
  engineer:
    name: On-call engineer
    notify: ["{inbox}"]

on_call:
  default:
    - notify: [engineer]

lines:
  clinic:
    name: Pretend clinic
    timezone: America/New_York
    country: US
    public_number: "{line.public_number}"
    forwarding: all-calls
    agent_number: "{line.agent_number}"
    telephony: twilio
    agent:
      account: {line.platform}
      id: {line.agent_id}
    probe:
      question: What are your opening hours?
      expect: [eight, monday]
"""


def sandbox(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")
    ] = 9000,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Start with this fault set. May be repeated.")
    ] = None,
    platform: Annotated[str, typer.Option(help="retell, vapi or elevenlabs.")] = "retell",
    webhook_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Send call events here: http://127.0.0.1:8080/hooks/PLATFORM."),
    ] = None,
) -> None:
    """Serve a pretend phone network, with faults set by name, and print a config that watches it."""
    from watchdog.sandbox import FAULTS, PLATFORMS, Sandbox, loopback_address

    for name in fault or []:
        if name not in FAULTS:
            raise UserError(f"There is no fault named {name!r}.", fix=did_you_mean(name, FAULTS))
    if platform not in PLATFORMS:
        raise UserError(f"There is no platform named {platform!r}.", fix=did_you_mean(platform, PLATFORMS))
    if webhook_url and not loopback_address(webhook_url):
        raise UserError(
            "The sandbox cannot send events to that --webhook-url.",
            cause="It contacts only plain HTTP addresses on this machine.",
            fix=f"Use a URL such as http://127.0.0.1:8080/hooks/{platform}.",
        )
    try:
        net = Sandbox(SystemClock(), port)
    except OSError as error:
        raise UserError(
            f"Could not listen on port {port}.", cause=error.strerror or "", fix="Choose another with --port."
        ) from error

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), net:
        line = net.add_line(platform=platform, webhook_url=webhook_url)
        net.add_number(net.probe_from)
        for name in fault or []:
            net.set_fault(name)
        print(_config(net, line), flush=True)
        _note(f"Serving a pretend phone network at {net.url}. Pages appear below; Ctrl-C stops it.")
        _serve(net)


def _config(net: "Sandbox", line: "Line") -> str:
    hooks = secret = ""
    if line.webhook_url:
        url = urlsplit(line.webhook_url)
        host = url.netloc.rpartition("@")[2]
        hooks = f'listen: "{host}{"" if url.port else ":80"}"\npublic_url: http://{host}\n'
    if line.platform != "retell":  # Retell signs with the API key
        secret = f"    webhook_secret: {net.webhook_secret}\n"
    inbox, platform = net.inbox_url("engineer"), str(line.platform).upper()
    return CONFIG.format(net=net, line=line, platform=platform, hooks=hooks, secret=secret, inbox=inbox)


def _serve(net: "Sandbox") -> NoReturn:
    while True:
        net.run_due()
        while net.pages:
            page = net.pages.pop(0)
            _note(f"\n{page.at:%H:%M:%S} UTC, page to {page.to}: {page.title}\n{page.message}")
        while net.crm:
            received = net.crm.pop(0)
            _note(f"\n{received.at:%H:%M:%S} UTC, the CRM took an event for call {received.call_id}")
        net.forget_requests()
        time.sleep(TICK_SECONDS)


def _note(text: str) -> None:
    """Standard output holds only the config, so that it can be redirected to a file."""
    print(text, file=sys.stderr, flush=True)
