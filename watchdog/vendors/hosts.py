"""Which voice platform a host belongs to."""

_DOMAINS = {
    "retellai.com": "retell",
    "vapi.ai": "vapi",
    "elevenlabs.io": "elevenlabs",
    "bland.ai": "bland",
    "livekit.cloud": "livekit",
}


def platform_at(host: str) -> str | None:
    return _DOMAINS.get(".".join(host.partition(":")[0].rstrip(".").split(".")[-2:]))
