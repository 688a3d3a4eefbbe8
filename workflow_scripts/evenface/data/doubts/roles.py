"""Photos that `roles` leaves out, where the user hardly meant that."""

import re
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from evenface.data.columns import Column
from evenface.data.doubts import Stop
from evenface.data.labels import examples
from evenface.data.roles import ENROLMENT, NEITHER, PROBE
from evenface.util import groups

WITHOUT_ROLE = Stop("without_role", "`roles` leaves out photos that may have been meant for it")


def check_roles(
    column: str,
    values: Column[str],
    roles: Column[str],
    group: Sequence[str],
    confirm: Collection[str],
) -> None:
    """Stop on a value that misspells a role's, and on a group whose values are all other words.

    `values` are those of the `column`, in lower case, and each has its role and group.
    """
    unused = roles.holds(NEITHER)
    if not unused.any():
        return
    marks = values[~unused].distinct
    for value in values[unused].distinct:
        for mark in get_close_matches(value, marks, 1, cutoff=0.8):
            # `session 3` is no slip for `session 2`, nor `half profile` for `profile`.
            if (
                re.sub(r"\d", "", value) != re.sub(r"\d", "", mark)
                and abs(len(value) - len(mark)) < 2
            ):
                WITHOUT_ROLE.unless_confirmed(
                    confirm,
                    f"roles: '{value}' in the column '{column}' ({values.count(value):,} in all) "
                    f"has no role and would be left out, but looks like '{mark}'. Spell them "
                    "alike, or list both under that role.",
                )
    held = set(Column.zipped(Column.of(group), roles).distinct)
    for name in sorted({name for name, role in held if role == NEITHER} - {*groups.NOT_IN_GAPS}):
        theirs = Column.of(group).holds(name)
        if unused[theirs].sum() > 1 and not held >= {(name, ENROLMENT), (name, PROBE)}:
            WITHOUT_ROLE.unless_confirmed(
                confirm,
                f"roles: the group '{name}' would have no pairs, as its values in the column "
                f"'{column}' ({examples(values[theirs & unused].distinct)}) have no role. List "
                "them under `enrolment` or `probe`.",
            )
