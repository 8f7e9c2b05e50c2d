"""Write a page for a client: private to its owner, whole or not at all, and never over somebody's work."""

import os
import re
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer

from watchdog.core.errors import UserError

OutOption = Annotated[
    str | None,
    typer.Option("--out", "-o", metavar="PATH", help="The file to write, or a folder to write it in."),
]
_LARGEST = 50 * 10**6  # more than any page of ours


def write_page(page: str, out: str | None, name: str) -> Path:
    """`name` is for when `out` gives none. Returns where it went."""
    name = re.sub(r"[^\w.-]", "-", name).lstrip(".")
    is_folder = not out or out.endswith("/") or os.path.isdir(out)  # noqa: PTH112 (Path's can raise)
    path = Path(out or "", name if is_folder else "")
    target, content = Path(os.path.realpath(path)), page.encode()
    try:
        if target.exists() and not _is_as_we_left_it(target):
            raise UserError(
                f"{path} was left alone.",
                cause="The watchdog did not write it, or it has been changed since.",
                fix="Move it, or give --out another name.",
            )
        _replace(target, content + _seal(content))
    except OSError as error:
        raise UserError(
            f"Could not write {path}.", cause=f"{error.strerror}.", fix="Give --out another path."
        ) from None
    return path


def _seal(content: bytes) -> bytes:
    return f"\n<!-- Voice Watchdog {sha256(content).hexdigest()} -->\n".encode()


def _is_as_we_left_it(file: Path) -> bool:
    if not file.is_file() or file.stat().st_size > _LARGEST:
        return False
    found = file.read_bytes()
    return found.endswith(_seal(found[: -len(_seal(b""))]))


def _replace(target: Path, content: bytes) -> None:
    descriptor, draft = tempfile.mkstemp(prefix=".watchdog-", dir=target.parent)  # for its owner alone
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        Path(draft).replace(target)
    finally:
        with suppress(FileNotFoundError):
            Path(draft).unlink()
