"""What tests of every kind share: the command line, and the optional folder of real samples."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from watchdog.cli.main import main

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the samples folder ../shared is absent")


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


def cli(*arguments):
    """Run the `watchdog` command in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return Result(end.value.code or 0, out.getvalue(), err.getvalue())
