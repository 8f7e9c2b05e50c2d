"""Which feature does each kind of job, and which jobs every start asks for."""

from collections.abc import Collection
from datetime import timedelta

from sqlmodel import Session

from watchdog.audit.watch import audit_line
from watchdog.capture.at_twilio import fetch_voicemail
from watchdog.capture.notices import send_notice, tell_owner
from watchdog.capture.privacy import expire
from watchdog.capture.relay import rebuild_events, watch_relay
from watchdog.capture.triage import triage
from watchdog.config.settings import Line
from watchdog.daemon.first_looks import ask_for_looks
from watchdog.daemon.heartbeat import send_heartbeat
from watchdog.daemon.tidy import tidy_up
from watchdog.health.errors import review_errors
from watchdog.health.review import review_calls
from watchdog.incidents.digest import next_digest_at, send_digest
from watchdog.incidents.paging import escalate
from watchdog.incidents.retire import retire_checks
from watchdog.incidents.status_pages import ask_status_page
from watchdog.intake import polling
from watchdog.intake.details import fetch_call, rematch
from watchdog.intake.tracing import trace_call
from watchdog.intake.webhooks import read_events
from watchdog.jobs.context import Context, Handler
from watchdog.jobs.kinds import Kind
from watchdog.jobs.queue import enqueue, enqueue_each
from watchdog.outbox.owed import ask_to_send
from watchdog.outbox.pages import send_pages
from watchdog.outbox.parcels import send_parcel
from watchdog.outbox.ring import follow_ring
from watchdog.probe.plan import plan_probe
from watchdog.probe.recordings import delete_recording, hear_probe
from watchdog.probe.requests import ask_for_requests, try_requests
from watchdog.probe.steps import step_probe
from watchdog.routing.reminder import remind_of_bypass
from watchdog.routing.sweep import sweep_routes
from watchdog.routing.watch import prove_route
from watchdog.store import bypasses, incidents, jobs, pages, watches
from watchdog.volume.watch import judge_silence

TIDY_AFTER = timedelta(minutes=2)  # by when the jobs that began on an older config have ended
HANDLERS: dict[Kind, Handler] = {
    Kind.READ_EVENTS: read_events,
    Kind.POLL: polling.poll,
    Kind.FETCH_CALL: fetch_call,
    Kind.BACKFILL: polling.backfill,
    Kind.FETCH_OLD_CALL: fetch_call,
    Kind.REMATCH: rematch,
    Kind.REVIEW_CALLS: review_calls,
    Kind.JUDGE_SILENCE: judge_silence,
    Kind.PLAN_PROBE: plan_probe,
    Kind.STEP_PROBE: step_probe,
    Kind.HEAR_PROBE: hear_probe,
    Kind.DELETE_RECORDING: delete_recording,
    Kind.TRY_REQUESTS: try_requests,
    Kind.REVIEW_ERRORS: review_errors,
    Kind.AUDIT: audit_line,
    Kind.PROVE_ROUTE: prove_route,
    Kind.SWEEP_ROUTES: sweep_routes,
    Kind.REMIND_OF_BYPASS: remind_of_bypass,
    Kind.TRIAGE: triage,
    Kind.TRACE_CALL: trace_call,
    Kind.FETCH_VOICEMAIL: fetch_voicemail,
    Kind.TELL_OWNER: tell_owner,
    Kind.SEND_NOTICE: send_notice,
    Kind.REBUILD_EVENTS: rebuild_events,
    Kind.RELAY: send_parcel,
    Kind.WATCH_RELAY: watch_relay,
    Kind.EXPIRE: expire,
    Kind.ESCALATE: escalate,
    Kind.SEND_PAGE: send_pages,
    Kind.FOLLOW_RING: follow_ring,
    Kind.DIGEST: send_digest,
    Kind.TIDY_UP: tidy_up,
    Kind.ASK_STATUS_PAGE: ask_status_page,
    Kind.HEARTBEAT: send_heartbeat,
}


def ask_for_first_jobs(tx: Session, context: Context, lines: Collection[Line]) -> None:
    """Each of these works out from stored facts what is due, so asking again repeats nothing."""
    settings, now = context.settings, context.clock.now()
    jobs.retry_failed(tx, now)  # whatever made them fail may be what was just put right
    retire_checks(tx, context)
    bypasses.follow_renames(tx, settings.lines)
    watches.follow(tx, settings.lines, now)
    for account in settings.polled_accounts:
        polling.begin(tx, account, now)
    enqueue(tx, Kind.REMATCH, 0, now)
    ask_for_looks(tx, context, lines)
    ask_for_requests(tx, context)
    enqueue_each(tx, Kind.REMIND_OF_BYPASS, bypasses.all_open(tx), now)
    enqueue_each(tx, Kind.ESCALATE, [each.id for each in incidents.unsettled(tx)], now)
    for page in {page.batch: page for page in reversed(pages.waiting(tx))}.values():
        ask_to_send(tx, page)
    enqueue(tx, Kind.DIGEST, "", next_digest_at(settings, now), peer="/digest")
    enqueue(tx, Kind.TIDY_UP, f"{now:%H%M%S}", now + TIDY_AFTER, peer="/tidy-up")
    enqueue(tx, Kind.EXPIRE, "", now, peer="/expire")
    if settings.heartbeat:
        enqueue(tx, Kind.HEARTBEAT, "", now, peer="/heartbeat")
