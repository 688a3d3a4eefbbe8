"""The sign of a score. Inside evenface, higher always means the same person.

A user's distances are negated as they come in, and turned back in every table that goes out.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def signed(scores: Any, higher_is_same: bool) -> Any:
    """Turn a number or an array from the user's sign to evenface's, or back."""
    return scores if higher_is_same else 0 - scores  # which, unlike a minus, never gives -0.0


def for_user(table: "pd.DataFrame", higher_is_same: bool) -> "pd.DataFrame":
    """Return a table of raw scores and thresholds in the user's sign, with its match rule."""
    columns = table.columns.intersection(["threshold", "lowest_match", "score"])
    table = table.assign(**{name: signed(table[name], higher_is_same) for name in columns})
    if "match_rule" in table and not higher_is_same:
        table["match_rule"] = table["match_rule"].str.replace(">", "<")
    return table
