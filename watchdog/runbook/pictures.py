"""A picture file as a data: URI, so that a page needs nothing beside it."""

import re
from base64 import b64encode
from pathlib import Path

_KINDS = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "svg+xml": rb"(\xef\xbb\xbf)?\s*(?=<).{0,2000}?<svg[\s>]",  # in an <img> it runs and fetches nothing
}
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


class UnusableError(Exception):
    """Its text continues a sentence that opens with the file's name."""


def read_bytes(file: Path, most: int) -> bytes:
    try:
        if not file.is_file():  # a pipe would never end
            raise UnusableError("is missing, or is not a file")
        if file.stat().st_size > most:
            raise UnusableError(f"is over the limit of {size(most)}")
        return file.read_bytes()
    except OSError as error:
        raise UnusableError(f"cannot be read: {error.strerror}") from None


def size(length: int) -> str:
    return f"{length / 10**6:g} MB" if length >= 10**6 else f"{length / 1000:g} kB"


def data_uri(content: bytes) -> str:
    """By what the file holds, whatever it is called."""
    for kind, start in _KINDS.items():
        if re.match(start, content, re.DOTALL):
            return f"data:image/{kind};base64,{b64encode(content).decode()}"
    raise UnusableError("is not a PNG, JPEG, GIF, WebP or SVG picture")
