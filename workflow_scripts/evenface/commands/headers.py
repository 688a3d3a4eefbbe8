"""What the columns of a user's table may be, going by their names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evenface.datasets.sheets import MissingColumn, column_key, read_rows, read_sheet
from evenface.errors import InputError

SIMILARITIES = ("similarity", "sim", "cosine", "cosine_similarity", "cos_sim", "similarity_score")
DISTANCES = ("distance", "dist", "cosine_distance", "euclidean_distance", "l2_distance")
OTHER_NAMES = {
    "score": (*SIMILARITIES, *DISTANCES, "match_score", "comparison_score"),
    # Not `match`, which may be what the system decided.
    "same": ("label", "is_same", "issame", "same_person", "mated", "genuine", "ground_truth"),
    "identity": (
        *("subject", "subject_id", "person", "person_id", "identity_id", "name"),
        *("user", "user_id", "customer", "customer_id"),
    ),
    "path": (
        *("file", "filename", "file_name", "filepath", "file_path"),
        *("image", "image_path", "img", "img_path", "photo", "photo_path"),
    ),
    "group": ("demographic", "demographic_group", "subgroup"),
}
"""Headers that other tools use for our columns."""
SIDES = {
    "a": ("{}_a", "{}_1", "{}1", "bio_ref_{}", "reference_{}", "ref_{}", "enrol_{}", "gallery_{}"),
    "b": ("{}_b", "{}_2", "{}2", "probe_{}", "query_{}"),
}
"""How a header says which of a pair's two photos it describes."""


def names_for(ours: str) -> list[str]:
    """Return the headers that may stand for one of our columns, with its own name first."""
    if ours[-2:] not in ("_a", "_b"):
        return [ours, *OTHER_NAMES.get(ours, ())]
    bases = names_for(ours[:-2]) + ["id"] * (ours[:-2] == "identity")
    return [form.format(base) for base in bases for form in SIDES[ours[-1]]]


@dataclass
class Table:
    """A user's table. `named` gives the headers that the user has named for our columns."""

    file: Path
    cells: dict[str, list[str]]
    named: dict[str, str]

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
        for required in [score, truth], [identity, path], [score + truth + identity + path]:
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
        rows = () if file.suffix.lower() == ".xlsx" else read_rows(file)[1]
        first = next((cells for _, cells in rows if cells and any(cells)), [])
        raise InputError(
            f"{file} has no column that evenface knows as a score or an identity."
            + f" It starts with: {', '.join(first[:8])[:200]}." * bool(first)
            + f"\n{HOW_TO_NAME}"
        )

    def find(self, ours: str) -> str | None:
        """Return the header of one of our columns. Refuse to choose between two."""
        if ours in self.named:
            if self.named[ours] not in self.cells:
                raise self.lacks(f"'{self.named[ours]}', which --columns names")
            return self.named[ours]
        found = [one for one in names_for(ours) if one in self.cells.keys() - self.named.values()]
        if len(found) > 1 and found[0] != ours:
            raise InputError(
                f"{self.file}: either '{found[0]}' or '{found[1]}' could be the column `{ours}`. "
                f"Say which, as in: --columns {ours}={found[0]}"
            )
        return next(iter(found), None)

    def both_sides(self, base: str) -> dict[str, str]:
        """Return the headers of `<base>_a` and `<base>_b`, if the table has both."""
        found = {ours: theirs for side in "ab" if (theirs := self.find(ours := f"{base}_{side}"))}
        return found if len(found) == 2 else {}

    def sided_names(self) -> list[str]:
        """Return each name that the table has a column of for both sides of a pair."""
        forms = [re.compile(form.format("(.+)")) for form in SIDES["a"]]
        bases = {
            hit[1]: None for name in self.cells for one in forms if (hit := one.fullmatch(name))
        }
        return [b for b in bases if any(form.format(b) in self.cells for form in SIDES["b"])]

    def lacks(self, what: str) -> InputError:
        """Return the error for a column that cannot be found."""
        header = ", ".join(list(self.cells)[:30])
        return InputError(f"{self.file} has no column {what}. It has: {header}.\n{HOW_TO_NAME}")


HOW_TO_NAME = """\
A table of scores needs `score`, and `same` or both `identity_a` and `identity_b`.
A table of photos needs `path` and `identity`, and one of embeddings `identity`.
  If yours have other names:    --columns score=confidence same=truth
  If the file has no header:    --header identity_a identity_b score
  If it holds genuine scores:   --impostor FILE"""
