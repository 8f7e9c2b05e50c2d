"""A line's own notes and screenshots, from runbooks/<line>/ beside the config and from nowhere else."""

import codecs
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import escape

from watchdog.config.settings import Line, Settings
from watchdog.core.words import printable
from watchdog.runbook.pictures import SUFFIXES, UnusableError, data_uri, read_bytes, size

MOST_FILES = 50
MOST_TEXT = 50_000  # bytes, in all
LARGEST_PICTURE, MOST_PICTURES = 3 * 10**6, 10 * 10**6
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_LEADS_SOMEWHERE = re.compile(r"https?://|mailto:|tel:", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    file: str
    html: str  # ours: all that the file held has been escaped


@dataclass(frozen=True)
class Notes:
    shown: list[Note] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # sentences for the operator


def read_notes(settings: Settings, line: Line) -> Notes:
    """Never fails: a runbook is wanted in an outage, with or without them."""
    folder = settings.folder / "runbooks" / line.id
    if line.id == ".." or folder.name != line.id:
        return Notes()
    try:
        names = [each.name for each in folder.iterdir() if not each.name.startswith(".")]
    except FileNotFoundError:
        return Notes()
    except OSError as error:
        return Notes(left_out=[f"runbooks/{line.id}/ cannot be read: {error.strerror}."])
    return _Folder(folder).read(sorted(names, key=str.casefold))


class _Folder:
    def __init__(self, folder: Path) -> None:
        self._name, self._root = f"runbooks/{folder.name}/", folder.resolve()
        self._notes, self._placed = Notes(), set[Path]()
        self._text_left, self._pictures_left = MOST_TEXT, MOST_PICTURES

    def read(self, names: list[str]) -> Notes:
        """The texts, then the pictures that no text has placed."""
        if names[MOST_FILES:]:
            self._notes.left_out.append(f"Only the first {MOST_FILES} files of {self._name} are read.")
        for name in sorted(names[:MOST_FILES], key=lambda each: each.lower().endswith(SUFFIXES)):
            try:
                if html := self._html_of(name):
                    self._notes.shown.append(Note(printable(name), html))
            except UnusableError as error:
                self._leave_out(name, error)
        return self._notes

    def _html_of(self, name: str) -> str:
        file, suffix = self._inside(name), Path(name).suffix.lower()
        if os.path.isdir(file) or file in self._placed:  # noqa: PTH112 (Path's can raise)
            return ""
        if suffix in SUFFIXES:
            caption = escape(printable(re.sub(r"[-_]", " ", Path(name).stem)))
            return (
                f'<figure><img src="{self._picture(file)}" alt=""><figcaption>{caption}</figcaption></figure>'
            )
        if suffix in (".md", ".markdown"):
            return self._markdown(self._text(file))
        if suffix == ".txt":
            paragraphs = filter(None, re.split(r"\n\s*\n", self._text(file).strip()))
            return "".join(f'<p class="plain">{escape(each)}</p>' for each in paragraphs)
        raise UnusableError("is neither Markdown, text nor a picture")

    def _inside(self, name: str) -> Path:
        with suppress(ValueError):  # a null in the name
            if (file := Path(os.path.realpath(self._root / name))).is_relative_to(self._root):
                return file
        raise UnusableError("leads outside that folder")

    def _text(self, file: Path) -> str:
        content = read_bytes(file, MOST_TEXT)
        if len(content) > self._text_left:
            raise UnusableError(f"takes the text over {size(MOST_TEXT)} in all")
        self._text_left -= len(content)
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = content.decode("utf-16" if is_wide else "utf-8-sig")
        except UnicodeDecodeError:
            text = content.decode("cp1252", errors="replace")
        return "\n".join(text.splitlines())

    def _picture(self, file: Path) -> str:
        self._placed.add(file)
        content = read_bytes(file, LARGEST_PICTURE)
        if len(content) > self._pictures_left:
            raise UnusableError(f"takes the pictures over {size(MOST_PICTURES)} in all")
        self._pictures_left -= len(content)
        return data_uri(content)

    def _markdown(self, text: str) -> str:
        blocks = _MARKDOWN.parse(text)
        for block in blocks:
            block.attrs.pop("style", None)  # a table's alignment, which the page's policy forbids
            if block.type.startswith("heading"):
                block.tag = "h3"  # below the page's own
            for token in block.children or ():
                if token.type == "image":
                    self._embed(token)
                elif token.type == "link_open" and not _LEADS_SOMEWHERE.match(str(token.attrs["href"])):
                    token.attrs.clear()
        return str(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))

    def _embed(self, image: Token) -> None:
        name = unquote(str(image.attrs["src"]))
        try:
            if re.match(r"\w+:|//", name):
                raise UnusableError("is not a file in that folder")
            image.attrs["src"] = self._picture(self._inside(name))
        except UnusableError as error:
            self._leave_out(name, error)
            image.type = "text"  # its description stands in for it

    def _leave_out(self, name: str, why: UnusableError) -> None:
        self._notes.left_out.append(f"Left out of the notes in {self._name}: {printable(name, 80)} {why}.")
