"""A client for each account in the config."""

from watchdog.config.settings import PlatformAccount, Provider, Settings
from watchdog.vendors.elevenlabs.api import ElevenLabs
from watchdog.vendors.http import Http
from watchdog.vendors.paging import Pass
from watchdog.vendors.retell.api import Retell
from watchdog.vendors.source import CallSource
from watchdog.vendors.twilio.api import Twilio
from watchdog.vendors.vapi.api import Vapi

_PLATFORMS: dict[Provider, type[Retell | Vapi | ElevenLabs]] = {
    Provider.RETELL: Retell,
    Provider.VAPI: Vapi,
    Provider.ELEVENLABS: ElevenLabs,
}


class Vendors:
    def __init__(self, settings: Settings) -> None:
        self.platforms: dict[str, Retell | Vapi | ElevenLabs] = {}
        self.twilios: dict[str, Twilio] = {}
        for name, account in settings.accounts.items():
            if isinstance(account, PlatformAccount):
                self.platforms[name] = _PLATFORMS[account.provider](account)
            else:
                self.twilios[name] = Twilio(account)
        self.sources: dict[str, CallSource] = {**self.platforms, **self.twilios}
        self.passes: dict[str, Pass] = {}  # through the call logs, while they are under way
        self.automation = Http("The automation", "")  # the user's own, at any relay_to

    def close(self) -> None:
        for source in self.sources.values():
            source.close()
        self.automation.close()
