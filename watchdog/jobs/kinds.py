"""Every kind of job: where it runs, and how it is retried. Features ask for work by these names."""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from watchdog.store.jobs import URGENT_POOL


class Kind(StrEnum):
    READ_EVENTS = "read-events"
    POLL = "poll"
    FETCH_CALL = "fetch-call"
    BACKFILL = "backfill"
    FETCH_OLD_CALL = "fetch-old-call"
    REMATCH = "rematch"
    REVIEW_CALLS = "review-calls"
    JUDGE_SILENCE = "judge-silence"
    PLAN_PROBE = "plan-probe"
    STEP_PROBE = "step-probe"
    HEAR_PROBE = "hear-probe"
    DELETE_RECORDING = "delete-recording"
    TRY_REQUESTS = "try-requests"
    REVIEW_ERRORS = "review-errors"
    AUDIT = "audit"
    PROVE_ROUTE = "prove-route"
    SWEEP_ROUTES = "sweep-routes"
    REMIND_OF_BYPASS = "remind-of-bypass"
    TRIAGE = "triage"
    TRACE_CALL = "trace-call"
    FETCH_VOICEMAIL = "fetch-voicemail"
    TELL_OWNER = "tell-owner"
    SEND_NOTICE = "send-notice"
    REBUILD_EVENTS = "rebuild-events"
    RELAY = "relay"
    WATCH_RELAY = "watch-relay"
    EXPIRE = "expire"
    ESCALATE = "escalate"
    SEND_PAGE = "send-page"
    FOLLOW_RING = "follow-ring"
    DIGEST = "digest"
    TIDY_UP = "tidy-up"
    ASK_STATUS_PAGE = "ask-status-page"
    HEARTBEAT = "heartbeat"


@dataclass(frozen=True)
class Pool:
    name: str
    threads: int
    per_peer: int  # so that a party that hangs cannot hold every thread
    batch: int = 1  # jobs claimed for each thread at a time, where claiming costs as much as the job


DELIVERY = Pool("delivery", threads=32, per_peer=1)
RELAY = Pool("relay", threads=16, per_peer=4)  # apart, so that a hanging CRM holds up no page
VENDORS = Pool("vendors", threads=16, per_peer=3)
FETCHES = Pool("fetches", threads=8, per_peer=3)  # apart, so that a day's calls hold up no poll or probe
BACKGROUND = Pool("background", threads=4, per_peer=1)
AUDIO = Pool("audio", threads=1, per_peer=1)
REQUESTS = Pool("requests", threads=8, per_peer=1)  # apart, so that a hanging calendar holds up no poll
LOCAL = Pool("local", threads=2, per_peer=32, batch=8)
URGENT = Pool(URGENT_POOL, threads=4, per_peer=32, batch=4)  # the way from an event to its page
POOLS = {
    pool.name: pool
    for pool in (URGENT, DELIVERY, RELAY, VENDORS, FETCHES, BACKGROUND, AUDIO, REQUESTS, LOCAL)
}


@dataclass(frozen=True)
class Policy:
    pool: Pool
    longest_wait: timedelta = timedelta(minutes=2)
    park_after: timedelta | None = None  # None for work that must go on however long it fails

    def wait_after(self, attempts: int) -> timedelta:
        return min(timedelta(seconds=2 ** min(attempts, 20)), self.longest_wait)


_DAY = timedelta(days=1)
_UNHURRIED = timedelta(minutes=15)
POLICIES = {
    Kind.READ_EVENTS: Policy(URGENT),
    Kind.POLL: Policy(VENDORS),
    Kind.FETCH_CALL: Policy(FETCHES, _UNHURRIED, park_after=_DAY),
    Kind.BACKFILL: Policy(VENDORS, _UNHURRIED),
    Kind.FETCH_OLD_CALL: Policy(BACKGROUND, _UNHURRIED, park_after=_DAY),
    Kind.REMATCH: Policy(BACKGROUND),
    Kind.REVIEW_CALLS: Policy(LOCAL),
    Kind.JUDGE_SILENCE: Policy(LOCAL),
    Kind.PLAN_PROBE: Policy(LOCAL),
    Kind.STEP_PROBE: Policy(VENDORS, timedelta(seconds=15)),
    Kind.HEAR_PROBE: Policy(AUDIO, timedelta(seconds=15)),
    Kind.DELETE_RECORDING: Policy(BACKGROUND, _UNHURRIED),
    Kind.TRY_REQUESTS: Policy(REQUESTS),
    Kind.REVIEW_ERRORS: Policy(LOCAL),
    Kind.AUDIT: Policy(BACKGROUND, _UNHURRIED),
    Kind.PROVE_ROUTE: Policy(BACKGROUND, _UNHURRIED),
    Kind.SWEEP_ROUTES: Policy(VENDORS, _UNHURRIED),
    Kind.REMIND_OF_BYPASS: Policy(LOCAL),
    Kind.TRIAGE: Policy(LOCAL),
    Kind.TRACE_CALL: Policy(FETCHES, _UNHURRIED),
    Kind.FETCH_VOICEMAIL: Policy(BACKGROUND, _UNHURRIED, park_after=_DAY),
    Kind.TELL_OWNER: Policy(LOCAL),
    Kind.SEND_NOTICE: Policy(DELIVERY, timedelta(minutes=1), park_after=_DAY),
    Kind.REBUILD_EVENTS: Policy(LOCAL),
    Kind.RELAY: Policy(RELAY, timedelta(minutes=5)),  # it parks the event itself, so no restart repeats one
    Kind.WATCH_RELAY: Policy(LOCAL),
    Kind.EXPIRE: Policy(BACKGROUND, _UNHURRIED),
    Kind.ESCALATE: Policy(URGENT),
    Kind.SEND_PAGE: Policy(DELIVERY, timedelta(minutes=1), park_after=_DAY),
    Kind.FOLLOW_RING: Policy(VENDORS, timedelta(seconds=15)),
    Kind.DIGEST: Policy(BACKGROUND),
    Kind.TIDY_UP: Policy(BACKGROUND),
    Kind.ASK_STATUS_PAGE: Policy(REQUESTS),
    Kind.HEARTBEAT: Policy(VENDORS, timedelta(minutes=1)),
}
