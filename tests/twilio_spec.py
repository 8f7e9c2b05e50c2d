"""Holds requests to Twilio's published OpenAPI descriptions."""

import json
import re
from functools import cache

import requests
from openapi_core import Config, OpenAPI
from openapi_core.contrib.requests import RequestsOpenAPIRequest

from tests.support import SHARED

FOLDER = SHARED / "vendors/twilio-openapi"
SPECS = {  # TwiML Bins have no description
    "/2010-04-01/": ("api.twilio.com", "twilio_api_v2010.json"),
    "/v1/Trunks": ("trunking.twilio.com", "twilio_trunking_v1.json"),
    "/v1/Alerts": ("monitor.twilio.com", "twilio_monitor_v1.json"),
    "/v2/Flows": ("studio.twilio.com", "twilio_studio_v2.json"),
}
CLEARABLE_SIDS = {"TrunkSid", "VoiceApplicationSid"}
MEDIA = re.compile(r"/2010-04-01/Accounts/AC[0-9a-f]{32}/Recordings/RE[0-9a-f]{32}\.wav")
_passed = set()


@cache
def _spec(file):
    spec = json.loads((FOLDER / file).read_text())
    return spec, OpenAPI.from_dict(spec, config=Config(spec_validator_cls=None))


def check_all(received):
    """Check those of the sandbox's requests that went to Twilio, if the descriptions are at hand."""
    for request in received if FOLDER.exists() else []:
        if request.path.startswith(tuple(SPECS)):
            check(request)


def check(request):
    seen = (request.method, request.path, str(request.query), request.body)
    if seen in _passed:
        return
    if request.method == "GET" and MEDIA.fullmatch(request.path):  # documented, but not in the description
        assert set(request.params) <= {"RequestedChannels"}
        return
    [(host, file)] = [SPECS[prefix] for prefix in SPECS if request.path.startswith(prefix)]
    spec, validator = _spec(file)
    headers = {
        name: request.headers[name] for name in ("Authorization", "Content-Type") if request.headers[name]
    }
    # An empty SID clears the setting, but the validator holds it to the pattern of a SID.
    form = {name: sent for name, sent in request.form.items() if name not in CLEARABLE_SIDS or sent != [""]}
    prepared = requests.Request(
        request.method, f"https://{host}{request.path}", headers, params=request.query, data=form
    ).prepare()
    validator.validate_request(RequestsOpenAPIRequest(prepared))  # nothing is sent

    # The validator lets misspelt parameters and oversize TwiML through.
    path = next(
        path for path in spec["paths"] if re.fullmatch(re.sub(r"\{\w+\}", r"\\w+", path), request.path)
    )
    operation = spec["paths"][path][request.method.lower()]
    known = {parameter["name"] for parameter in operation.get("parameters", [])}
    for content in operation.get("requestBody", {}).get("content", {}).values():
        known |= set(content["schema"]["properties"])
    assert set(request.params) <= known, f"Twilio has no parameter {set(request.params) - known}"
    assert len(request.params.get("Twiml", "")) <= 4000
    _passed.add(seen)
