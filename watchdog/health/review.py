"""Look at a line's latest calls."""

from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, Outcome
from watchdog.core.words import clock_time
from watchdog.health.webhooks import check_webhooks
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.store import calls

STILL_CURRENT = timedelta(hours=1)  # for a refusal in back-filled history, or on a number that is not watched


@per_line
def review_calls(context: Context, line: Line) -> datetime | None:
    if not (account := line.agent.account):
        return None
    with context.db.write() as tx:
        now = context.clock.now()
        webhooks, look_again_at = check_webhooks(tx, context, line, account, now)
        for seen in filter(None, (_latest_word(tx, line, account, now), webhooks)):
            observe(tx, context.settings, line, seen, now)
    return look_again_at


def _latest_word(tx: Session, line: Line, account: str, now: datetime) -> Observation | None:
    """A refusal for the account's sake needs no second call to confirm it; a conversation outdates it."""
    talk, refused = calls.last_conversation(tx, line.id, account), calls.last_blocked(tx, line.id, account)
    if refused and refused.facts.end and (talk is None or refused.at >= talk.at):
        if (refused.backfilled or refused.line is None) and now - (
            refused.webhook_at or refused.at
        ) > STILL_CURRENT:
            return None
        when, reason = clock_time(refused.at, line.timezone), refused.facts.end.reason
        evidence = f"Account {account} ended a call at {when} with {reason!r}."
        return Observation(
            Check.CALLS, Outcome.FAIL, refused.at, evidence, Cause.ACCOUNT_BLOCKED, Layer.PLATFORM
        )
    if talk is None:
        return None
    evidence = f"A caller spoke with the agent at {clock_time(talk.at, line.timezone)}."
    return Observation(Check.CALLS, Outcome.PASS, talk.at, evidence, skips_forwarding=line.is_forwarded)
