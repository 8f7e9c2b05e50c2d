"""Send one message to one Apprise address."""

import re

from apprise import Apprise, AppriseResultStatus, NotifyFormat, NotifyType

from watchdog.core.errors import OutsideError
from watchdog.core.incident import News
from watchdog.outbox.wording import Message

GIVE_UP_SECONDS = 20
_TYPES = {
    News.DOWN: NotifyType.FAILURE,
    News.DEGRADED: NotifyType.WARNING,
    News.RECOVERED: NotifyType.SUCCESS,
    News.CLOSED: NotifyType.SUCCESS,
    News.CALLERS: NotifyType.INFO,
}


def notify(address: str, message: Message, *, to: str) -> str:
    """Returns the address's scheme, which is the only part of it that is safe to show."""
    # Without this, a redirect to a login page would count as delivered.
    options = "redirect=no"
    if address.lower().startswith("pagerduty:"):  # where a recovery would open a second incident
        options += f"&action=map&dedup={message.thread}"
    sender = Apprise()  # one for each send, so that threads share nothing
    sender.add(address + ("&" if "?" in address else "?") + options)
    service = f"{address.partition(':')[0].lower()}://"
    result = sender.notify(
        title=_no_mentions(message.title),
        body=_no_mentions(message.body),
        notify_type=_TYPES[message.news],
        body_format=NotifyFormat.TEXT,
        timeout=GIVE_UP_SECONDS,
    )
    if result.status is not AppriseResultStatus.SUCCESS:
        # Only the status is taken from Apprise's log, whose lines may quote the address's token.
        status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        why = f" (HTTP {status[1]})" if status else ""
        # Even a 404 is tried again: an inactive workflow answers so, and a lost page costs more than a retry.
        raise OutsideError(f"The {service} address of {to} did not take the page{why}.", temporary=True)
    return service


def _no_mentions(text: str) -> str:
    """Chat services would ping a whole channel for an @everyone that a vendor or an agent came out with."""
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")
