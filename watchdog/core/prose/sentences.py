"""Find wording in a prompt."""

import re


def first_line(pattern: str, text: str) -> int | None:
    match = re.search(pattern, text, re.IGNORECASE)
    return text.count("\n", 0, match.start()) + 1 if match else None


def is_understood(prompt: str) -> bool:
    return sum(char.isascii() for char in prompt) * 2 >= len(prompt)
