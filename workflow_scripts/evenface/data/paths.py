"""From a path as a user typed it to the name of a photo and the file that holds it."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evenface.data.labels import examples
from evenface.data.records import Photo
from evenface.errors import InputError
from evenface.util.notes import QUOTED, quoting

ABSOLUTE = re.compile("/|[A-Za-z]:/")
"""The start of a tidy absolute path, of this system or of Windows."""


class ImageFolder:
    """The folder that a data set's paths start from."""

    def __init__(self, folder: str | Path) -> None:
        if Path(folder).is_file():
            raise InputError(
                f"{folder} is a file. If it is an archive of photos, unpack it and name the folder."
            )
        if not Path(folder).is_dir():
            raise InputError(
                f"The folder {folder} does not exist. Set `images` to the folder of the photos; "
                f"a relative path starts at {Path.cwd()}."
            )
        self.root = os.path.abspath(folder)  # noqa: PTH100 - links stay as the user wrote them
        self._prefixes = [f"{tidy(root)}/" for root in (self.root, os.path.realpath(folder))]
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._other_case: set[str] = set()
        self._moved_from = ""

    def name(self, typed: str) -> str:
        """Return the one spelling of a path: `relative`, and in the case that the disk has."""
        path = self.relative(typed)
        if ABSOLUTE.match(path) and not self._find(path):
            path = self._moved(path)
        file = self.file(path)
        return path if file == posixpath.join(self.root, path) else self.relative(file)

    def relative(self, path: str) -> str:
        """Return a path tidy, and relative if it lies in the folder. The disk is not asked."""
        path = tidy(path)
        for prefix in self._prefixes:
            if path.startswith(prefix):
                return path.removeprefix(prefix)
        return path

    def file(self, name: str) -> str:
        """Return the file for a name, whatever its case and the form of its accents on the disk."""
        expected = posixpath.join(self.root, name)
        file = self._find(name) or expected
        if file != expected and tidy(file) != tidy(expected):
            self._other_case.add(name)
        return file

    def notes(self) -> list[str]:
        """Return notes on the paths that were found elsewhere than they were typed."""
        notes = []
        if paths := self._other_case:
            start = f"Paths that differ from their files only in case: {len(paths):,}"
            notes.append(quoting(f"{start} ({QUOTED}). Those files are used.", examples(paths)))
        if self._moved_from:
            note = f"Paths that start with another machine's folder ({QUOTED}) start at `images`."
            notes.append(quoting(note, self._moved_from))
        return notes

    def expect(self, photos: Sequence[Photo], listed_in: str | Path) -> None:
        """Refuse a list of which no photo exists. `doubts.photos` deals with single ones."""
        if not any(os.path.isfile(photo.file) for photo in photos):  # noqa: PTH113 - never raises
            first = photos[0]
            where = f"was looked for at {first.file}"
            if ABSOLUTE.match(first.path):
                where = f"is {first.path}, and no end of that path lies in {self.root}"
            raise InputError(
                f"None of the {len(photos):,} photos of {listed_in} exists. The first {where}. "
                "Set `images` to the folder that its paths start from."
            )

    def _find(self, name: str) -> str | None:
        """Return the one entry on the disk that a name can mean, if there is one."""
        if os.path.lexists(file := posixpath.join(self.root, name)):
            return file
        place = "/" if name.startswith("/") else self.root
        for part in filter(None, name.split("/")):
            if not os.path.lexists(posixpath.join(place, part)):
                alike = self._listing(place).get(part.casefold(), [])
                alike = [entry for entry in alike if tidy(entry) == part] or alike
                if len(alike) != 1:
                    return None
                [part] = alike
            place = posixpath.join(place, part)
        return place

    def _listing(self, folder: str) -> dict[str, list[str]]:
        """Return a folder's entries by their tidy names in lower case."""
        if folder not in self._listings:
            entries = self._listings.setdefault(folder, {})
            with suppress(OSError, ValueError):
                for entry in Path(folder).iterdir():
                    entries.setdefault(tidy(entry.name).casefold(), []).append(entry.name)
        return self._listings[folder]

    def _moved(self, path: str) -> str:
        """Return the longest end of another machine's absolute path that lies in the folder.

        All such paths must lose the same start, or the photos of two folders could be mixed up.
        """
        for slash in re.finditer("(?<=[^/])/", path):
            start, end = path[: slash.start()], path[slash.end() :]
            if not self._find(end):
                continue
            if start.startswith("/") and Path(start).is_dir():  # this machine's, and it is missing
                break
            self._moved_from = self._moved_from or start
            if start.casefold() != self._moved_from.casefold():
                raise InputError(
                    f"Some paths start at {self._moved_from}, and {path} at {start}. {self.root} "
                    "can stand for only one of them. Make the paths relative to it."
                )
            return end
        return path


def tidy(path: str) -> str:
    """Return a path with forward slashes, composed accents and no `./`."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
