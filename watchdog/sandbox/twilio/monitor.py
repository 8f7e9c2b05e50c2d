"""What went wrong inside calls, and what each call requested. Both show only after a delay."""

import re
from collections.abc import Callable
from datetime import timedelta
from urllib.parse import urlencode

from watchdog.sandbox.api import Refusal
from watchdog.sandbox.calls import Alert, Fetch
from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.twilio.base import ANY_ACCOUNT, Paging, TwilioApi, iso_8601, parse_moment, rfc_2822

HOST = "https://monitor.twilio.com"
ALERT_DELAY = timedelta(seconds=5)
ALERT_LIFE = timedelta(days=30)
EVENTS_DELAY = timedelta(minutes=15)
MEANINGS = {
    "10003": "Incoming call rejected due to inactive account",
    "11100": "Invalid URL format",
    "11200": "HTTP retrieval failure",
    "12100": "Document parse failure",
    "12300": "Invalid Content-Type",
    "31921": "Stream - WebSocket - Close Error",
    "32011": "Error communicating with your SIP communications infrastructure",
}


class Monitor(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            "GET /v1/Alerts": self._list,
            r"GET /v1/Alerts/(\w+)": lambda request, sid: self._describe(self._world.alerts.get(sid)),
            rf"GET {ANY_ACCOUNT}/Calls/(\w+)/Events\.json": self._events,
        }

    def _list(self, request: Request) -> Json:
        if self._faults.anywhere("twilio-alerts-down"):
            raise Refusal(503, "Service unavailable")
        params, paging = request.params, Paging(request)
        since, until = parse_moment(params.get("StartDate")), parse_moment(params.get("EndDate"))
        if any(moment and moment < request.at - ALERT_LIFE for moment in (since, until)):
            raise Refusal(400, "Queries for alerts older than 30 days are not supported.")
        found, cursor = self._world.alerts.page(
            paging.size,
            since=since or request.at - ALERT_LIFE,
            before=min(request.at - ALERT_DELAY, (until or request.at) + timedelta(seconds=1)),
            cursor=params.get("PageToken", "").removeprefix("PA"),
            where=lambda alert: params.get("LogLevel", "error") == "error",
        )
        return paging.with_meta(HOST, "alerts", list(map(self._describe, found)), cursor)

    def _describe(self, alert: Alert) -> Json:
        text = {"Msg": MEANINGS[alert.code], "ErrorCode": alert.code, "LogLevel": "ERROR"}
        return {
            "sid": alert.id,
            "account_sid": self._world.account_sid,
            "api_version": "2010-04-01",
            "alert_text": urlencode(text),
            "error_code": alert.code,
            "log_level": "error",
            "more_info": f"https://www.twilio.com/docs/errors/{alert.code}",
            "request_method": "POST" if alert.url else None,
            "request_url": alert.url or None,
            "resource_sid": alert.call_sid,
            "service_sid": None,
            "date_generated": iso_8601(alert.at),
            **dict.fromkeys(("date_created", "date_updated"), iso_8601(alert.at + ALERT_DELAY)),
            "url": f"{HOST}/v1/Alerts/{alert.id}",
        }

    def _events(self, request: Request, sid: str) -> Json:
        leg, paging = self._world.legs.get(sid), Paging(request)
        ended_at = leg.progress.ended_at
        fetches, cursor = paging.cut(
            leg.fetches if ended_at and request.at >= ended_at + EVENTS_DELAY else []
        )
        return paging.with_uris("events", list(map(_event, fetches)), cursor)


def _event(fetch: Fetch) -> Json:
    parameters = {re.sub("(?<=.)([A-Z])", r"_\1", name).lower(): sent for name, sent in fetch.form.items()}
    return {
        "request": {"method": fetch.method, "url": fetch.url, "parameters": parameters},
        "response": {"response_code": fetch.status, "date_created": rfc_2822(fetch.at)},
    }
