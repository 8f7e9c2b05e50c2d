"""Find the Vapi export that another refers to: by its id, its file or its name."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from watchdog.core.filing import Filing, folders_of
from watchdog.core.place import Place
from watchdog.vendors import loose
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.tools import name_of

# Vapi's gitops layout has these folders side by side, once for each organisation.
RESOURCE_FOLDERS = {"assistants", "squads"}
_SUFFIX = re.compile(r"\.(json|ya?ml|md)$")


class Catalog:
    """Exports of one shape. Of several copies, a reference means the one filed nearest to it."""

    def __init__(self, exports: Sequence[Cursor]) -> None:
        self.claimed: set[Place] = set()
        self._by_id, self._by_name = Filing[Cursor](), Filing[Cursor]()
        for export in exports:
            self._by_id.add(export.whole("id"), export.at, export)
            if export.parent is None:
                self._by_name.add(PurePath(export.at.file).stem, export.at, export)
        for export in exports:
            self._by_name.add(name_of(export), export.at, export)

    def claim(self, reference: Cursor) -> Cursor | None:
        """As `find`, and the export no longer stands by itself."""
        if found := self.find(reference):
            self.claimed.add(found.at)
        return found

    def find(self, reference: Cursor) -> Cursor | None:
        if not (wanted := target_of(reference)):
            return None
        if found := self._by_id.nearest(wanted, reference.at):
            return found
        *subfolder, name = [part for part in _SUFFIX.sub("", wanted).split("/") if part.strip(".")] or [
            wanted
        ]
        nearby = self._by_name.around(name, reference.at, _project_levels(reference))
        return next((each for group in nearby for each in group if _is_in(each, tuple(subfolder))), None)


def target_of(reference: Cursor) -> str:
    """Vapi's gitops layout allows a comment after the name."""
    return (loose.text(reference.value) or "").partition("##")[0].strip()


def _project_levels(reference: Cursor) -> int | None:
    """Unlike an id, a name means something else in another organisation's folder."""
    folders = folders_of(reference.at.file)
    return next((depth + 2 for depth, folder in enumerate(folders) if folder[-1] in RESOURCE_FOLDERS), None)


def _is_in(export: Cursor, subfolder: tuple[str, ...]) -> bool:
    return not subfolder or folders_of(export.at.file)[0][-len(subfolder) :] == subfolder
