"""A pretend phone network on loopback: Twilio, three voice platforms and an inbox for pages.

It follows the vendors' own formats and shares nothing with the product but the clock, so that a
mistake in one is not mirrored in the other.
"""

from watchdog.sandbox.account import App, Number, Trunk
from watchdog.sandbox.api import Refusal
from watchdog.sandbox.callback import loopback_address
from watchdog.sandbox.calls import Call, Line
from watchdog.sandbox.controls import QUIRKS
from watchdog.sandbox.crm import CrmEvent
from watchdog.sandbox.faults import FAULTS, FAULTS_BY_LAYER
from watchdog.sandbox.inbox import Page
from watchdog.sandbox.network import PLATFORMS, Sandbox
from watchdog.sandbox.server import Request

__all__ = [
    "FAULTS",
    "FAULTS_BY_LAYER",
    "PLATFORMS",
    "QUIRKS",
    "App",
    "Call",
    "CrmEvent",
    "Line",
    "Number",
    "Page",
    "Refusal",
    "Request",
    "Sandbox",
    "Trunk",
    "loopback_address",
]
