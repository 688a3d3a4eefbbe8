"""Notes that quote a name or a path, and so have a second wording for an anonymised report."""

from collections.abc import Iterable

QUOTED = "\0"
"""Marks the place of the quotation in a note's text."""
WITHHELD = "withheld"


class Quoting(str):
    """A note as the owner of the data reads it."""

    anonymous: str


def quoting(text: str, quoted: str, instead: str = WITHHELD) -> str:
    """Return a note with `quoted` in its marked place, where an anonymised report has `instead`."""
    note = Quoting(text.replace(QUOTED, quoted))
    note.anonymous = text.replace(QUOTED, instead)
    return note


def of_file(text: str, file: str) -> str:
    """Return a note that names a file."""
    return quoting(text, file, "the file")


def prefixed(start: str, note: str) -> str:
    """Put `start` before both wordings of a note."""
    return quoting(start + QUOTED, note, *anonymous([note]))


def anonymous(notes: Iterable[str]) -> list[str]:
    """Return the wordings that quote nothing."""
    return [note.anonymous if isinstance(note, Quoting) else note for note in notes]
