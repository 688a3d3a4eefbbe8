"""Maps from a pair of faces to the probability that they show one person.

`contract` says what the methods share, `catalogue` names the built-in ones, and `storage` saves
them. Snakemake's environment imports every method's module, and holds numpy but no scipy or torch.
"""

from evenface.calibrators.contract import Calibrator, Pairs
from evenface.calibrators.entry import Entry

__all__ = ["Calibrator", "Entry", "Pairs"]
