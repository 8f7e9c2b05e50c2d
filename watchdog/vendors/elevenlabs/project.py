"""Join the files of an ElevenLabs project: which tool has which id, and what the CLI's indexes list."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence

from watchdog.core.filing import Filing
from watchdog.core.place import Place
from watchdog.vendors.cursor import Cursor

_CONFIG_FILE = re.compile(r"(?:^|[/\\])(?:agent|tool)_configs[/\\]")


def entries_of(index: Cursor) -> list[Cursor]:
    """What agents.json or tools.json lists. Early versions list an agent once for each environment."""
    listed = index.each("agents", "tools")
    return [
        entry
        for item in listed
        for entry in [item, *item["environments"].children()]
        if (file := entry.whole("config")).endswith(".json") and _CONFIG_FILE.search(file)
    ]


class Project:
    def __init__(self, tools: Sequence[Cursor], indexes: Sequence[Cursor]) -> None:
        self._listings: dict[str, list[tuple[Cursor, Cursor]]] = defaultdict(list)
        for index in indexes:
            folder = os.path.dirname(index.at.file)  # noqa: PTH120 (pathlib is slow, and keeps "..")
            for entry in entries_of(index):
                self._listings[_full_path(folder, entry.whole("config"))].append((index, entry))
        self._tools = Filing[Cursor]()
        for tool in tools:
            wrapper = tool.parent if tool.parent and tool.key == "tool_config" else tool
            # Until a deploy script knows the ids, it refers to tools by name.
            for key in {wrapper.whole("id", "tool_id"), tool.whole("name"), *self.ids_of(tool)} - {""}:
                self._tools.add(key, tool.at, tool)

    def tool(self, reference: Cursor) -> Cursor | None:
        return self._tools.nearest(str(reference.value), reference.at)

    def ids_of(self, export: Cursor) -> list[str]:
        return [found for _, entry in self._listed(export) if (found := entry.text("id"))]

    def indexes_of(self, exports: Sequence[Cursor]) -> list[Place]:
        return list(dict.fromkeys(index.at for export in exports for index, _ in self._listed(export)))

    def _listed(self, export: Cursor) -> list[tuple[Cursor, Cursor]]:
        return self._listings.get(_full_path("", export.at.file), [])


def _full_path(folder: str, file: str) -> str:
    return os.path.abspath(os.path.join(folder, file.replace("\\", "/")))  # noqa: PTH100, PTH118 (as above)
