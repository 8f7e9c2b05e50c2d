"""The Mustache templates of TwiML Bins."""

import re
from collections.abc import Mapping
from html import escape

from watchdog.sandbox.hosts import sip_address

_TAG = re.compile(r"\{\{([#^])(\w+)\}\}(.*?)\{\{/\2\}\}|\{\{\s*(\w+)\s*\}\}", re.DOTALL)


def fill(template: str, values: Mapping[str, str]) -> str:
    def expand(tag: re.Match[str]) -> str:
        kind, section, inside, name = tag.groups()
        if name:
            return escape(values.get(name, ""))
        text = fill(inside, values)
        if section == "e164":  # Twilio's own helper, for the number in a SIP address
            return sip_address(text).user or text
        return text if bool(values.get(section)) == (kind == "#") else ""

    return _TAG.sub(expand, template)
