"""Quick fits, and simulated people to try them on."""

import numpy as np

from evenface.calibrators.catalogue import create
from evenface.calibrators.simulated import cosines, people, unit  # noqa: F401

SHORT_SCHEDULES = {
    "faircal": {"clusters": 4},
    "fsn": {"clusters": 4},
    "ac_mlp": {"min_steps": 100, "epochs": 1},
    "frappe": {"steps": 20, "batch_size": 128},
    "ftc": {"epochs": 2},
    "agenda": {"width": 32, "identity_epochs": 3, "discriminator_epochs": 1, "rounds": 2},
    "pass": {"width": 32, "identity_epochs": 3, "discriminator_epochs": 1, "rounds": 2},
}


def quick(name, seed=0, **settings):
    """Return a calibrator whose fit takes a moment."""
    return create(name, {**SHORT_SCHEDULES.get(name, {}), **settings}, seed)


def pooled(name):
    """Return a `quick` calibrator in the form that is shipped."""
    calibrator = quick(name)
    calibrator.pooled = True
    return calibrator


def fmr_gap(values, pairs, same, fmr=0.1):
    """Return the difference of the first two groups' FMRs at one threshold for all."""
    matches = values > np.quantile(values[~same], 1 - fmr)
    first, second = (matches[~same & (pairs.group_a == f"group {g}")].mean() for g in (0, 1))
    return abs(first - second)


def same_order(values, expected):
    """Say whether one strictly rising map takes `expected` to `values`."""
    return bool((np.diff(values[np.argsort(expected)]) > 0).all())
