"""What the calibrator that is advised would do to each group, at the first screen's threshold."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from evenface.exhibits import Cell, Table
from evenface.exhibits.disparities import FMR, FNMR, PAIR_ERRORS
from evenface.exhibits.display_names import calibrator_label, group_label
from evenface.exhibits.group_rates import DOUBTFUL, ScreenTable, in_percent, rate_cell
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import RAW
from evenface.util.wording import listed

MOST_PRICED = 5
Rates = Mapping[tuple[str, str], Value]
"""By rate and group."""


@dataclass(frozen=True, kw_only=True)
class CalibratorEffect:
    """The rates `now` are the raw score's, so that the first screen gives each rate only once."""

    calibrator: str
    target_fmr: float
    """The target or, for a threshold of the user's, everyone's FMR there."""
    groups: list[str]
    """The one whose rejections rise most comes first."""
    now: Rates
    after: Rates
    change: Rates
    """Paired, on the pairs that a calibrator is judged on."""

    @classmethod
    def of(cls, results: Results, name: str, point: OperatingPoint) -> Self | None:
        """Return it, or None where the calibrator's pairs cannot show the FMR of that threshold."""
        groups = sorted(group for group in results.groups if group not in NOT_IN_GAPS)
        keys = [(rate, group) for rate in PAIR_ERRORS for group in (*groups, ALL)]

        def rates_of(method: str) -> Rates:
            points = results.points(method, point)
            return {
                (rate, g): Value(points[rate][g], supported=points[f"{rate}_supported"][g])
                for rate, g in keys
            }

        if not point.in_use:
            target, after = point.target, rates_of(name)
            change = {(rate, g): results.change(name, rate, target, g) for rate, g in keys}
        else:
            if (table := results.tables.get("at_your_fmr")) is None:
                return None
            here = (table["calibrator"] == name) & (table["your_threshold"] == point.threshold)
            if not here.any():
                return None
            target = table.loc[here, "target_fmr"].iloc[0]
            rows = list(table[here].set_index(["rate", "group"]).reindex(keys).itertuples())
            after = {row.Index: Value(row.value, supported=row.supported) for row in rows}
            change = {
                row.Index: Value(row.difference, math.nan, row.ci_low, row.ci_high, row.supported)
                for row in rows
            }
        now = rates_of(RAW)
        rise = {g: after[FNMR, g].value - now[FNMR, g].value for g in groups}
        groups.sort(key=lambda group: math.inf if math.isnan(rise[group]) else -rise[group])
        return cls(
            calibrator=name, target_fmr=target, groups=groups, now=now, after=after, change=change
        )

    def clearly_raises(self, rate: str, group: str) -> bool:
        """Tell whether a rate rises by more than chance, on enough pairs."""
        change, key = self.change[rate, group], (rate, group)
        rises = self.after[key].value > self.now[key].value
        return bool(rises and change.ci_low > 0 and change.supported != 0)

    def worst(self, rate: str = FMR) -> str:
        """Return the group with the highest rate under it, of those with enough pairs if any."""
        rates = {g: self.after[rate, g] for g in self.groups if self.after[rate, g].value >= 0}
        return max(rates, key=lambda group: (rates[group].supported == 1, rates[group].value))

    def from_to(self, rate: str, group: str) -> str:
        """Return a group's change in words."""
        now, after = (in_percent(rates[rate, group].value) for rates in (self.now, self.after))
        return f"from {now} to {after} in '{group}'"

    def price(self) -> Iterator[str]:
        """Yield sentences on every group's wrong rejections."""
        each = [self.from_to(FNMR, group) for group in self.groups[:MOST_PRICED]]
        yield f"Wrong rejections go {listed(each)}."
        if len(self.groups) > MOST_PRICED:
            yield "The table has every group's price."

    def table(self, told: list[str]) -> ScreenTable:
        """Return each group's rates without and with it."""
        label, keys = calibrator_label(self.calibrator), [*self.groups, ALL]
        headings, rows = {"group": "Group"}, [[Cell.name(group_label(g), g)] for g in keys]
        for rate, kind in PAIR_ERRORS.items():
            headings |= {rate: f"{kind.title} now", f"{rate}_with": f"{kind.title} with it"}
            for group, row in zip(keys, rows, strict=True):
                row += [rate_cell(rates[rate, group]) for rates in (self.now, self.after)]
                if rate == FNMR and self.clearly_raises(rate, group):
                    row[-1].change = "worse"
        cells = [cell for row in rows for cell in row]
        notes = {
            f"{label} is set for the same wrong matches overall, and is measured on the fewer "
            "pairs that it had not seen.": True,
            "✗ Clearly more rejections.": any(cell.change for cell in cells),
            DOUBTFUL: any(cell.unsupported for cell in cells),
        }
        caption = " ".join(note for note, applies in notes.items() if applies)
        table = Table("fix", f"What the calibrator {label} would change", caption, headings, rows)
        return ScreenTable(table, [*told, self.worst(), *self.groups[:MOST_PRICED]])
