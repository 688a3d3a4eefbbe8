"""All impostor pairs of 512 dimensions: a threshold, and the false matches in six categories.

`python -m benchmarks.all_pairs --photos 100000` gives the time and memory of a whole beard study.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import NotMeasured, Ratio, compare, peak_gigabytes
from benchmarks.bare_products import BLOCK, DIMENSIONS, blocks, rates, ways
from evenface.analyses.beards.categories import AREAS, CATEGORIES, CATEGORY_OF
from evenface.analyses.beards.photos import Faces
from evenface.analyses.beards.rates import count_rules
from evenface.analyses.beards.study import analyse
from evenface.stats.all_pairs import AllPairs
from evenface.stats.thresholds import find_thresholds

FMR = 1e-4


def simulate(photos: int) -> Faces:
    """Return random faces, 20 to a person."""
    random = np.random.default_rng(0)
    person = np.arange(photos) // 20
    vectors = random.standard_normal((photos, DIMENSIONS), dtype=np.float32)
    vectors += random.standard_normal((person[-1] + 1, DIMENSIONS), dtype=np.float32)[person]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Faces(vectors, person.astype(str), person, random.integers(len(AREAS), size=photos))


def ours(faces: Faces, device: str = "cpu") -> np.ndarray:
    """Return the false matches by category. Their intervals are computed too."""
    pairs = AllPairs(faces.vectors, faces.person, device=device)
    [counts] = count_rules(
        faces, pairs, np.tile(find_thresholds(pairs, [FMR]), (1, len(CATEGORIES)))
    )
    return counts.table(FMR)["false_matches"].to_numpy()[:-1]


def plain(faces: Faces) -> np.ndarray:
    """Mask each block; keep the highest scores in a first pass, and count in a second."""
    index = np.arange(len(faces.vectors))

    def masked() -> Iterator[tuple[slice, slice, np.ndarray, np.ndarray]]:
        for rows, columns in blocks(index.size, BLOCK):
            wanted = faces.person[rows, None] != faces.person[columns]
            wanted &= index[rows, None] < index[columns]
            yield rows, columns, faces.vectors[rows] @ faces.vectors[columns].T, wanted

    rank = int(FMR * (index.size**2 - (np.bincount(faces.person) ** 2).sum()) / 2) + 1
    top = np.empty(0, dtype=np.float32)
    for _, _, scores, wanted in masked():
        top = np.partition(np.concatenate([top, scores[wanted]]), -rank)[-rank:]
    counts = np.zeros(len(CATEGORIES), dtype=int)
    for rows, columns, scores, wanted in masked():
        i, j = np.nonzero(wanted & (scores > top[0]))
        category = CATEGORY_OF[faces.area[rows][i], faces.area[columns][j]]
        counts += np.bincount(category, minlength=counts.size)
    return counts


def run() -> Iterator[Ratio]:
    faces = simulate(20_480)
    # The plain count rounds in float32, so a pair at the threshold may change sides.
    np.testing.assert_allclose(ours(faces), plain(faces), atol=2)
    pairs = AllPairs(faces.vectors, faces.person).impostors
    speeds = rates(products := ways())
    fastest = max(speeds, key=speeds.get)
    for beside, peer, target in (
        (f"the fastest bare product ({fastest})", partial(products[fastest], faces.vectors), 0.6),
        ("plain blockwise numpy", partial(plain, faces), 3),
    ):
        sides = partial(ours, faces), peer
        yield compare("All impostor pairs", beside, *sides, target, pairs, warm_up=False)
    yield on_gpu()


def on_gpu() -> Ratio:
    import torch

    if not torch.cuda.is_available():
        raise NotMeasured("all pairs on a GPU, since torch finds none")
    faces = simulate(200_000)
    vectors = torch.tensor(faces.vectors, device="cuda")

    def bare_on_gpu() -> None:
        for rows, columns in blocks(len(vectors), 4096):
            torch.mm(vectors[rows], vectors[columns].T)
        torch.cuda.synchronize()

    pairs = AllPairs(faces.vectors, faces.person).impostors
    sides = partial(ours, faces, "cuda"), bare_on_gpu
    return compare("All impostor pairs on a GPU", "a bare float32 product", *sides, 0.5, pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=40_000)
    parser.add_argument("--device", default="cpu")
    settings = parser.parse_args()
    faces = simulate(settings.photos)
    photos = pd.DataFrame({"identity": faces.identity, "beard_area": np.array(AREAS)[faces.area]})
    photos = photos.assign(path=photos.index, group="men")
    start = time.process_time()
    result = analyse(
        faces.vectors, photos, study="men", reference_group="men", device=settings.device
    )
    print(
        f"{result.fmr['pairs'].iloc[-1]:,} impostor pairs in {time.process_time() - start:.0f} s "
        f"of processor time and {peak_gigabytes():.2f} GB"
    )


if __name__ == "__main__":
    main()
