"""Look at a line's latest calls."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import Session

from watchdog.config.settings import Line
from watchdog.core.call import PUSHED
from watchdog.core.layer import Layer
from watchdog.core.observation import Cause, Check, Observation, failed, passed
from watchdog.core.words import clock_time
from watchdog.health.fallback import check_fallback
from watchdog.health.past import Past
from watchdog.health.traffic import judge_traffic
from watchdog.health.webhooks import check_webhooks
from watchdog.incidents.observe import observe
from watchdog.jobs.context import Context, per_line
from watchdog.store import calls

STILL_CURRENT = timedelta(hours=1)  # for a refusal in back-filled history, or on a number that is not watched


@per_line
def review_calls(context: Context, line: Line) -> datetime | None:
    with context.db.write() as tx:
        if fallen := check_fallback(tx, line):
            observe(tx, context, line, fallen)
        now, account = context.clock.now(), line.agent.account
        webhooks, look_again_at = check_webhooks(tx, context, line, account) if account else (None, None)
        for seen in filter(None, (_latest_word(tx, line, account or PUSHED, now), webhooks)):
            observe(tx, context, line, seen)
        return min(filter(None, (look_again_at, judge_traffic(context, Past(tx, line, now)))), default=None)


def _latest_word(tx: Session, line: Line, account: str, now: datetime) -> Observation | None:
    """A refusal for the account's sake needs no second call to confirm it; a conversation outdates it."""
    talked_at, refused = calls.last_proof_at(tx, line.id, account), calls.last_blocked(tx, line.id, account)
    if refused and refused.facts.end and (talked_at is None or refused.at >= talked_at):
        old = now - (refused.webhook_at or refused.at) > STILL_CURRENT
        if old and (refused.backfilled or refused.line is None):
            return None
        when, reason = clock_time(refused.at, line.timezone), refused.facts.end.reason
        evidence = f"Account {account} ended a call at {when} with {reason!r}."
        return failed(Check.CALLS, refused.at, evidence, Cause.ACCOUNT_BLOCKED, Layer.PLATFORM)
    if talked_at is None:
        return None
    evidence = f"A caller spoke with the agent at {clock_time(talked_at, line.timezone)}."
    return replace(passed(Check.CALLS, talked_at, evidence), skips_forwarding=line.is_forwarded)
