"""What a run will ask of a called model, and what that can show. It makes no call."""

from collections import Counter
from pathlib import Path

import numpy as np

from evenface.callers.answers import PhotoFile, journal_of, key_of, photo_files, unanswered
from evenface.callers.environment import user_python
from evenface.callers.pair_choice import ChosenPairs, choose_pairs
from evenface.callers.settings import CalledModel
from evenface.callers.worker import EMBED
from evenface.data.records import Dataset
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.stats.support import MIN_ERRORS
from evenface.util.groups import NOT_IN_GAPS
from evenface.util.wording import percent


def check_place(model: CalledModel) -> None:
    """Refuse a file or an interpreter that is not there."""
    user_python(model.python)
    if (source := model.place[0]).endswith(".py") and not Path(source).is_file():
        raise InputError(
            f"`{model.kind}` names {source}, which does not exist. A relative path starts at "
            f"{Path.cwd()}."
        )


def forecast(
    dataset: Dataset,
    settings: DatasetSettings,
    model: CalledModel,
    seed: int,
    store: Path,
    lowest_target: float,
) -> str:
    """Return a few sentences for the terminal, or refuse a budget that is too small."""
    journal, files = journal_of(model, store), [photo.file for photo in dataset.photos]
    stored = journal.is_file() and journal.stat().st_size > 0
    if known := stored and all(files):
        photos = photo_files(files, store)
    else:  # the number of calls does not depend on the content, which need not be read then
        photos = [PhotoFile.by_name(photo.path) for photo in dataset.photos]
    if model.kind == EMBED:
        model.check_photo_count(len(photos))
        keys, reach = {photo.digest for photo in photos}, ""
    else:
        chosen = choose_pairs(dataset, photos, settings, model, seed)
        keys, reach = {*map(key_of, chosen.calls)}, f" {_reach(chosen, lowest_target)}"
    if stored and not known:
        return f"Up to {len(keys):,} calls will be made, less those that are stored.{reach}"
    new = unanswered(journal, keys)
    text = f"{new:,} calls will be made, and {len(keys) - new:,} stored answers are used."
    source = Path(model.place[0])
    if stored and source.is_file() and _modified(source) > _modified(journal):
        text += f" {source} is newer than those. If it now answers otherwise, change `version`."
    return text + reach


def _modified(file: Path) -> int:
    return file.stat().st_mtime_ns


def _reach(chosen: ChosenPairs, lowest_target: float) -> str:
    """Say how low a rate the pairs can measure: one at which `MIN_ERRORS` errors are expected."""
    pairs, sentences = chosen.pairs, []
    groups = np.array([*pairs.group])
    for same, kind, rate in (False, "impostor", "an FMR"), (True, "genuine", "an FNMR"):
        rows = pairs.same == same
        counts = Counter(groups[rows].tolist())
        sizes = [count for group, count in counts.items() if group not in NOT_IN_GAPS]
        fewest, most = (end(sizes or counts.values()) for end in (min, max))
        each = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        sentences.append(
            f"The study takes {rows.sum():,} of {chosen.weight[rows].sum():,.0f} {kind} pairs, "
            f"{each} a group, which can show {rate} of {percent(min(MIN_ERRORS / fewest, 1))} or "
            "more in every group."
        )
    sampled = Counter(groups[~pairs.same & (chosen.weight > 1)].tolist())
    if sampled and (factor := MIN_ERRORS / lowest_target / min(sampled.values())) > 1:
        needed = min(factor * len(pairs), chosen.weight.sum())
        sentences.append(
            f"For the target FMR of {percent(lowest_target)}, raise `max_calls` to about "
            f"{float(f'{needed:.2g}'):,.0f}."
        )
    return " ".join(sentences)


def sampling_note(model: CalledModel) -> str:
    """Return what a reader of the report must know of a matcher's pairs."""
    return (
        f"The system was asked for at most {model.most_pairs:,} pairs, which "
        "the groups share evenly. Error rates are weighed back to all pairs, and probabilities "
        "and the papers' metrics to a balanced list. Calibrators that need embeddings are left "
        "out. The others are tested on other pairs than they were fitted on, but an impostor "
        "pair's two people may lie in two folds."
    )
