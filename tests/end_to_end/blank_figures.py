"""For tests that look at no figure: each is built and gets its files, but they stay blank.

Laying figures out and drawing them takes half of a small run.
"""

from contextlib import contextmanager
from unittest.mock import patch

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine


@contextmanager
def blank_figures():
    save = Figure.savefig

    def save_blank(_, *arguments, **options):
        save(Figure((1, 1)), *arguments, **options)

    with (
        patch.object(Figure, "savefig", save_blank),
        patch.object(ConstrainedLayoutEngine, "execute", lambda *_: None),
    ):
        yield
