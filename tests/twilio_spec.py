"""Holds a request to Twilio's published OpenAPI description."""

import json
import re
from functools import cache

import requests
from openapi_core import Config, OpenAPI
from openapi_core.contrib.requests import RequestsOpenAPIRequest

from tests.support import SHARED

SPEC = SHARED / "vendors/twilio-openapi/twilio_api_v2010.json"
_passed = set()


@cache
def _spec():
    spec = json.loads(SPEC.read_text())
    return spec, OpenAPI.from_dict(spec, config=Config(spec_validator_cls=None))


def check(request):
    seen = (request.method, request.path, str(request.query), request.body)
    if seen in _passed:
        return
    spec, validator = _spec()
    headers = {
        name: request.headers[name] for name in ("Authorization", "Content-Type") if request.headers[name]
    }
    url = f"https://api.twilio.com{request.path}"
    prepared = requests.Request(
        request.method, url, headers, params=request.query, data=request.body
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
