"""A pretend phone network on loopback: Twilio, three voice platforms and an inbox for pages.

It follows the vendors' own formats and shares nothing with the product but the clock, so that a
mistake in one is not mirrored in the other.
"""

from watchdog.sandbox.callback import loopback_address
from watchdog.sandbox.calls import Line
from watchdog.sandbox.faults import FAULTS
from watchdog.sandbox.inbox import Page
from watchdog.sandbox.network import PLATFORMS, Sandbox
from watchdog.sandbox.server import Request

__all__ = ["FAULTS", "PLATFORMS", "Line", "Page", "Request", "Sandbox", "loopback_address"]
