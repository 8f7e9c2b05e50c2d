"""Write a user's file whole, or not at all."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from watchdog.core.errors import UserError


def replace_file(path: Path, content: bytes) -> None:
    """A link stays a link, and the file keeps its permissions."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.getpid()}.watchdog-draft")
    try:
        if target.exists():
            target.open("ab").close()  # a rename would get round its being read-only
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise UserError(f"Could not write {path}.", cause=f"{error.strerror}.") from None
