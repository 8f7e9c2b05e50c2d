"""Post one event to the user's automation, as the platform itself would have."""

from dataclasses import dataclass

import httpx

from watchdog.core.errors import OutsideError
from watchdog.jobs.context import Context

TIMEOUT = httpx.Timeout(20, connect=5)  # the longest that any of the platforms waits by default
LIVE_TIMEOUT = httpx.Timeout(300, connect=5)  # the longest that a Vapi tool may be given


@dataclass(frozen=True)
class Letter:
    account: str
    body: bytes
    key: str
    signing: str | None
    rebuilt: bool = False
    replayed: bool = False


def post(context: Context, url: str, letter: Letter) -> None:
    reply, _ = exchange(context, url, letter, TIMEOUT)
    if not reply.is_success:
        raise context.vendors.automation.refusal(reply)  # without its words, which may quote the caller


def exchange(
    context: Context, url: str, letter: Letter, timeout: httpx.Timeout
) -> tuple[httpx.Response, bytes]:
    if (platform := context.vendors.platforms.get(letter.account)) is None:
        raise OutsideError(f"Account {letter.account} is no longer in the config.", temporary=False)
    marks = {"X-Watchdog-Rebuilt": letter.rebuilt, "X-Watchdog-Replay": letter.replayed}
    headers = {
        "Content-Type": "application/json",
        "Idempotency-Key": letter.key,
        **{name: "true" for name, holds in marks.items() if holds},
        **platform.sign(letter.body, context.clock.now(), letter.signing),
    }
    return context.vendors.automation.exchange(
        "POST", url, content=letter.body, headers=headers, timeout=timeout
    )
