"""Find the Vapi export that another refers to: by its id, its file or its name."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath

from watchdog.core.place import Place
from watchdog.vendors.cursor import Cursor
from watchdog.vendors.vapi.tools import name_of

# Vapi's gitops layout has these folders side by side, once for each organisation.
RESOURCE_FOLDERS = {"assistants", "squads"}
_SUFFIX = re.compile(r"\.(json|ya?ml|md)$")


class Catalog:
    """Exports of one shape. Of several copies, a reference means the one filed nearest to it."""

    def __init__(self, exports: Iterable[Cursor]) -> None:
        self.claimed: set[Place] = set()
        # Under each folder above them, so that a look-up takes no longer where there are many copies.
        self._by_id: dict[tuple[tuple[str, ...], str], Cursor] = {}
        self._by_name: dict[tuple[tuple[str, ...], str], Cursor] = {}
        self._by_stem: dict[tuple[tuple[str, ...], str], list[Cursor]] = defaultdict(list)
        for export in exports:
            export_id, name, stem = export.whole("id"), name_of(export), PurePath(export.at.file).stem
            for folder in _folders(export):
                self._by_id.setdefault((folder, export_id), export)
                self._by_name.setdefault((folder, name), export)
                if export.parent is None:
                    self._by_stem[folder, stem].append(export)

    def claim(self, reference: Cursor) -> Cursor | None:
        """As `find`, and the export no longer stands by itself."""
        if found := self.find(reference):
            self.claimed.add(found.at)
        return found

    def find(self, reference: Cursor) -> Cursor | None:
        if not (wanted := target_of(reference)):
            return None
        folders = _folders(reference)
        for folder in folders:
            if found := self._by_id.get((folder, wanted)):
                return found
        path = tuple(part for part in _SUFFIX.sub("", wanted).split("/") if part.strip("."))
        for folder in _within_project(folders) if path else ():
            files = (each for each in self._by_stem.get((folder, path[-1]), ()) if _is_in(each, path[:-1]))
            if found := next(files, None) or self._by_name.get((folder, wanted)):
                return found
        return None


def target_of(reference: Cursor) -> str:
    """Vapi's gitops layout allows a comment after the name."""
    return reference.value.partition("##")[0].strip() if isinstance(reference.value, str) else ""


def _folders(node: Cursor) -> list[tuple[str, ...]]:
    """Those that hold its file, from the innermost out."""
    parts = tuple(os.path.abspath(node.at.file).split(os.sep))  # noqa: PTH100, PTH206 (faster, and no I/O)
    return [parts[:length] for length in range(len(parts) - 1, 0, -1)]


def _within_project(folders: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Unlike an id, a name means something else in another organisation's folder."""
    depths = (depth for depth, folder in enumerate(folders) if folder[-1] in RESOURCE_FOLDERS)
    return folders[: next(depths, len(folders)) + 2]


def _is_in(export: Cursor, subfolder: tuple[str, ...]) -> bool:
    return not subfolder or _folders(export)[0][-len(subfolder) :] == subfolder
