"""The group names that evenface gives a meaning to."""

ALL = "all"
"""Everyone, in tables of results."""

MIXED = "mixed"
"""A pair whose two photos lie in different groups."""

UNKNOWN = "unknown"
"""A photo whose group was left blank."""

NOT_IN_GAPS = (MIXED, UNKNOWN)
"""These are reported like any group, but enter no comparison between groups."""


def of_pair(group_a: str, group_b: str) -> str:
    """Return the group that a pair counts under."""
    if UNKNOWN in (group_a, group_b):
        return UNKNOWN
    return group_a if group_a == group_b else MIXED
