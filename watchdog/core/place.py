"""Where something is in an export."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Place:
    file: str
    pointer: str  # RFC 6901

    def child(self, key: str) -> "Place":
        return Place(self.file, f"{self.pointer}/{pointer_token(key)}")


@dataclass(frozen=True)
class Text:
    """A prompt, or words that a caller hears. People paste secrets into both, so no report quotes one."""

    at: Place
    words: str = field(repr=False)


@dataclass(frozen=True)
class Edit:
    """A value to set. Keys on the way to it are added where they are missing."""

    at: Place
    value: object


def pointer_token(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")
