"""An event without its bulk: enough to tell which call it is and how that ended, at a tenth of the cost."""

import msgspec

LONGEST_VALUE = 2000
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])


def skimmed(body: bytes) -> bytes:
    """Without its lists and long texts. Anything but a strictly valid JSON object comes back whole."""
    try:
        return msgspec.json.encode(_small_members(body.decode()))
    except (ValueError, RecursionError):
        return body


def _small_members(source: str | msgspec.Raw, depth: int = 4) -> dict[str, object]:
    kept: dict[str, object] = {}
    for name, value in _MEMBERS.decode(source).items():
        opener = chr(memoryview(value)[0])
        if len(value) <= LONGEST_VALUE and opener != "[":
            kept[name] = value
        elif opener == "{" and depth:
            kept[name] = _small_members(value, depth - 1)
    return kept
