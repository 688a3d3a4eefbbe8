"""Reading back one data set and model's results."""

from collections.abc import Sequence
from pathlib import Path

from evenface.core.results import Results
from evenface.steps.tables import read_results


def read_study(folder: Path, targets: Sequence[float]) -> Results:
    """Read `<dataset>/<model>`."""
    tables = (
        read_results(folder / f"{name}.csv") for name in ("metrics", "operating_points", "gaps")
    )
    return Results(folder.parent.name, folder.name, list(targets), *tables)
