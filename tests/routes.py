"""What the tests of routing share."""

STAFF, MOBILE = "+12025550102", "+12025550103"
VAPI = "https://api.vapi.ai/twilio/inbound_call"
RETELL = "sip:sip.retellai.com"
RECORD = '<Record action="https://example.com/done"/>'


def twiml(*verbs):
    return f"<Response>{''.join(verbs)}</Response>"


def dial(number, **attributes):
    return f"<Dial{''.join(f' {key}={value!r}' for key, value in attributes.items())}>{number}</Dial>"


def faults(report):
    """Its findings, without the notes."""
    return [each["rule"] for each in report["findings"] if each["level"] != "note"]


def message(report, rule):
    return " ".join(f"{each['message']} {each['fix']}" for each in report["findings"] if each["rule"] == rule)


def writes(world):
    """What has been changed at Twilio."""
    return [
        each
        for each in world.net.requests
        if each.method != "GET" and not any(part in each.path for part in ("Calls", "-calls", "/Recordings/"))
    ]


def with_hosted_fallback(world):
    """A Vapi line whose number falls back on the watchdog."""
    world.on("vapi").taking_turns()
    world.line["fallback"] = {"ring": [STAFF]}
    world.net.number(world.phone).voice_fallback_url = f"{world.url}/fallback"
    return world
