"""The settings that route a call: numbers, TwiML Apps and Elastic SIP trunks."""

import re
from collections.abc import Callable
from dataclasses import asdict

from watchdog.sandbox.account import App, Number, Trunk
from watchdog.sandbox.api import Refusal
from watchdog.sandbox.server import Json, Request, Response
from watchdog.sandbox.twilio.base import ANY_ACCOUNT, Paging, TwilioApi, find, iso_8601, rfc_2822

TRUNKING = "https://trunking.twilio.com"
VOICE_SETTINGS = {
    "VoiceUrl": "voice_url",
    "VoiceMethod": "voice_method",
    "VoiceFallbackUrl": "voice_fallback_url",
    "VoiceFallbackMethod": "voice_fallback_method",
    "StatusCallback": "status_callback",
    "StatusCallbackMethod": "status_callback_method",
}
TRUNK_SETTINGS = {
    "DisasterRecoveryUrl": "disaster_recovery_url",
    "DisasterRecoveryMethod": "disaster_recovery_method",
}


class Routing(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        numbers, app = f"{ANY_ACCOUNT}/IncomingPhoneNumbers", rf"{ANY_ACCOUNT}/Applications/(\w+)\.json"
        trunk = r"/v1/Trunks/(\w+)"
        return {
            rf"GET {numbers}\.json": self._list_numbers,
            rf"GET {numbers}/(\w+)\.json": lambda request, sid: self._show_number(self._number(sid)),
            rf"POST {numbers}/(\w+)\.json": self._write(self._update_number),
            rf"GET {ANY_ACCOUNT}/OutgoingCallerIds\.json": self._list_verified,
            f"GET {app}": lambda request, sid: self._show_app(find(self._account.apps, sid)),
            f"POST {app}": self._write(self._update_app),
            f"GET {trunk}": lambda request, sid: self._show_trunk(self._trunk(sid)),
            f"POST {trunk}": self._write(self._update_trunk),
            f"GET {trunk}/OriginationUrls": self._list_origination,
            f"GET {trunk}/PhoneNumbers": self._list_attached,
            f"POST {trunk}/PhoneNumbers": self._write(self._attach),
            rf"DELETE {trunk}/PhoneNumbers/(\w+)": self._write(self._detach),
        }

    def _number(self, sid: str) -> Number:
        return find({number.sid: number for number in self._account.numbers()}, sid)

    def _trunk(self, sid: str) -> Trunk:
        return find(self._account.trunks, sid)

    def _attached(self, trunk_sid: str) -> dict[str, Number]:
        trunk = self._trunk(trunk_sid)
        return {number.sid: number for number in self._account.numbers() if number.trunk_sid == trunk.sid}

    def _list_numbers(self, request: Request) -> Json:
        paging, part = Paging(request), request.params.get("PhoneNumber", "")
        wanted = re.compile(re.escape(part).replace(r"\*", r"\d"))
        found, cursor = paging.cut([n for n in self._account.numbers() if wanted.search(n.phone_number)])
        return paging.with_uris("incoming_phone_numbers", list(map(self._show_number, found)), cursor)

    def _list_verified(self, request: Request) -> Json:
        paging, number, sid = Paging(request), self._world.probe_from, "PN" + "0" * 32
        found, cursor = paging.cut([] if self._account.owned(number) else [number])
        shared = {"sid": sid, "uri": f"{self._root}/OutgoingCallerIds/{sid}.json", **self._stamps(rfc_2822)}
        shown = [{"phone_number": each, "friendly_name": each, **shared} for each in found]
        return paging.with_uris("outgoing_caller_ids", shown, cursor)

    def _list_attached(self, request: Request, sid: str) -> Json:
        paging = Paging(request)
        found, cursor = paging.cut(list(self._attached(sid).values()))
        return paging.with_meta(TRUNKING, "phone_numbers", list(map(self._show_attached, found)), cursor)

    def _list_origination(self, request: Request, sid: str) -> Json:
        paging = Paging(request)
        found, cursor = paging.cut(self._trunk(sid).origination)
        shared = {"trunk_sid": sid, "friendly_name": None, **self._stamps(iso_8601)}
        shown = [asdict(each) | shared | {"url": f"{TRUNKING}{request.path}/{each.sid}"} for each in found]
        return paging.with_meta(TRUNKING, "origination_urls", shown, cursor)

    def _update_number(self, request: Request, sid: str) -> Json:
        number, changes = self._number(sid), _changes(request, VOICE_SETTINGS)
        app_sid, trunk_sid = request.params.get("VoiceApplicationSid"), request.params.get("TrunkSid")
        if app_sid:
            find(self._account.apps, app_sid, status=400)
        if trunk_sid:
            find(self._account.trunks, trunk_sid, status=400)
        url_detaches = changes.get("voice_url") and "url-detaches-trunk" in self._world.controls.quirks
        if app_sid or trunk_sid == "" or url_detaches:
            self._leave_trunk(number)
        _apply(changes, number)
        if app_sid is not None:
            number.voice_application_sid = app_sid
        if trunk_sid:
            self._join_trunk(number, trunk_sid)
        return self._show_number(number)

    def _update_app(self, request: Request, sid: str) -> Json:
        app = find(self._account.apps, sid)
        _apply(_changes(request, VOICE_SETTINGS), app)
        return self._show_app(app)

    def _update_trunk(self, request: Request, sid: str) -> Json:
        trunk = self._trunk(sid)
        _apply(_changes(request, TRUNK_SETTINGS), trunk)
        return self._show_trunk(trunk)

    def _attach(self, request: Request, sid: str) -> Response:
        number = self._number(request.params["PhoneNumberSid"])
        self._join_trunk(number, self._trunk(sid).sid)
        return Response(self._show_attached(number), 201)

    def _detach(self, request: Request, trunk_sid: str, sid: str) -> Response:
        self._leave_trunk(find(self._attached(trunk_sid), sid))
        return Response(b"", 204)

    def _join_trunk(self, number: Number, trunk_sid: str) -> None:
        number.trunk_sid, number.voice_application_sid = trunk_sid, ""
        self._blank_urls_if("attach-blanks-urls", number)

    def _leave_trunk(self, number: Number) -> None:
        if number.trunk_sid:
            number.trunk_sid = None
            self._blank_urls_if("detach-blanks-urls", number)

    def _blank_urls_if(self, quirk: str, number: Number) -> None:
        if quirk in self._world.controls.quirks:
            number.voice_url = number.voice_fallback_url = ""

    def _show_number(self, number: Number) -> Json:
        uri = f"{self._root}/IncomingPhoneNumbers/{number.sid}.json"
        return _number_fields(number) | self._stamps(rfc_2822) | {"status": "in-use", "uri": uri}

    def _show_attached(self, number: Number) -> Json:
        url = f"{TRUNKING}/v1/Trunks/{number.trunk_sid}/PhoneNumbers/{number.sid}"
        return _number_fields(number) | self._stamps(iso_8601) | {"url": url}

    def _show_app(self, app: App) -> Json:
        about = {"friendly_name": "Voice app", "uri": f"{self._root}/Applications/{app.sid}.json"}
        return _settings(app) | self._stamps(rfc_2822) | about

    def _show_trunk(self, trunk: Trunk) -> Json:
        url = f"{TRUNKING}/v1/Trunks/{trunk.sid}"
        return {
            "sid": trunk.sid,
            "friendly_name": "Voice trunk",
            "domain_name": f"{trunk.sid[-8:]}.pstn.twilio.com",
            "disaster_recovery_url": trunk.disaster_recovery_url or None,
            "disaster_recovery_method": trunk.disaster_recovery_method,
            "url": url,
            "links": {"origination_urls": f"{url}/OriginationUrls", "phone_numbers": f"{url}/PhoneNumbers"},
            **self._stamps(iso_8601),
        }


def _changes(request: Request, settings: dict[str, str]) -> dict[str, str]:
    """All checked before any is applied. An omitted setting is left alone, and an empty URL clears it."""
    changes = {settings[name]: value for name, value in request.params.items() if name in settings}
    for name, value in changes.items():
        if name.endswith("method"):
            if value not in ("GET", "POST"):
                raise Refusal(400, f"{value!r} is not a valid method.", code=21403)
        elif value and not re.fullmatch(r"https?://\S+", value):
            raise Refusal(400, f"{value!r} is not a valid URL.", code=21402)
    return changes


def _apply(changes: dict[str, str], resource: Number | App | Trunk) -> None:
    for name, value in changes.items():
        setattr(resource, name, value)


def _settings(resource: Number | App) -> Json:
    """As in Twilio's examples, some unset fields are null and others are empty."""
    urls = {
        "voice_url": resource.voice_url or None,
        "voice_fallback_url": resource.voice_fallback_url or None,
    }
    return asdict(resource) | urls | {"api_version": "2010-04-01"}


def _number_fields(number: Number) -> Json:
    capabilities = {"voice": True, "sms": False, "mms": False, "fax": False}
    return _settings(number) | {"friendly_name": number.phone_number, "capabilities": capabilities}
