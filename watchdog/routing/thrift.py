"""A lookout for one command, which sends a platform no request twice: agents share LLMs and tools."""

from copy import copy
from functools import partial
from typing import Any

from watchdog.jobs.context import Context
from watchdog.routing.lookout import Lookout
from watchdog.vendors.http import Http


def thrifty_lookout(context: Context) -> Lookout:
    vendors = copy(context.vendors)
    vendors.platforms = {account: copy(platform) for account, platform in vendors.platforms.items()}
    lookout = Lookout(context.settings, vendors, context.clock.now())
    for platform in vendors.platforms.values():
        platform.http = _Remembering(platform.http, lookout)
    return lookout


class _Remembering(Http):
    """Borrows the connections of another."""

    def __init__(self, http: Http, lookout: Lookout) -> None:
        self.vendor, self._http, self._lookout = http.vendor, http, lookout

    def send(self, method: str, path: str, **request: Any) -> tuple[int, bytes]:
        given = repr({name: part for name, part in request.items() if part})
        send = partial(self._http.send, method, path, **request)
        return self._lookout.once((self._http, method, path, given), send)
