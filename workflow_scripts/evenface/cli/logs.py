"""`evenface init` on the log of a deployed system: knowing one, and choosing its period."""

import numpy as np

from evenface.cli.draft import Draft
from evenface.cli.headers import Table, names_for
from evenface.data.records import Dataset
from evenface.util import groups

COLUMNS = ("identity", "time", "accepted", "score", "transaction", "attack")
SHORTEST_SPANS = {"month": 120, "week": 21, "day": 0}
"""The days that a log must span for each period, so that it has a reference and some later ones."""
MOST_GROUPS = 24


def is_log(table: Table) -> bool:
    """Tell whether a table has users, times and decisions, or scores that are not of pairs."""

    def has(ours: str) -> bool:
        return ours in table.named or not table.cells.keys().isdisjoint(names_for(ours))

    of_photos_or_pairs = has("path") or has("same")
    decides = "accepted" in {*table.cells, *table.named} or (
        (has("accepted") or has("score")) and not of_photos_or_pairs
    )
    return has("identity") and has("time") and decides and not has("identity_a")


def describe(dataset: Dataset, draft: Draft) -> None:
    """Say what the log holds, and choose its period."""
    attempts = dataset.attempts
    assert attempts is not None
    first, last = attempts.day.min(), attempts.day.max()
    users = len(attempts.identity.distinct)
    draft.facts.append(
        f"A log of {len(attempts):,} attempts by {users:,} users, {first} to {last}."
    )
    sizes = np.unique([group for _, group in dataset.people()], return_counts=True)
    for name, count in [*zip(*sizes, strict=True)][:MOST_GROUPS]:
        if len(sizes[0]) > 1 or name != groups.UNKNOWN:
            draft.facts.append(f"Group '{name}': {count:,} users.")
    if attempts.attack.any():
        draft.facts.append(f"Attacks, which are kept apart from users: {attempts.attack.sum():,}.")
    if (attempts.transaction < 0).all():
        draft.guesses.append("No column marks retries, so each attempt counts as a transaction.")
    days = (last - first).astype(int)
    period = next(name for name, shortest in SHORTEST_SPANS.items() if days >= shortest)
    draft.keys["period"] = period
    draft.reasons["period"] = "Rates are followed by day, week, month or quarter."
    reason = (
        "The end of the periods that later ones are set against. The default is the first third."
    )
    draft.offers["reference_until"] = str(first + (last - first) // 3), reason
    draft.guesses += dataset.notes
