"""Warnings that quote a name or a path, and so have a second wording for an anonymised report."""

from collections.abc import Collection, Iterable

QUOTED = "\0"
"""Marks the place of the quotation in a note's text."""
WITHHELD = "withheld"


class Quoting(str):
    """A note's full text, which carries its anonymised wording as `anonymous`."""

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


def anonymous(notes: Iterable[str], hidden_groups: Collection[str] = ()) -> list[str]:
    """Return the wordings that quote no name, no path and none of these groups."""
    texts = [note.anonymous if isinstance(note, Quoting) else note for note in notes]
    for group in sorted(hidden_groups, key=len, reverse=True):
        texts = [note.replace(f"'{group}'", WITHHELD) for note in texts]
    return texts
