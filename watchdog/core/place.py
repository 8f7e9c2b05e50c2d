"""Where something is in an export."""

import re
from dataclasses import dataclass, field

LONGEST_PLACEHOLDER = 300
# ${SYSTEM_PROMPT}, <paste it here>, "See prompts/main.md".
_PLACEHOLDER = re.compile(
    r"\A[!-~]*[_${<\[/][!-~]*\Z|\A[A-Z]{4,}\Z|\A[<\[{]+[^<>\[\]{}]*[>\]}]+\Z"
    r"|\w\.(?:md|txt|[jt]s|py|json|ya?ml)\b|\A\W*(?i:paste)\b"
)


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

    @property
    def is_placeholder(self) -> bool:
        """Whether it only says where the real prompt is."""
        words = self.words.strip()
        return len(words) <= LONGEST_PLACEHOLDER and bool(_PLACEHOLDER.search(words))


@dataclass(frozen=True)
class Edit:
    """A value to set. Keys on the way to it are added where they are missing."""

    at: Place
    value: object


def pointer_token(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")
