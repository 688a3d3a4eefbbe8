"""FH37K's 22 attributes and the paper's Algorithm 1, as data. The rest follows from this file.

The rules leave 2,517 valid label sets. Three of the 37,565 published rows lack a length and so
fail: 017362.jpg, 068270.jpg and 0_198495.jpg. They are counted, and used as they are. The published
file's counts of positives differ from the paper's Table 6 by up to 23.
"""

from itertools import combinations, product

GROUPS = {
    "area": {
        "clean_shaven": "Clean_shaven",
        "chin_area": "Chin_area",
        "side_to_side": "Side_to_side",
        "area_not_visible": "Beard_area-Info_not_vis",
    },
    "length": {
        "five_o_clock_shadow": "5_o_clock_shadow",
        "short": "Short",
        "medium": "Medium",
        "long": "Long",
        "length_not_visible": "Bread_length-Info_not_vis",
    },
    "mustache": {
        "mustache_none": "Mustache-None",
        "mustache_isolated": "Isolated",
        "mustache_connected": "Mustache-Connected_to_beard",
        "mustache_not_visible": "Mustache-Info_not_vis",
    },
    "sideburns": {
        "sideburns_none": "Sideburns-None",
        "sideburns_present": "Sideburns_present",
        "sideburns_connected": "Sideburns-Connected_to_beard",
        "sideburns_not_visible": "Sideburns-Info_not_vis",
    },
    "bald": {
        "not_bald": "False",
        "bald_top_only": "Top_only",
        "bald_top_and_sides": "Top_and_sides",
        "bald_sides_only": "Sides_only",
        "bald_not_visible": "Bald-Info_not_vis",
    },
}
"""Each group's attributes, with their headers in the label file as its authors spelt them."""

HEADERS = {name: header for group in GROUPS.values() for name, header in group.items()}
ATTRIBUTES = tuple(HEADERS)
"""The order of every label row and of a network's outputs."""

BEARD_AREAS = {"CS": "clean_shaven", "CA": "chin_area", "S2S": "side_to_side"}

PARTLY_VISIBLE = ("area_not_visible", "length_not_visible")
"""These may stand beside another attribute of their group. No others may."""

EXCLUSIVE = (
    *(
        pair
        for group in GROUPS.values()
        for pair in combinations([name for name in group if name not in PARTLY_VISIBLE], 2)
    ),
    *product(["clean_shaven"], [*GROUPS["length"], "mustache_connected", "sideburns_connected"]),
    ("chin_area", "sideburns_connected"),
    *product(
        ["sideburns_present", "sideburns_connected"], ["bald_top_and_sides", "bald_sides_only"]
    ),
)
"""Pairs that cannot both be positive."""

REQUIRES = {
    "chin_area": tuple(GROUPS["length"]),
    "side_to_side": tuple(GROUPS["length"]),
    "mustache_connected": ("chin_area", "side_to_side"),
    "sideburns_connected": ("side_to_side",),
}
"""Where the key is positive, so is at least one of its values."""

STANDS_IN = {"length": ("clean_shaven",)}
"""Every group needs a positive: one of its own, or one of these."""
