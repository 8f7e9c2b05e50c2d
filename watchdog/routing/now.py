"""Prove a line's route afresh, for a person who is waiting."""

from dataclasses import dataclass, replace

from watchdog.config.settings import Line
from watchdog.core.errors import OutsideError
from watchdog.core.route import Proof
from watchdog.exports.of_line import read_agent, signposts
from watchdog.exports.read import Exports
from watchdog.routing.lookout import Lookout
from watchdog.routing.proof import prove
from watchdog.store.bypasses import Bypass


@dataclass(frozen=True)
class Survey:
    proof: Proof
    exports: Exports | None  # None where the agent is not known, or could not be read


def survey(lookout: Lookout, line: Line, bypass: Bypass | None) -> Survey:
    try:
        exports = read_agent(line, lookout.vendors)
        unread = [f"{each.file}: {each.reason}" for each in exports.unreadable] if exports else []
    except OutsideError as error:
        exports, unread = None, [str(error)]
    exports = exports if exports and exports.agents else None
    posts = signposts(line, exports) if exports else None
    proof = prove(lookout, line, posts, bypass)
    return Survey(replace(proof, unread=tuple(dict.fromkeys([*proof.unread, *unread]))), exports)
