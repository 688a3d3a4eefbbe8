"""A base for the code that turns one study's results into tables and figures."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from evenface.exhibits import Picture, Table, style
from evenface.exhibits.cells import Body
from evenface.study.results import Results


@dataclass
class Builder:
    """Captions each exhibit with its model and data set, and writes figures into `folder`."""

    results: Results
    folder: Path

    def table(
        self, name: str, title: str, caption: str, body: Body, folded: bool = False, names: int = 1
    ) -> Table:
        """Return a table whose first `names` columns name its rows."""
        return Table(name, title, f"{self.results.subject} {caption}", *body, names, folded)

    def picture(
        self, name: str, title: str, caption: str, figure: Figure, folded: bool = False
    ) -> Picture:
        """Write the figure, and return its entry in the report."""
        style.save(figure, self.folder, name)
        return Picture(name, title, f"{self.results.subject} {caption}", folded)
