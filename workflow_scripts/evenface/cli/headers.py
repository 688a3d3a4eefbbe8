"""What the columns of a user's table may be, going by their names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evenface.data.columns import Column
from evenface.data.sheets import MissingColumn, column_key, read_rows, read_sheet
from evenface.errors import InputError

SIMILARITIES = ("similarity", "sim", "cosine", "cosine_similarity", "cos_sim", "similarity_score")
DISTANCES = ("distance", "dist", "cosine_distance", "euclidean_distance", "l2_distance")
OTHER_NAMES = {
    "score": (*SIMILARITIES, *DISTANCES, "match_score", "comparison_score", "sc", "scores"),
    # Not `match`, which may be what the system decided.
    "same": (
        "label",
        "is_same",
        "issame",
        "same_person",
        "mated",
        "genuine",
        "ground_truth",
        "lab",
    ),
    "identity": (
        *("subject", "subject_id", "person", "person_id", "identity_id", "name"),
        *("user", "user_id", "customer", "customer_id"),
    ),
    "path": (
        *("file", "filename", "file_name", "filepath", "file_path"),
        *("image", "image_path", "img", "img_path", "photo", "photo_path"),
    ),
    "group": ("demographic", "demographic_group", "subgroup"),
    "time": ("timestamp", "datetime", "date_time", "created_at", "event_time", "ts", "date"),
    "accepted": ("decision", "result", "outcome", "success", "passed", "verified"),
    "transaction": (
        "transaction_id",
        "txn",
        "txn_id",
        "session",
        "session_id",
        "visit",
        "visit_id",
    ),
    "attack": ("is_attack", "spoof", "is_spoof", "presentation_attack"),
}
"""Headers that other tools use for our columns."""
DEMOGRAPHICS = ("race", "ethnicity", "skin_tone", "skin_type"), ("sex", "gender")
"""Without a column `group`, the first of each that the table has make the group together."""
SIDES = {
    "a": ("{}_a", "{}_1", "{}1", "bio_ref_{}", "reference_{}", "ref_{}", "enrol_{}", "gallery_{}"),
    "b": ("{}_b", "{}_2", "{}2", "probe_{}", "query_{}", "com_{}", "test_{}"),
}
"""How a header says which of a pair's two photos it describes."""


def names_for(ours: str) -> list[str]:
    """Return the headers that may stand for one of our columns, with its own name first."""
    if ours[-2:] not in ("_a", "_b"):
        return [ours, *OTHER_NAMES.get(ours, ())]
    bases = names_for(ours[:-2])
    if ours[:-2] == "identity":
        bases.append("id")
    return [form.format(base) for base in bases for form in SIDES[ours[-1]]]


@dataclass
class Table:
    """A user's table. `named` gives the headers that the user has named for our columns."""

    file: Path
    cells: Mapping[str, Column[str]]
    named: dict[str, str]
    partial: bool = False
    """Whether another file may have a column that the user has named."""

    @classmethod
    def read(cls, file: Path, named: Mapping[str, str], header: Sequence[str]) -> "Table":
        """Read the rows below the header of a table of scores, or else of one of photos."""
        named = {column_key(ours): column_key(theirs) for ours, theirs in named.items()}

        def any_of(*columns: str) -> tuple[str, ...]:
            given = [named[ours] for ours in columns if ours in named]
            return (*given, *(name for ours in columns for name in names_for(ours)))

        score, identity, path = any_of("score"), any_of("identity"), any_of("path")
        truth = any_of("same", "identity_a")
        # The more a header must hold, the less likely is a title to be taken for it.
        fullest = [score, truth], [identity, path], [identity, any_of("time")]
        for required in *fullest, [score + truth + identity + path]:
            with suppress(MissingColumn):
                sheet = read_sheet(
                    file,
                    required,
                    optional=(),
                    header=header,
                    header_key="--header",
                    keep_others=True,
                )
                others = {column_key(title): cells for title, cells in sheet.others}
                return cls(file, dict(sorted((others | sheet.cells).items())), named)
        rows = read_rows(file)[1]
        first = next((cells for _, cells in rows if cells and any(cells)), [])
        problem = f"{file} has no column that evenface knows as a score or an identity."
        if first:
            problem += f" It starts with: {', '.join(first[:8])[:200]}."
        raise InputError(f"{problem}\n{HOW_TO_NAME}")

    def __len__(self) -> int:
        return len(next(iter(self.cells.values())))

    def beside(self, cells: Mapping[str, Column[str]]) -> "Table":
        """Return the table with the columns of another file, where it has none of their names."""
        return Table(self.file, {**cells, **self.cells}, self.named)

    def find(self, ours: str) -> str | None:
        """Return the header of one of our columns. Refuse to choose between two."""
        if ours in self.named:
            if self.named[ours] not in self.cells:
                if self.partial:
                    return None
                raise self.lacks(f"'{self.named[ours]}', which --columns names")
            return self.named[ours]
        matches = [
            name for name in names_for(ours) if name in self.cells.keys() - self.named.values()
        ]
        if len(matches) > 1 and matches[0] != ours:
            raise InputError(
                f"{self.file}: either '{matches[0]}' or '{matches[1]}' could be the column "
                f"`{ours}`. Say which, as in: --columns {ours}={matches[0]}"
            )
        return next(iter(matches), None)

    def both_sides(self, base: str) -> dict[str, str]:
        """Return the headers of `<base>_a` and `<base>_b`, if the table has both."""
        headers = {ours: theirs for side in "ab" if (theirs := self.find(ours := f"{base}_{side}"))}
        return headers if len(headers) == 2 else {}

    def sided_names(self) -> list[str]:
        """Return each name that the table has a column of for both sides of a pair."""
        patterns = [re.compile(form.format("(.+)")) for form in SIDES["a"]]
        bases = {
            hit[1]: None
            for name in self.cells
            for pattern in patterns
            if (hit := pattern.fullmatch(name))
        }
        return [b for b in bases if any(form.format(b) in self.cells for form in SIDES["b"])]

    def lacks(self, what: str) -> InputError:
        """Return the error for a column that cannot be found."""
        header = ", ".join(list(self.cells)[:30])
        return InputError(f"{self.file} has no column {what}. It has: {header}.\n{HOW_TO_NAME}")


HOW_TO_NAME = """\
A table of scores needs `score`, and `same` or both `identity_a` and `identity_b`.
A table of photos needs `path` and `identity`, and one of embeddings `identity`.
A log of attempts needs `identity`, `time`, and `accepted` or `score`.
  If yours have other names:    --columns score=confidence same=truth
  If the file has no header:    --header identity_a identity_b score
  If it holds genuine scores:   --impostor FILE
  If `same` is in another file: --labels FILE"""
