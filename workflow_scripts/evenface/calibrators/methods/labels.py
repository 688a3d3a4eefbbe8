"""Names of groups and people as numbers, and as arrays that a calibrator's file can hold."""

import hashlib
import json

import numpy as np

from evenface.calibrators.contract import Pairs, as_text
from evenface.errors import InputError
from evenface.util.groups import NOT_IN_GAPS

GLOBAL = -1
"""The code of whatever is in no known group. As an index it picks a table's last, global row."""


def group_names(pairs: Pairs) -> list[str]:
    """Return, in order, the real groups that have a pair of their own."""
    group_a, group_b = pairs.groups()
    return sorted(set(group_a[group_a == group_b].tolist()) - {*NOT_IN_GAPS})


def groups_to_compare(pairs: Pairs, method: str) -> list[str]:
    """Return `group_names`, for a method that has nothing to learn from fewer than two."""
    names = group_names(pairs)
    if len(names) < 2:
        raise InputError(
            f"The calibrator '{method}' compares groups, but the calibration pairs hold "
            f"{len(names)}. Label at least two groups, or leave this calibrator out."
        )
    return names


def codes_of(groups: np.ndarray, names: list[str]) -> np.ndarray:
    """Return where each group stands among `names`, or GLOBAL."""
    codes = np.full(len(groups), GLOBAL, dtype=np.int64)
    for code, name in enumerate(names):
        codes[groups == name] = code
    return codes


def pair_codes(pairs: Pairs, names: list[str]) -> np.ndarray:
    """Return the code of the group that holds both of a pair's faces, or GLOBAL."""
    a, b = (codes_of(side, names) for side in pairs.groups())
    return np.where(a == b, a, GLOBAL)


def pack(names: list[str]) -> np.ndarray:
    """Return the names as the bytes of a JSON list."""
    return np.array(bytearray(json.dumps(names).encode()), dtype=np.uint8)


def unpack(packed: np.ndarray) -> list[str]:
    """Undo `pack`."""
    return json.loads(packed.tobytes())


def fingerprints(identities: np.ndarray) -> np.ndarray:
    """Return 64 bits of each name's hash, which stand for it in a fit. No file may get them."""
    names = as_text(identities).tolist()
    digests = {name: hashlib.sha256(name.encode()).digest()[:8] for name in set(names)}
    return np.frombuffer(bytearray().join(map(digests.__getitem__, names)), dtype="<i8")
