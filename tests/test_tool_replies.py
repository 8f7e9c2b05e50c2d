import json
import time

import pytest

from watchdog.core.call import ToolOutcome
from watchdog.vendors.payloads import outcome_of_reply

FAILURES = [
    "Error: calendar unavailable",
    "error",
    "Failed to book appointment",
    "Internal Server Error",
    "There was an error booking the appointment.",
    "<html><head><title>502 Bad Gateway</title></head></html>",
    '{"statusCode": 500}',
    '{"code": 503, "message": "Try later"}',
    '{"errors": ["Token expired"]}',
    '{"result": "Failed to book appointment"}',
    '{"results": [{"toolCallId": "a", "error": "down"}]}',
    '{"success": false}',
    '{"success": true, "data": {"success": false, "error": "Context not found"}}',
    json.dumps({"body": json.dumps({"success": False})}),
    json.dumps(json.dumps({"body": json.dumps({"success": False})})),
    '{"success": "false"}',
    "{'success': False}",
    '{"Success":false,"message":"Sorry, someth',
    '{"ok": false}',
    "{'ok': False, 'detail': None}",
    '[{"status": "error"}]',
    json.dumps('{"status": "FAILED"}'),
    '{"error": "Calendar unreachable"}',
    '{"error": {"code": 500}}',
    '{"error": true, "message": "Try later"}',
    '{"message": "Error in workflow"}',
    '{"code": 404, "message": "The requested webhook \\"POST book\\" is not registered."}',
    '{"success": false, "error": "Calendar not found"}',
    '{"success": false, "error": "Service not available"}',
    '{"success": false, "error": "Timed out", "message": "No slots available"}',
    '{"success": false, "error": "Sheet is locked", "message": "No slots available"}',
    '{"success": false, "error": {"message": "Sheet is locked"}, "message": "Sorry, try later"}',
    '{"success": false, "notes": "The caller was told that Monday is fully booked"}',
]
ANSWERS = [
    None,
    "",
    "Booked.",
    '{"success": true, "error": null}',
    '{"error": ""}',
    '{"error": false, "slots": []}',
    '{"error": "none"}',
    '{"success": true, "error": "The text was not sent"}',
    '{"status": "ok", "error": "deprecated field"}',
    '{"order": {"status": "failed", "ok": false, "error": "card declined"}}',
    '[{"status": "failed"}, {"status": "paid"}]',
    '{"sms_success": false}',
    '{"found": false}',
    '{"success": false, "message": "No slots free"}',
    '{"success": false, "error": "We\'re fully booked that day"}',
    '{"ok": false, "reason": "That time is taken"}',
    '{"status": "error", "message": "No patient found"}',
    '{"success": false, "error": {"code": "SLOT_UNAVAILABLE", "message": "Pick another"}}',
    "{'success': False, 'error': 'no_availability'}",
    json.dumps({"body": json.dumps({"success": False, "error": "Leider ausgebucht"})}),
]


@pytest.mark.parametrize("reply", FAILURES)
def test_a_reply_that_reports_a_failure(reply: str) -> None:
    assert outcome_of_reply(reply) is ToolOutcome.REPORTED_FAILURE


@pytest.mark.parametrize("reply", ANSWERS)
def test_an_answer_keeps_the_vendors_verdict(reply: str | None) -> None:
    assert outcome_of_reply(reply) is ToolOutcome.OK
    assert outcome_of_reply(reply, ToolOutcome.UNKNOWN) is ToolOutcome.UNKNOWN


@pytest.mark.parametrize("piece", ["[", "{'a':", "\\", '"success" ', "webhook ", '"success":false,"error":"'])
def test_long_replies_are_read_quickly(piece: str) -> None:
    started = time.process_time()
    for repeats in (3000, 100_000):
        outcome_of_reply(piece * repeats)
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    "reply",
    [
        "Error: no slots available",
        "Error E4 on the dishwasher means a blocked drain.",
        '{"errors": [], "data": {"id": 500}}',
        '{"status": 404, "found": false}',
        '{"success": true, "code": 500}',
        pytest.param("{'result': 0x" + "f" * 9000 + "}", id="a number too long to print"),
    ],
)
def test_talk_of_errors_is_no_error(reply: str) -> None:
    assert outcome_of_reply(reply) is ToolOutcome.OK
