"""The requirements of the gate's standard, each with its outcome: `requirements.csv`."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import pandas as pd

from evenface.data.breakdown_settings import BreakdownSettings
from evenface.data.settings import DatasetSettings
from evenface.exhibits.display_names import attribute_label
from evenface.exhibits.findings import Check, GateSettings
from evenface.exhibits.outcomes import CheckOutcome, worst_outcome
from evenface.exhibits.standards import STANDARDS, Standard
from evenface.report.gate import GateResult
from evenface.study.results import Results
from evenface.util.groups import ALL
from evenface.util.names import DIFFERENCE, EXTERNAL, LOG
from evenface.util.schema import Schema, number, text, value

REQUIREMENTS = Schema(
    "requirements.csv",
    "each data set, model, requirement of `gate.standard` and attribute",
    [
        text("requirement", "The gate's key, or the name of what evenface does not test"),
        text("attribute", "The attribute whose groups it is on. Empty if it is on everyone"),
        number("limit", "The limit that was applied"),
        number("value", "The highest value among those that decide the outcome"),
        text("outcome", "`kept`, `broken`, `unproven` or `not_tested`"),
        value("group", "The group that has that value", of="attribute"),
        number("threshold", "The threshold at which it was measured"),
        number("standard_limit", "The standard's own limit, which the gate's key may override"),
        text("dataset", "The data set. Empty for what no study tests"),
        text("model", "The model or system"),
    ],
)


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """A row of `requirements.csv`."""

    requirement: str
    attribute: str = ""
    limit: float
    value: float = math.nan
    outcome: CheckOutcome | Literal["not_tested"] = "not_tested"
    group: str = ""
    threshold: float = math.nan
    standard_limit: float
    dataset: str = ""
    model: str = ""


def requirements(
    gate: GateSettings | None,
    result: GateResult | None,
    studies: Sequence[Results],
    datasets: Mapping[str, DatasetSettings],
) -> list[Requirement]:
    """Return the rows of the gate's standard, which are none if there is none."""
    if gate is None or result is None or gate.standard is None:
        return []
    standard, rows = STANDARDS[gate.standard], []
    judged = [(results.dataset, results.model) for results in studies]
    judged += [(name, EXTERNAL) for name, settings in datasets.items() if settings.format == LOG]
    for dataset, model in judged:
        settings = datasets[dataset].under(model)
        of_study = result.checks_of(dataset, model)
        for key, limit in standard.limits.items():
            of_key = [check for check in of_study if check.limit == key]
            for attribute, deciding in _by_attribute(standard, key, of_key, settings):
                rows.append(
                    Requirement(
                        requirement=key,
                        attribute=attribute,
                        limit=gate.limits[key],
                        standard_limit=limit,
                        dataset=dataset,
                        model=model,
                        **_result(deciding),
                    )
                )
    for name, (_, stated) in standard.untested.items():
        limit = stated or math.nan
        rows.append(Requirement(requirement=name, limit=limit, standard_limit=limit))
    return rows


def requirements_table(rows: Sequence[Requirement]) -> pd.DataFrame:
    """Return the rows as `requirements.csv` holds them."""
    return pd.DataFrame(map(asdict, rows), columns=REQUIREMENTS.names)


def _by_attribute(
    standard: Standard, key: str, checks: Sequence[Check], settings: DatasetSettings
) -> Iterator[tuple[str, Sequence[Check]]]:
    """Yield the attributes that were judged, and then the standard's that no column holds."""
    if key in standard.of_everyone:
        yield "", checks
        return
    judged = dict.fromkeys(check.attribute for check in checks)
    breakdowns = BreakdownSettings.of(settings)
    for attribute in judged:
        label = attribute_label(attribute, breakdowns.sides_of(attribute))
        yield label, [check for check in checks if check.attribute == attribute]
    columns = [name for attribute in judged for name in attribute.split(", ")]
    # The years between two photos say nothing of how old a person is.
    columns = [name for name in columns if breakdowns.sides.get(name) != DIFFERENCE]
    columns += settings.group_by if "group" in judged else ()
    words = set(re.findall("[a-z]+", " ".join(columns).casefold()))
    for attribute, names in standard.attributes.items():
        if words.isdisjoint(names):
            yield attribute, []


def _result(checks: Sequence[Check]) -> dict[str, Any]:
    if not checks:
        return {}
    outcome = worst_outcome(check.outcome for check in checks)
    deciding = [check for check in checks if check.outcome == outcome]
    highest = max(deciding, key=lambda check: -1 if math.isnan(check.value) else check.value)
    group = "" if highest.group == ALL else highest.group
    threshold = highest.measured_at.get("threshold", math.nan)
    return {"outcome": outcome, "value": highest.value, "group": group, "threshold": threshold}
