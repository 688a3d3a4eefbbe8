"""A user's own folds that follow the groups."""

from collections.abc import Collection

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.records import Pairs
from evenface.util import groups

FOLDS_BY_GROUP = Stop("folds_by_group", "the folds follow the groups, which unsettles calibrators")
FEWEST_PAIRS = 20
"""With fewer in a fold, it may hold one group by chance."""


def check_given_folds(source: str, pairs: Pairs, confirm: Collection[str]) -> None:
    """Stop if each group lies in one fold, or each fold holds one group."""
    counts = Column.zipped(pairs.group, pairs.fold).counts()
    cells = [cell for cell in counts if cell[0] not in groups.NOT_IN_GAPS]
    names, folds = ({cell[side] for cell in cells} for side in (0, 1))
    enough = len(pairs) >= FEWEST_PAIRS * len(folds)
    if min(len(names), len(folds)) > 1 and len(cells) in (len(names), len(folds)) and enough:
        FOLDS_BY_GROUP.unless_confirmed(
            confirm,
            f"{source}: the column `fold` follows the groups. A calibrator would be tested on a "
            "group that it has not seen, or seen less than the others. Remove that column, to have "
            "folds made with every group in each.",
        )
