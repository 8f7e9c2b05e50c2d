"""Our side of the call: a fixed script, or turns taken over the public URL."""

from datetime import timedelta

from sqlmodel import Session

from watchdog.config.settings import Line, Settings
from watchdog.core.observation import Check, Outcome
from watchdog.core.probe import Stage
from watchdog.incidents.diagnose import BLIND_AFTER
from watchdog.jobs.context import Context
from watchdog.probe.audio.phrases import promises_more
from watchdog.probe.replies import is_expected
from watchdog.store import checks, links, probes
from watchdog.store.probes import Probe
from watchdog.vendors.source import Delivery
from watchdog.vendors.twilio import twiml

SCOPE = "probe"
GREETING_WAIT, LONGEST_GREETING_WAIT = timedelta(seconds=10), timedelta(seconds=40)
SHORTEST_STAY, ENOUGH_OF_A_GREETING = timedelta(seconds=6), timedelta(seconds=4)
REPLY_WAIT = timedelta(seconds=20)
SHORTEST_PATIENCE = timedelta(seconds=8)  # a slow agent is not a dead one
MOST_REPLIES = 3  # the answer may come after a "let me check" or two
TRY_TURNS_EVERY = timedelta(hours=6)
LONGEST_CALL = timedelta(seconds=90)


def opening(tx: Session, context: Context, line: Line, probe: Probe) -> str:
    """Settle how this probe asks its question, and return its first TwiML."""
    language, now = line.probe.language, context.clock.now()
    probe.scripted = probe.scripted or probe.greeting_only or not _can_take_turns(tx, context, line)
    if not probe.scripted:
        token = links.issue(tx, SCOPE, str(probe.id), expires_at=now + timedelta(minutes=10))
        return twiml.listen(_action(context.settings, token, 0), language, patience=GREETING_WAIT)
    # A script cannot hear the greeting, so it goes by when the last whole one began and ended.
    last = previous.verdict if (previous := probes.latest_thorough(tx, line.id)) else None
    began = timedelta(milliseconds=(last and last.greeting_ms) or 0)
    ended = timedelta(milliseconds=(last and last.greeting_ended_ms) or 0)
    if probe.greeting_only:
        return twiml.stay_silent(min(max(SHORTEST_STAY, began + ENOUGH_OF_A_GREETING), LONGEST_GREETING_WAIT))
    # One that we talked over may have broken off, so how long it really is cannot be known.
    wait = max(GREETING_WAIT, ended + (GREETING_WAIT if last and last.spoilt else timedelta(seconds=2)))
    after = max(REPLY_WAIT, min(line.caller_patience * 1.5, LONGEST_GREETING_WAIT))
    return twiml.scripted(probe.question, language, before=min(wait, LONGEST_GREETING_WAIT), after=after)


def doubts_turns(tx: Session, context: Context, line: Line) -> bool:
    """Whether a probe should take turns, to settle if Twilio can reach us."""
    standing = checks.standing(tx, line.id, Check.PUBLIC_URL)
    return bool(
        standing and standing.latest.outcome is Outcome.UNKNOWN and _can_take_turns(tx, context, line)
    )


def take_turn(context: Context, token: str, turn: int, delivery: Delivery) -> str | None:
    """Note what Twilio heard, and return what to do next. None unless the request is about a live probe.

    Twilio's signature alone would not do: voice platforms are often given the token that makes it.
    """
    now = context.clock.now()
    with context.db.read() as tx:
        probe_id = links.subject_of(tx, SCOPE, token, now)
        probe = tx.get(Probe, int(probe_id)) if probe_id else None
    twilio = context.vendors.twilios.get(probe.account or "") if probe else None
    if not (probe and twilio and twilio.is_authentic(delivery, now)):
        return None
    line = context.settings.lines.get(probe.line)
    sid, words = twiml.read_heard(delivery.body)
    with context.db.write() as tx:
        probe = tx.get_one(Probe, probe.id)
        if turn == len(probe.heard):  # otherwise Twilio is repeating itself
            probe.heard = (*probe.heard, words[:1000])
        if probe.stage is Stage.DIALLING and sid:  # the reply to our request was lost, or is still on its way
            probe.sid, probe.stage = sid, Stage.CALLING

    if line is None or (turn and _has_heard_enough(line, probe.heard[1:])):
        return twiml.hang_up()
    # Ask even when there was no greeting: some agents wait for the caller to speak.
    return twiml.listen(
        _action(context.settings, token, turn + 1),
        line.probe.language,
        patience=max(line.caller_patience, SHORTEST_PATIENCE),
        say_first=None if turn else probe.question,
    )


def _has_heard_enough(line: Line, replies: tuple[str, ...]) -> bool:
    """A silence is listened past once, which tells a slow agent from a dead one."""
    if len(replies) >= MOST_REPLIES:
        return True
    if not replies[-1]:
        return len(replies) > 1 and not promises_more(replies[-2])
    if promises_more(replies[-1]) or (line.probe.tool and not line.probe.expect):
        return False  # hanging up now could cut a tool short
    return is_expected(replies, line.probe)


def _can_take_turns(tx: Session, context: Context, line: Line) -> bool:
    """Once Twilio is known not to reach us, try only now and then: each try costs a second call."""
    standing = checks.standing(tx, line.id, Check.PUBLIC_URL)
    if standing and standing.latest.outcome is Outcome.UNKNOWN:
        tried_lately = standing.latest.at > max(context.started_at, context.clock.now() - TRY_TURNS_EVERY)
        if tried_lately and standing.latest.at - standing.since >= BLIND_AFTER:
            return False
    return context.serving and context.settings.public_url is not None


def _action(settings: Settings, token: str, turn: int) -> str:
    return f"{settings.public_url}/probes/{token}/{turn}"
