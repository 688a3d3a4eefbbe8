"""What the readers of the official lists of pairs share."""

from collections.abc import Iterable
from pathlib import Path

from evenface.data.paths import ImageFolder
from evenface.data.records import Dataset, Pair, Pairs, Photo
from evenface.util.notes import QUOTED, quoting

Listed = tuple[Photo, Photo, int, int]
"""Two photos, whether they show one person, and their fold."""


def from_list(folder: ImageFolder, listed: Iterable[Listed], file: str | Path) -> Dataset:
    """Return the pairs of a list in its order, and the photos that they need."""
    photos: dict[str, Photo] = {}
    pairs = Pairs.of(
        Pair.of(photos.setdefault(a.path, a), photos.setdefault(b.path, b), same, fold)
        for a, b, same, fold in listed
    )
    dataset = Dataset([photos[path] for path in sorted(photos)], pairs)
    folder.expect(dataset.photos, file)
    dataset.notes += folder.notes()
    if odd := pairs[pairs.contradictions()]:
        dataset.notes.append(
            quoting(
                f"Pairs whose label goes against their names: {len(odd):,} (the "
                f"first is {QUOTED}). The list's label is used.",
                f"{odd[0].path_a} with {odd[0].path_b}",
            )
        )
    return dataset
