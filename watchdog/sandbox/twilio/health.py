"""The account's standing and balance."""

from collections.abc import Callable

from watchdog.sandbox.server import Json, Request
from watchdog.sandbox.twilio.base import ANY_ACCOUNT, TwilioApi, rfc_2822


class Health(TwilioApi):
    def routes(self) -> dict[str, Callable[..., object]]:
        return {
            rf"GET {ANY_ACCOUNT}\.json": self._standing,
            rf"GET {ANY_ACCOUNT}/Balance\.json": self._balance,
        }

    def _standing(self, request: Request) -> Json:
        return {
            "sid": self._world.account_sid,
            "owner_account_sid": self._world.account_sid,
            "auth_token": self._world.auth_token,
            "friendly_name": "Sandbox",
            "status": "suspended" if self._faults.anywhere("twilio-suspended") else "active",
            "type": "Trial" if self._faults.anywhere("twilio-trial") else "Full",
            "date_created": rfc_2822(self._opened_at),
            "date_updated": rfc_2822(self._opened_at),
            "subresource_uris": {"calls": f"{self._root}/Calls.json"},
            "uri": f"{self._root}.json",
        }

    def _balance(self, request: Request) -> Json:
        balance = f"{self._world.controls.balance:.2f}"
        return {"account_sid": self._world.account_sid, "balance": balance, "currency": "USD"}
