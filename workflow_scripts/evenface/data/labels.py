"""Names of groups, and the words that stand for a missing label."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from evenface.data.columns import Column
from evenface.data.records import Photo
from evenface.data.sheets import Sheet, column_key
from evenface.data.values import MISSING, names
from evenface.errors import InputError, suggest
from evenface.util import groups

NO_LABEL = MISSING | {
    *("?", "??", "-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "n.a.", "(null)", "(blank)", "nil"),
    *("missing", "undefined", "unspecified", "unk", "not available", "not specified"),
    *(
        "n.a",
        "n/d",
        "<null>",
        "(missing)",
        "<missing>",
        "(none)",
        "(unknown)",
        "(empty)",
        "no data",
    ),
    *("not known", "not stated", "not given", "not provided", "not recorded", "not reported"),
    *("not applicable", "unlabeled", "unlabelled", "#value!", "#ref!", "#name?", "#null!"),
}
"""What programs and people write for a missing label, in lower case."""
EITHER_WAY = {"NA", "Na", "na", "Nan"}
"""Of those, the spellings that are real names too: North America, Namibia, a Thai province."""
MAY_BE_NONE = re.compile(
    "glass|wear|mask|occlu|make_?up|beard|hair|mo?ustache|cover|accessor|(?<![a-z])hat|veil|attack|"
    "spoof|blur|filter|compress|disab|impair|religio|tattoo|pierc|disguise"
)
"""The names of columns in which `None` is a value like any other."""
DEMOGRAPHIC = re.compile(
    r"(?<![a-z])(rac(e|ial)|sex|(sub)?groups?|cohort|region|country|origin|colou?r|monk)(?![a-z])|"
    "ethnic|gender|skin|demograph|nationalit|ancestr|fitzpatrick|continent"
)
"""The names of columns that usually hold groups of people."""


def without_missing(labels: Column[str], column: str) -> Column[str]:
    """Return a column with its words for a missing label made empty. `EITHER_WAY` are kept."""
    real = set(EITHER_WAY)
    if MAY_BE_NONE.search(column):
        real |= {"None", "none", "NONE", "nil"}
    elif not DEMOGRAPHIC.search(column):
        real.add("none")  # no program writes that
    if "+" in labels:
        real.add("-")
    return labels.map(
        lambda label: "" if label.casefold() in NO_LABEL and label not in real else label
    )


class GroupNames:
    """Turns labels into group names, and refuses those that would be misread."""

    def __init__(self) -> None:
        self._spellings: dict[str, tuple[str, str]] = {}

    def of(self, values: Sequence[str], where: str) -> str:
        """Return the group for the values of the `group_by` columns, found at `where`."""
        if not values or any(value.casefold() in ("", groups.UNKNOWN) for value in values):
            return groups.UNKNOWN
        name = " ".join(" ".join(values).split())
        if name in (groups.ALL, groups.MIXED):
            raise InputError(
                f"{where}: the results use '{groups.ALL}' for everyone and '{groups.MIXED}' for "
                f"pairs across groups, so no group can be called '{name}'. Rename it; "
                f"'{name.title()}' will do."
            )
        plain = unicodedata.normalize("NFKC", name).casefold()
        plain = re.sub(r"(?<=\w)[_-](?=[^\W\d])", " ", plain)
        plain = re.sub(r"(?<=\w)\.0?(?= |$)", "", plain)
        first, first_where = self._spellings.setdefault(plain, (name, where))
        if first != name:
            raise InputError(
                f"{where}: the groups '{name}' and '{first}' ({first_where}) differ only in case, "
                "spacing or punctuation. Spell them alike, or give them different names."
            )
        return name

    def of_rows(self, sheet: Sheet, columns: Sequence[str], reserved: str = "") -> Column[str]:
        """Return each row's group. The `reserved` name is let through, with its usual meaning."""
        if not columns:
            return Column.full(groups.UNKNOWN, len(sheet.numbers))
        cells = [names(sheet, column) for column in columns]
        labels = Column.zipped(*map(without_missing, cells, columns))
        group_of: dict[tuple[str, ...], str] = {(reserved,): reserved} if reserved else {}
        for values, number in zip(labels.distinct, sheet.numbers[labels.first_rows()], strict=True):
            if values not in group_of:
                group_of[values] = self.of(values, f"{sheet.file}, row {number}")
        return labels.map(group_of.__getitem__)


class Demographics:
    """Makes the photos of a public data set, whose default group is race and sex together."""

    def __init__(self, group_by: Sequence[str]) -> None:
        self._group_by = [column_key(column) for column in group_by]
        self._known: dict[tuple[str, ...], tuple[str, dict[str, str]]] = {}

    def photo(self, path: str, identity: str, file: str, **labels: str) -> Photo:
        """Return a photo that has the `labels`, among them `race` and `sex`, as its columns."""
        key = tuple(labels.values())
        if key not in self._known:
            self._known[key] = self._group(labels), labels
        group, columns = self._known[key]
        return Photo(path, identity, group, file, columns)

    def _group(self, labels: dict[str, str]) -> str:
        values = []
        for column in self._group_by:
            if column != "group" and column not in labels:
                raise InputError(
                    f"group_by: this data set has no '{column}'. {suggest(column, labels)}"
                )
            values += [labels["race"], labels["sex"]] if column == "group" else [labels[column]]
        return GroupNames().of(values, "group_by")


def examples(values: Iterable[str], most: int = 3) -> str:
    """Return the first few names, quoted, for a message."""
    values = sorted(values)
    return ", ".join(f"'{name}'" for name in values[:most]) + (
        ", ..." if len(values) > most else ""
    )
