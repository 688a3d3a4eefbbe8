"""Validating the arguments of a saved calibrator's methods, and shaping them for `Pairs`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evenface.calibrators.contract import COSINE_ROUNDING, as_text
from evenface.errors import InputError
from evenface.util.groups import NOT_IN_GAPS, UNKNOWN

_UNIT_ROUNDING = 1e-3
"""Wide enough for unit vectors that were stored as float16."""


def embeddings(
    a: ArrayLike, b: ArrayLike, dimensions: int, model: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of `a` and then those of `b` at unit length, and their original lengths."""
    first, second = np.atleast_2d(numbers(a, "a"), numbers(b, "b"))
    for name, side in (("a", first), ("b", second)):
        if side.shape[1:] != (dimensions,):
            raise InputError(
                f"'{name}' has the shape {side.shape}, but this calibrator takes rows of "
                f"{dimensions} dimensions from the model '{model}'. Embed the faces with that."
            )
    if len(first) != len(second):
        raise InputError(
            f"'a' has {len(first)} rows and 'b' has {len(second)}. Give each a row for each pair."
        )
    vectors = np.concatenate([first, second])
    lengths = np.linalg.norm(vectors, axis=1)
    if (broken := np.flatnonzero(~np.isfinite(lengths) | (lengths == 0))).size:
        raise InputError(
            f"An embedding of pair {broken[0] % len(first)} is all zeros, or not finite. "
            "Leave out the pairs whose faces have no embedding."
        )
    return (vectors / lengths[:, None]).astype(np.float32), lengths


def norms(given: Any, lengths: np.ndarray) -> np.ndarray:
    """Return the norm of each row of `embeddings`: the given one, or else its own length."""
    if given is not None:
        return numbers(_sides(given, len(lengths) // 2, "norms", shared=False), "norms").ravel()
    unit = np.abs(lengths.reshape(2, -1) - 1) < _UNIT_ROUNDING
    if unit.size and unit.all(axis=1).any():
        raise InputError(
            "This calibrator reads each embedding's norm, but these have unit length. Pass the "
            "model's output as it came, or norms=(norms_a, norms_b)."
        )
    return lengths


def conditions(given: Any, count: int, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Return each named condition for each row of `embeddings`. NaN and None are unknown."""
    if not names:
        return {}
    wanted = f"This calibrator reads each photo's {', '.join(names)}."
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InputError(
            f"{wanted} Pass conditions=(conditions_a, conditions_b), each a data frame with a row "
            "for each pair, or a dict of such columns."
        )
    columns = {}
    for name in names:
        try:
            sides = tuple(side[name] for side in given)
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{wanted} 'conditions' lacks the column '{name}'.") from error
        columns[name] = numbers(_sides(sides, count, name, shared=False), name).ravel()
        if np.isinf(columns[name]).any() or (columns[name] < 0).any():
            raise InputError(
                f"Some values of '{name}' are negative or infinite, unlike those of the study. "
                "Measure them as evenface does, and give NaN for one that is unknown."
            )
    return columns


def groups(given: Any, count: int, known: Sequence[str]) -> np.ndarray:
    """Return the groups of the a's and of the b's. A blank is `unknown`."""
    if given is None:
        raise InputError(
            f"This calibrator must be told each pair's group. Pass groups=, from: {_listed(known)}."
        )
    sides = as_text(_sides(given, count, "groups", shared=True))
    sides = np.where(sides == "", UNKNOWN, sides)
    # A misspelt group would get the global map, and with it another FMR, without a word.
    if unseen := sorted(set(sides.ravel().tolist()) - {*known, *NOT_IN_GAPS}):
        raise InputError(
            f"The study had no group '{unseen[0]}'. Choose from: {_listed(known)}, "
            "the last of which gets the map for everyone."
        )
    return sides


def scores(given: ArrayLike, cosine: bool, failed: Sequence[float]) -> np.ndarray:
    """Return one score for each pair, none of them a vendor's sign of failure."""
    values = np.atleast_1d(numbers(given, "scores"))
    if values.ndim > 1:
        raise InputError(f"'scores' has the shape {values.shape}. Give one score for each pair.")
    if (rows := np.flatnonzero(np.isin(values, failed))).size:
        raise InputError(
            f"Pair {rows[0]} has the score {values[rows[0]]:g}, which means that the vendor "
            "could not compare it. Leave such pairs out."
        )
    if cosine and (np.abs(values) > 1 + COSINE_ROUNDING).any():
        raise InputError(
            "This calibrator was fitted on cosines, but some scores lie outside -1 to 1. "
            "Pass the cosine of each pair's embeddings."
        )
    return values


def prior_odds(prior: ArrayLike, count: int) -> np.ndarray:
    """Return the odds of a genuine pair, for all the pairs or for each."""
    values = numbers(prior, "prior")
    if values.shape not in ((), (count,)) or not ((values > 0) & (values < 1)).all():
        raise InputError(
            "'prior' is the share of genuine pairs in your traffic: a number above 0 and below 1, "
            "or one for each pair. 1% is 0.01."
        )
    return values / (1 - values)


def _sides(given: Any, count: int, name: str, shared: bool) -> np.ndarray:
    """Return an array (2, count). If `shared`, one value may stand for both faces of a pair."""
    forms = f"a tuple ({name}_a, {name}_b), or an array of {count} rows and 2 columns"
    problem = InputError(f"'{name}' does not fit the {count} pairs. Give {forms}.")
    arrays = isinstance(given, list) and len(given) == 2 and isinstance(given[0], np.ndarray)
    try:
        if isinstance(given, tuple) or arrays:
            first, second = (np.broadcast_to(np.asarray(side, object), count) for side in given)
            return np.array([first, second])
        values = np.asarray(given, dtype=object)
    except ValueError as error:
        raise problem from error
    if values.shape == (count, 2):
        return values.T
    if shared and values.shape in ((), (count,)):
        return np.broadcast_to(values, (2, count))
    raise problem


def numbers(values: ArrayLike, name: str) -> np.ndarray:
    """Return the argument `name` as float64."""
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"'{name}' is not an array of numbers: {error}") from error


def _listed(known: Sequence[str]) -> str:
    return ", ".join([*known, UNKNOWN])
