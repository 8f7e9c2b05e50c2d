"""The links in a call's chain, from the caller inward."""

from enum import StrEnum


class Layer(StrEnum):
    CARRIER = "carrier"  # the published number and its forwarding
    TELEPHONY = "telephony"
    PLATFORM = "platform"
    MODELS = "models"  # speech-to-text, LLM, voice
    TOOLS = "tools"
    FALLBACK = "fallback"  # staff, voicemail
