"""How often the checks of the data raise a false alarm.

python -m benchmarks.doubts stops       clean studies that stop, of 1,000
python -m benchmarks.doubts unnamed     fair systems called biased without identities, of 100
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import evenface
from benchmarks.clean_studies import embeddings_study, group_of_scores, scores_study
from evenface.config.load import check_config
from evenface.data.formats import read_dataset
from evenface.data.records import Dataset
from evenface.data.sheets import sheet_from_frame
from evenface.errors import InputError
from evenface.faces.embeddings_file import Embeddings
from evenface.study import pair_list
from evenface.study.cosine_checks import check_cosine_thresholds, check_cosines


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


def false_alarms(seeds: range) -> Iterator[str]:
    """Yield a line for each clean study that stops, or that loses a pair as a repeat."""
    for seed in seeds:
        simulate = embeddings_study if seed % 4 == 3 else scores_study
        study = simulate(np.random.default_rng(seed))
        try:
            pairs = checked(**study).pairs
        except InputError as error:
            yield f"{seed}: {error}"
        else:
            if pairs and len(pairs) < len(study["table"]):
                yield f"{seed}: {len(study['table']) - len(pairs)} pairs were left out."


def called_biased(seed: int, columns: list[str]) -> bool:
    """Audit two groups from one distribution, with all their pairs or a sample of the impostors."""
    rng = np.random.default_rng(seed)
    people, impostors = ((15, None), (30, None), (60, 3000), (200, 3000))[seed % 4]
    table = pd.concat(group_of_scores(rng, name, people, 4, 3.5, impostors) for name in "ab")
    keys = {"target_fmr": [0.01], "calibrators": [], "resamples": 100, "folds": 2}
    result = evenface.measure(table[["score", "same", "group", *columns]], **keys)
    return bool(result.summary["answers"]["named"])


def main() -> None:
    """Print the counts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["stops", "unnamed"])
    parser.add_argument("--studies", type=int)
    parser.add_argument("--first-seed", type=int, default=0)
    asked = parser.parse_args()
    studies = asked.studies or (1000 if asked.what == "stops" else 100)
    seeds = range(asked.first_seed, asked.first_seed + studies)
    if asked.what == "stops":
        alarms = [*false_alarms(seeds)]
        print(*alarms, f"False alarms: {len(alarms)} of {studies:,} clean studies.", sep="\n")
        return
    for label, columns in ("paths only", ["path_a", "path_b"]), ("neither", []):
        named = sum(called_biased(seed, columns) for seed in seeds)
        print(f"With {label}, a group is named in {named} of {studies} fair studies.", flush=True)


if __name__ == "__main__":
    main()
