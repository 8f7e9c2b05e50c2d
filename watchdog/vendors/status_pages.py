"""What a vendor admits to on its status page."""

from contextlib import closing
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from xml.etree import ElementTree

from watchdog.config.settings import Provider
from watchdog.core.words import printable
from watchdog.vendors import loose
from watchdog.vendors.http import Http

PAGES = {
    Provider.TWILIO: ("Twilio", "https://status.twilio.com/api/v2/summary.json"),
    Provider.RETELL: ("Retell", "https://status.retellai.com/api/v2/summary.json"),
    Provider.VAPI: ("Vapi", "https://status.vapi.ai/feed.rss"),
    Provider.ELEVENLABS: ("ElevenLabs", "https://status.elevenlabs.io/api/v2/summary.json"),
}
STILL_NEWS = timedelta(hours=3)  # a feed does not say what is over


def trouble_at(provider: Provider, now: datetime) -> str:
    """A sentence, or nothing."""
    vendor, url = PAGES[provider]
    with closing(Http(f"{vendor}'s status page", url)) as http:
        try:
            title = (
                _from_feed(http.send("GET", "")[1], now)
                if url.endswith(".rss")
                else _from_summary(http.json("GET", ""))
            )
        except (ElementTree.ParseError, ValueError, TypeError):
            raise http.garbled() from None
    return f'{vendor}\'s status page reports "{printable(title, 100)}".' if title else ""


def _from_summary(summary: object) -> str | None:
    """Twilio nearly always lists some far carrier's trouble with texts, which says nothing about calls."""
    names = (loose.text(each, "name") for each in loose.mappings(summary, "incidents"))
    return next((name for name in names if name and "SMS" not in name and "MMS" not in name), None)


def _from_feed(feed: bytes, now: datetime) -> str | None:
    items = ElementTree.fromstring(feed).iter("item")
    recent = (
        each for each in items if now - parsedate_to_datetime(each.findtext("pubDate", "")) < STILL_NEWS
    )
    return next((each.findtext("title") for each in recent), None)
