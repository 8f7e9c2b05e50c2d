"""The Record verb: a customer leaves a short message and hangs up; anybody else stays silent."""

from itertools import chain
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from watchdog.sandbox.calls import PROCESSING_SECONDS, Recording, Sound
from watchdog.sandbox.timeline import Process
from watchdog.sandbox.twiml.documents import Address, address_in, whole_seconds
from watchdog.sandbox.twiml.script import Script

if TYPE_CHECKING:
    from watchdog.sandbox.exchange import Exchange

MESSAGE_SECONDS = 8


class Record:
    def __init__(self, exchange: "Exchange", script: Script, verb: Element) -> None:
        self._exchange, self._script, self._verb = exchange, script, verb
        self._world, self._call = script.world, script.call
        self._file = Recording(script.world.new_id("RE"), script.world.timeline.now(), script.leg.sid)

    def run(self) -> Process:
        call, longest = self._call, whole_seconds(self._verb.get("maxLength", "3600"))
        silence = whole_seconds(self._verb.get("timeout", "5")) or longest
        self._world.recordings.add(self._file)
        if self._verb.get("playBeep") != "false":
            call.sounds.append(Sound("beep", self._script.now()))
        call.if_cut_off.append(self._report_after_the_end)
        yield min(MESSAGE_SECONDS if call.by_customer else silence, longest)
        call.voicemail = call.by_customer
        if call.by_customer and longest >= MESSAGE_SECONDS:
            self._exchange.end(call)
            yield 0  # never resumed, now that the call is over
        call.if_cut_off.remove(self._report_after_the_end)
        self._announce_the_file()
        yield from self._script.go_to(address_in(self._verb), self._recording())

    def _report_after_the_end(self) -> Process:
        self._announce_the_file()
        return self._script.documents.notify(address_in(self._verb), self._recording() | {"Digits": "hangup"})

    def _announce_the_file(self) -> None:
        self._file.ended_at = self._world.timeline.now()
        if url := self._verb.get("recordingStatusCallback"):
            address = Address(url, self._verb.get("recordingStatusCallbackMethod", "POST"))
            fields = self._recording() | {
                "AccountSid": self._world.account_sid,
                "CallSid": self._script.leg.sid,
                "RecordingStatus": "completed",
                "RecordingChannels": "1",
                "RecordingSource": "RecordVerb",
            }
            self._world.timeline.start(
                chain([PROCESSING_SECONDS], self._script.documents.post(address, fields))
            )

    def _recording(self) -> dict[str, str]:
        account = f"https://api.twilio.com/2010-04-01/Accounts/{self._world.account_sid}"
        return {
            "RecordingSid": self._file.id,
            "RecordingUrl": f"{account}/Recordings/{self._file.id}",
            "RecordingDuration": str(self._file.seconds),
        }
