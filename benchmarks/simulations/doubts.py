"""How often the checks of the data raise a false alarm, on simulated studies without a slip.

Scores depend on the two people, as real ones do. The weakest models have an AUROC of about 0.7.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

import evenface
from evenface.config.load import check_config
from evenface.data.formats import read_dataset
from evenface.data.records import Dataset
from evenface.data.sheets import sheet_from_frame
from evenface.errors import InputError
from evenface.faces.embeddings_file import Embeddings
from evenface.study import pair_list
from evenface.study.cosine_checks import check_cosine_thresholds, check_cosines

SCALES = {
    "cosine": lambda z: np.tanh(0.05 + 0.09 * z),
    "cosine, 3 decimals": lambda z: np.tanh(0.05 + 0.09 * z).round(3),
    "cosine, 2 decimals": lambda z: np.tanh(0.05 + 0.09 * z).round(2),
    "cosine, 1 decimal": lambda z: np.tanh(0.05 + 0.09 * z).round(1),
    "whole numbers": lambda z: (22 + 8 * z).round(),
    "0 to 100, cut off": lambda z: (10 + 14 * z).clip(0, 100).round(),
    "probability": lambda z: 1 / (1 + np.exp(4 - 2 * z)),
    "skewed": lambda z: np.exp(0.5 * z),
    "distance": lambda z: np.sqrt(2 - 2 * np.tanh(0.05 + 0.09 * z)),
    "distance, 2 decimals": lambda z: np.sqrt(2 - 2 * np.tanh(0.05 + 0.09 * z)).round(2),
    "distance, whole numbers": lambda z: (100 - 7 * z).clip(0).round(),
}
"""From a score whose impostors are standard normal to a vendor's."""
COARSE = ("2 decimals", "1 decimal", "whole numbers", "cut off")
"""On these scales ties at a threshold do move rates, so a sound config has a `match_rule`."""


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> int:
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def group_of_scores(
    rng: np.random.Generator,
    name: str,
    people: int,
    photos: int,
    separation: float,
    impostors: int | None,
    genuine_spread: float = 1.0,
) -> pd.DataFrame:
    """Return all genuine pairs of one group, and all its impostor pairs or a sample of them."""
    a, b = np.array([*combinations(range(photos), 2)]).T[:, None] + photos * np.c_[:people]
    first, second = np.triu_indices(people * photos, 1)
    others = np.flatnonzero(first // photos != second // photos)
    others = rng.permutation(others)[:impostors]
    a, b = np.r_[a.ravel(), first[others]], np.r_[b.ravel(), second[others]]
    one, other = a // photos, b // photos
    same = one == other
    hard, common = rng.normal(size=(2, people))
    alike = rng.normal(size=(people, people))[one, other]
    noise = rng.normal(size=len(a))
    impostor = 0.3 * (common[one] + common[other]) + 0.5 * alike + 0.755 * noise
    genuine = separation + genuine_spread * (0.5 * hard[one] + 0.866 * noise)
    table = {"score": np.where(same, genuine, impostor), "same": same.astype(int), "group": name}
    for side, photo in ("a", a), ("b", b):
        table[f"identity_{side}"] = [f"{name}{index // photos}" for index in photo]
        table[f"path_{side}"] = [f"{name}x{index}.jpg" for index in photo]
    return pd.DataFrame(table)


def scores_study(rng: np.random.Generator) -> dict[str, Any]:
    """Return a study of 1 to 5 groups of 4 to 200 people, with or without names and paths."""
    separation, spread = np.exp(rng.uniform(np.log(1), np.log(8))), rng.uniform(0.8, 1.6)
    size, photos, parts = _log_uniform(rng, 4, 200), int(rng.integers(2, 5)), []
    for name in "abcde"[: rng.integers(1, 6)]:
        people = max(4, round(size * rng.uniform(0.3, 1)))
        impostors = people * _log_uniform(rng, 2, 40)
        apart = separation * rng.uniform(0.95, 1.2)
        parts.append(group_of_scores(rng, name, people, photos, apart, impostors, spread))
    table, kind = pd.concat(parts, ignore_index=True), str(rng.choice([*SCALES]))
    table["score"] = SCALES[kind](table["score"])
    absent = [name for name in ("identity", "path") if rng.random() < 0.4]
    table = table.drop(columns=[f"{name}_{side}" for name in absent for side in "ab"])
    keys: dict[str, Any] = {"table": table, "higher_is_same": "distance" not in kind}
    if rng.random() < 0.7:  # anywhere from an FMR of 25% to one of 1 in 100,000
        keys["thresholds"] = [float(f"{SCALES[kind](np.float64(rng.uniform(0.7, 4.3))):.2g}")]
        if kind.endswith(COARSE):
            keys["match_rule"] = ">="
    return keys | {"folds": 2}


def embeddings_study(rng: np.random.Generator) -> dict[str, Any]:
    """Return a study of 1 to 5 groups of 6 to 150 people, with 16 to 512 dimensions."""
    dimensions, size = _log_uniform(rng, 16, 512), _log_uniform(rng, 6, 150)
    # The cosine of a genuine pair, in standard deviations of the impostors'.
    genuine = min(np.exp(rng.uniform(np.log(1), np.log(10))) / np.sqrt(dimensions), 0.9)
    groups = "abcde"[: rng.integers(1, 6)]
    group = np.repeat([*groups], [max(6, round(size * rng.uniform(0.3, 1))) for _ in groups])
    person = np.repeat(np.arange(len(group)), rng.integers(2, 6, len(group)))
    vectors = np.sqrt(genuine) * rng.normal(size=(len(group), dimensions))[person]
    vectors += np.sqrt(1 - genuine) * rng.normal(size=vectors.shape)
    vectors += rng.choice([0, 0, 0.5, 2]) * rng.normal(size=dimensions)  # as dlib's share a mean
    table = pd.DataFrame({"identity": [f"p{index}" for index in person], "group": group[person]})
    keys = {"table": table, "embeddings": vectors.astype(rng.choice(["float16", "float32"]))}
    if rng.random() < 0.7:
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        fisher = np.arctanh((unit @ unit.T)[person[:, None] != person])
        keys["thresholds"] = [round(np.tanh(fisher.mean() + rng.uniform(1, 4) * fisher.std()), 3)]
    return keys | {"folds": 2}


CLEAN = {"three of scores to one of embeddings": [*[scores_study] * 3, embeddings_study]}
UNNAMED = {"paths alone": ["path_a", "path_b"], "neither paths nor identities": []}


def checked(table: pd.DataFrame, embeddings: np.ndarray | None = None, **keys: Any) -> Dataset:
    """Take a study through its reader and every doubt, as far as the scores."""
    sources: dict[str, Any] = {"pairs": sheet_from_frame(table, "the table")}
    if embeddings is not None:
        sources = {"table": sources["pairs"], "embeddings": embeddings}
    keys |= {key: key for key in sources}
    keys["format"] = "scores" if embeddings is None else "embeddings"
    settings = replace(check_config({"datasets": {"d": keys}}).datasets["d"], **sources)
    dataset = read_dataset(settings)
    if embeddings is not None:
        photos = pd.DataFrame(dataset.labels(), dtype="str").assign(status="ok")
        cap, impostors = settings.max_genuine_per_identity, settings.impostors
        pairs = pair_list.generated(photos, settings.folds, 0, cap, impostors).pairs
        listed = pair_list.scored(pairs, Embeddings.of([*photos["path"]], embeddings, {}), True)
        check_cosines(listed, settings.confirm)
        check_cosine_thresholds(listed, settings.thresholds, settings.confirm)
    return dataset


def false_alarms(kinds: Sequence[Callable], studies: int, seed: int = 0) -> pd.Series:
    """Print each study that stops, or that loses a pair as a repeat, and return their number."""
    alarms = []
    for number in range(seed, seed + studies):
        study = kinds[number % len(kinds)](np.random.default_rng(number))
        try:
            pairs = checked(**study).pairs
        except InputError as error:
            alarms.append(f"{number}: {error}")
        else:
            if pairs and len(pairs) < len(study["table"]):
                alarms.append(f"{number}: {len(study['table']) - len(pairs)} pairs were left out.")
    print(*alarms, sep="\n")
    return pd.Series({"false alarms": len(alarms)})


def called_biased(columns: list[str], studies: int, seed: int = 0) -> pd.Series:
    """Audit two groups from one distribution, with all their pairs or a sample of the impostors."""
    keys, named = {"target_fmr": [0.01], "calibrators": [], "resamples": 100, "folds": 2}, []
    for number in range(seed, seed + studies):
        rng = np.random.default_rng(number)
        people, impostors = ((15, None), (30, None), (60, 3000), (200, 3000))[number % 4]
        table = pd.concat(group_of_scores(rng, name, people, 4, 3.5, impostors) for name in "ab")
        result = evenface.measure(table[["score", "same", "group", *columns]], **keys)
        named.append(bool(result.summary["answers"]["named"]))
    return pd.Series({"a group is named": np.mean(named)})
