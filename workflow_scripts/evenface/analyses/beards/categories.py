"""The three beard areas, and the six categories of pairs that they make."""

from itertools import combinations_with_replacement

import numpy as np

AREAS = ("CA", "CS", "S2S")
"""Chin area, clean shaven and side to side. A photo's area is its position here."""

SIDES = tuple(combinations_with_replacement(range(len(AREAS)), 2))
"""The two areas of each category."""

CATEGORIES = tuple(f"{AREAS[a]}-{AREAS[b]}" for a, b in SIDES)

CATEGORY_OF = np.array(
    [[SIDES.index((min(a, b), max(a, b))) for b in range(len(AREAS))] for a in range(len(AREAS))]
)
"""The position of the category of any two areas."""
