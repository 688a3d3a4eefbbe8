"""One entry of the config's `datasets`, once it is checked. `docs/config.md` explains each key."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evenface.data.sheets import Sheet, column_key
from evenface.stats.population import PAIRS, Population

if TYPE_CHECKING:
    from numpy import ndarray

    from evenface.data.stored_vectors import StoredVectors

SCORE_FILES = ("pairs", "genuine", "impostor", "matrix")
NO_KEYS = (
    *("detector_is_default", "match_rule_is_default", "no_failed_scores"),
    *("called", "has_balanced_list", "fits_can_recognise_people", "calibrators_are_default"),
)
"""The fields that say how the config was typed, or that follow from it."""
PATH_KEYS = (
    "images",
    "table",
    *SCORE_FILES,
    "people",
    "labels",
    "metadata",
    "embeddings",
    "sex_table",
)


@dataclass(frozen=True, kw_only=True)
class Roles:
    """The key `roles`: a column of the photos, and its values that mark each role."""

    column: str
    enrolment: Sequence[str]
    probe: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class DatasetSettings:
    """A field is the key of its name. A key that the format does not take keeps the value below.

    The keys that an analysis declares are not here, unless they name columns that must be read.
    """

    format: str

    # Files. One that is not given is "". From Python, a table or an array may stand for a path.
    images: str = ""
    table: str | Sheet = ""
    pairs: str | Sheet = ""
    genuine: str | Sheet = ""
    impostor: str | Sheet = ""
    matrix: "str | Sheet | ndarray" = ""
    people: str | Sheet = ""
    labels: str | Sheet = ""
    metadata: str = ""
    embeddings: "str | ndarray | StoredVectors" = ""
    sex_table: str = ""

    # How they are read
    header: Sequence[str] = ()
    pairs_header: Sequence[str] = ()
    people_header: Sequence[str] = ()
    labels_header: Sequence[str] = ()
    identity_pattern: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    time_zone: str = ""
    date_order: str = ""
    protocol: str = "frontal_profile"
    higher_is_same: bool = True
    failed_scores: Sequence[float] = ()
    no_failed_scores: bool = False
    """Whether the config says `failed_scores: []`, so that every score is real. This is no key."""
    group_by: Sequence[str] = ("group",)
    roles: Roles | None = None
    confirm: Sequence[str] = ()

    # Networks. A data set without photos has none.
    detector: str | None = None
    detector_is_default: bool = False
    """Whether the config leaves `detector` out. This is no key."""
    crop_template: str | None = None
    face: str = "auto"
    models: Sequence[str] = ()

    # Pairs and thresholds
    folds: int = 10
    has_balanced_list: bool = True
    """False where every pair is chosen for a `compare`. This is no key."""
    hold_out: str = "people"
    max_genuine_per_identity: int = 200
    impostors: str = "within_group"
    evaluation_impostors: str | int = "auto"
    population: Population = PAIRS
    thresholds: Sequence[float] = ()
    match_rule: str = ">"
    match_rule_is_default: bool = True
    """Whether the config leaves `match_rule` out. This is no key."""

    # Columns beyond the group
    report_by: Sequence[str | Sequence[str]] = ()
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)
    sides: Mapping[str, str] = field(default_factory=dict)
    explain_by: Sequence[str] = ()
    discard_by: Sequence[str] = ()

    calibrators: Sequence[str] = ()
    """The data set's own list, or else the run's."""
    calibrators_are_default: bool = False
    """Whether the config lists none. This is no key."""
    fits_can_recognise_people: bool = False
    """Whether any of those reads embeddings or groups. This is no key."""
    per_group_fits: Sequence[str] = ()

    systems: Mapping[str, Self] = field(default_factory=dict)
    """Each system's whole settings. The fields above are then the first one's, the baseline's."""
    called: Mapping[str, Self] = field(default_factory=dict)
    """The whole settings of each of `models` that has `embed` or `compare`. This is no key."""

    @classmethod
    def of(cls, checked: Mapping[str, Any]) -> Self:
        """Build it from the plain values that the config's checks return."""
        systems = checked.get("systems", {})
        keys = next(iter(systems.values()), checked)
        values = {key.name: keys[key.name] for key in fields(cls) if key.name in keys}
        if "roles" in values:
            values["roles"] = Roles(**values["roles"])
        values["called"] = {
            name: cls.of({**keys, **differing, "called": {}})
            for name, differing in keys.get("called", {}).items()
        }
        return cls(**values, systems={name: cls.of(system) for name, system in systems.items()})

    def under(self, model: str | None) -> Self:
        """Return the settings of a system or a called model. Any other has the data set's."""
        return {**self.systems, **self.called}.get(model or "", self)

    def each_system(self) -> list[Self]:
        """Return the settings of each system or, if there are none, of the data set."""
        return [*self.systems.values()] or [self]

    @property
    def files(self) -> dict[str, str]:
        """The path of each file or folder that is named, by its key."""
        sources = {key: getattr(self, key) for key in PATH_KEYS}
        return {key: path for key, path in sources.items() if isinstance(path, str) and path}

    @property
    def pairs_source(self) -> str:
        """What a message calls the files that hold the list of pairs."""
        sources = (getattr(self, key) for key in SCORE_FILES)
        names = ("`matrix`" if hasattr(source, "shape") else str(source) for source in sources)
        return " with ".join(filter(None, names)) or self.images

    @property
    def pairs_file(self) -> Path:
        """`pairs`, for the formats that read it from a file alone."""
        return Path(self.files["pairs"])

    @property
    def breakdowns(self) -> dict[str, list[str]]:
        """The `attribute_columns` of `report_by`."""
        return attribute_columns(self.report_by)

    @property
    def breakdown_columns(self) -> list[str]:
        """The columns that `report_by` names, alone or in an intersection."""
        return list(dict.fromkeys(name for entry in self.breakdowns.values() for name in entry))

    @property
    def condition_columns(self) -> list[str]:
        """The columns that `explain_by` or `discard_by` names."""
        return list(dict.fromkeys(map(column_key, (*self.explain_by, *self.discard_by))))

    @property
    def label_columns(self) -> list[str]:
        """Each column that makes the groups or the roles, or that an analysis is asked to use."""
        roles = [self.roles.column] if self.roles else []
        return list(dict.fromkeys(map(column_key, (*self.group_by, *self.named_columns, *roles))))

    @property
    def named_columns(self) -> dict[str, str]:
        """Each column that an analysis is asked to use, with the first key that names it."""
        keys = dict.fromkeys(self.breakdown_columns, "report_by")
        for key, names in ("explain_by", self.explain_by), ("discard_by", self.discard_by):
            for name in names:
                keys.setdefault(column_key(name), key)
        return keys


def attribute_columns(entries: Iterable[str | Sequence[str]]) -> dict[str, list[str]]:
    """Return each entry's columns as a `Sheet` names them, by the entry's name in the results."""
    each = ([*map(column_key, [entry] if isinstance(entry, str) else entry)] for entry in entries)
    return {", ".join(columns): columns for columns in each}
