"""Send one message to one Apprise address."""

import re
from contextlib import closing
from urllib.parse import quote

from apprise import Apprise, AppriseResultStatus, NotifyFormat, NotifyType

from watchdog.core.errors import OutsideError
from watchdog.core.incident import News
from watchdog.outbox.message import Message
from watchdog.vendors.http import Http

GIVE_UP_SECONDS = 20
SHORTEST_CUT = 480  # gateways join SMS of 160 characters, and a link is no use in part
_TYPES = {
    News.DOWN: NotifyType.FAILURE,
    News.DEGRADED: NotifyType.WARNING,
    News.RECOVERED: NotifyType.SUCCESS,
    News.CLOSED: NotifyType.SUCCESS,
}
# These keep an alert open under a key, until it is closed under the same.
_PAGERS = {"pagerduty": "action=map&dedup={}", "opsgenie": "action=new&alias={}"}


def service_of(address: str) -> str:
    """The only part of an address that is safe to show."""
    return address.partition(":")[0].lower()


def is_pager(address: str) -> bool:
    return service_of(address) in _PAGERS


def notify(address: str, message: Message, *, to: str) -> str:
    """Returns the address's scheme."""
    service = service_of(address)
    if service not in _PAGERS:
        _send(address, "", message, to)
    elif message.news.is_end:
        for thread in message.ends:
            if service == "opsgenie":
                _close_at_opsgenie(address, thread, message)
            else:
                _send(address, _PAGERS[service].format(thread), message, to)
    elif message.news is not News.ACKNOWLEDGED:  # which would set it off again
        _send(address, _PAGERS[service].format(message.thread), message, to)
    return f"{service}://"


def _send(address: str, options: str, message: Message, to: str) -> None:
    sender = Apprise()  # one for each send, so that threads share nothing
    # Or a redirect to a login page would count as delivered.
    sender.add(f"{address}{'&' if '?' in address else '?'}redirect=no&{options}".rstrip("&"))
    result = sender.notify(
        title=_no_mentions(message.title),
        body=_no_mentions(_fitted(message, sender[0].body_maxlen)),
        notify_type=_TYPES.get(message.news, NotifyType.INFO),
        body_format=NotifyFormat.TEXT,
        timeout=GIVE_UP_SECONDS,
    )
    if result.status is not AppriseResultStatus.SUCCESS:
        # Only the status is taken from Apprise's log, whose lines may quote the address's token.
        status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        why = f" (HTTP {status[1]})" if status else ""
        # Even a 404 is tried again: an inactive workflow answers so, and a lost page costs more than a retry.
        raise OutsideError(
            f"The {service_of(address)}:// address of {to} did not take the page{why}.", temporary=True
        )


def _fitted(message: Message, limit: int) -> str:
    """Some services refuse what is too long, and count their own escapes and the title in."""
    room = int(0.8 * limit) - len(message.title)
    if len(message.body) <= room or message.brief:
        return message.body if len(message.body) <= room else message.brief
    room = max(room, SHORTEST_CUT)
    return message.body if len(message.body) <= room else message.body[:room].rpartition(" ")[0] + " ..."


def _close_at_opsgenie(address: str, alias: str, message: Message) -> None:
    """Apprise can close only an alert that the same object opened."""
    from apprise.plugins.opsgenie import OPSGENIE_API_LOOKUP, NotifyOpsgenie

    account = Apprise.instantiate(address)
    assert isinstance(account, NotifyOpsgenie)
    headers = {"Authorization": f"GenieKey {account.apikey}"}
    with closing(
        Http("Opsgenie", OPSGENIE_API_LOOKUP[account.region_name or "us"], secret=account.apikey)
    ) as http:
        note = {"source": "Voice Watchdog", "note": f"{message.title}\n{message.body}"}
        http.send(
            "POST", f"/{quote(alias)}/close", params={"identifierType": "alias"}, json=note, headers=headers
        )


def _no_mentions(text: str) -> str:
    """Chat services would ping a whole channel for an @everyone that a vendor or an agent came out with."""
    return text.replace("@", "@\N{ZERO WIDTH SPACE}")
