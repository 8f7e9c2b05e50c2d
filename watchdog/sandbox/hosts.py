"""The addresses at which agents take calls. None of them is ever contacted."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit


class Door(NamedTuple):
    webhook: str
    sip_host: str


CUSTOMERS_WEBHOOK = "https://agent.example.com/voice"
DOORS = {
    None: Door(CUSTOMERS_WEBHOOK, "sip.example.com"),
    "retell": Door(CUSTOMERS_WEBHOOK, "sip.retellai.com"),
    "vapi": Door("https://api.vapi.ai/twilio/inbound_call", "sip.vapi.ai"),
    "elevenlabs": Door("https://api.us.elevenlabs.io/twilio/inbound_call", "sip.rtc.elevenlabs.io"),
}
_AGENT_HOST = re.compile(r"(agent|sip)\.example\.com|(.+\.)?(retellai\.com|vapi\.ai|elevenlabs\.io)")


class SipAddress(NamedTuple):
    user: str
    host: str


def sip_address(uri: str) -> SipAddress:
    """Both parts are empty if this is no SIP URI."""
    match = re.match(r"sips?:/*(?:([^@]*)@)?([^;:?]+)", uri)
    return SipAddress(match[1] or "", match[2].lower()) if match else SipAddress("", "")


def leads_to_an_agent(address: str) -> bool:
    """For a webhook URL, a stream URL or a SIP URI."""
    try:
        return bool(_AGENT_HOST.fullmatch(sip_address(address).host or urlsplit(address).hostname or ""))
    except ValueError:
        return False
