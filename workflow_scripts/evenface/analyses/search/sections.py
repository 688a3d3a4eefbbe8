"""Searching a gallery: the rates, who is in the gallery, and three curves."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from evenface.analyses.search import figures as search
from evenface.analyses.search.findings import counts_of, settings_of, title_of
from evenface.calibrators.production import ShippedCalibrator
from evenface.exhibits import Cell, Picture, Section, Table, cells, style
from evenface.exhibits.builder import Builder
from evenface.exhibits.cells import Body
from evenface.exhibits.display_names import group_label
from evenface.study.results import OperatingPoint, Results, Value
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import RAW

INTRODUCTION = (
    "A search compares one photo, the probe, with every entry of a gallery. FPIR is the share of "
    "searches for someone who is not enrolled that return anyone. FNIR is the share of searches "
    "for an enrolled person that do not return them above the threshold and within the rank. Both "
    "are averaged over every gallery that can be drawn from the enrolled people, so a gallery has "
    "their mix of groups. A search counts under the group of its probe."
)
COUNTS = {
    "entries": "Enrolled",
    "distractors": "Of those, without a probe",
    "probes": "Probes",
    "probes_without_entry": "Of those, not enrolled",
    "lost_mated_searches": "Searches lost to failed photos",
}


class SearchSection(Builder):
    """Builds the section from the tables of `analyses/search/identification.py`."""

    def build(self) -> Section:
        """Return it."""
        style.find_fonts(counts_of(self.results).index)
        exhibits: list[Table | Picture] = [*self._rates(), *self._curves(), self._gallery()]
        exhibits += self._calibrators()
        return Section("Searching a gallery", exhibits, INTRODUCTION)

    def _rates(self) -> Iterator[Table]:
        for point, rows in settings_of(self.results):
            caption = f"The raw score. {cells.INTERVALS}"
            if not point.in_use:
                each = rows.drop_duplicates("gallery_size").itertuples()
                found = [
                    f"{wording.threshold(row.threshold)} for {row.gallery_size:,.0f}"
                    for row in each
                ]
                caption += f" An entry is returned above {wording.listed(found)} people."
            if rows["equal_mix_fpir"].notna().any():
                caption += (
                    " An equal mix holds as many of each group, at the same threshold. It is "
                    "left empty where a group has too few people."
                )
            title = f"Searches at {title_of(point)}"
            yield self.table(f"search_{point.stem}", title, caption, _body(rows), names=2)

    def _calibrators(self) -> Iterator[Table]:
        if not self.results.calibrators:
            return
        largest = counts_of(self.results, self.results.calibrators[0])["largest_gallery"][ALL]
        caption = (
            "A calibrator is tried only on people whom it was not fitted on, so its galleries are "
            f"drawn from one fold, which allows {largest:,.0f} people. Larger ones are left out: "
            f"use fewer folds to reach them. {cells.INTERVALS}"
        )
        table = self.results.tables["identification"]
        table = table[table["rank"] == table["rank"].min()]
        for target, rows in table[table["gallery_size"] <= largest].groupby("target_fpir"):
            point = OperatingPoint(float(target))
            yield self.table(
                f"search_calibrators_{point.stem}",
                f"Each calibrator's searches at {title_of(point)}",
                caption,
                _by_method(rows),
                names=2,
            )

    def _gallery(self) -> Table:
        counts, rows = counts_of(self.results), []
        for group, own in counts.iterrows():
            share = cells.measured(Value(own["entries"] / counts["entries"][ALL]), "fmr")
            rows.append([_group(str(group)), share, *(Cell.count(own[name]) for name in COUNTS)])
        caption = (
            "People without a probe are distractors: they only fill the gallery. A probe whose "
            "person is not enrolled counts in FPIR alone."
        )
        for method in self.results.calibrators[:1]:
            largest = counts_of(self.results, method)["largest_gallery"][ALL]
            caption += f" A fold allows the calibrators a gallery of at most {largest:,.0f}."
        headings = {"group": "Group", "gallery_share": "Share of a gallery (%)", **COUNTS}
        return self.table("search_gallery", "Who is in the gallery", caption, (headings, rows))

    def _curves(self) -> Iterator[Picture]:
        table = self.results.tables["identification_curves"]
        by_size, trade_off, cmc = (
            table[(table["calibrator"] == RAW) & (table["curve"] == name)]
            for name in ("gallery_size", "trade_off", "cmc")
        )
        size = self.results.tables["identification"]["gallery_size"].max()
        threshold, rank = by_size.iloc[0][["threshold", "rank"]]
        yield self.picture(
            "search_gallery_size",
            "FPIR against the size of the gallery",
            f"At one threshold, {wording.threshold(threshold)}. The lines end with the data, and "
            "a group with no false positive has none.",
            search.by_size(self.results, by_size),
        )
        yield self.picture(
            "search_trade_off",
            "FNIR against FPIR",
            f"In a gallery of {size:,.0f}, at rank {rank:.0f}, as the threshold moves. Lower is "
            "better. At any one threshold, the groups stand at different FPIRs.",
            search.trade_off(self.results, trade_off),
        )
        yield self.picture(
            "search_cmc",
            "Cumulative match characteristic (CMC)",
            f"In a gallery of {size:,.0f}, with no threshold. It says nothing of false positives: "
            "without a threshold, every search returns someone.",
            search.cmc(self.results, cmc),
        )


def saved_thresholds(results: Results, shipped: Sequence[ShippedCalibrator]) -> list[Table]:
    """Return a table of the saved thresholds for searches, if there are any."""
    rows = []
    reasons: dict[str, str] = {}
    for calibrator in shipped:
        for one in calibrator.search_thresholds:
            errors = [
                Cell("withheld", {"": ""}) if value is None else cells.measured(Value(value), "fmr")
                for value in (one.held_out_fpir, one.held_out_fnir)
            ]
            target = Cell(wording.rate(one.target_fpir), {"": one.target_fpir})
            rows.append([*cells.method_names([calibrator.name]), Cell.count(one.gallery_size)])
            rows[-1] += [target, *errors]
            if one.withheld_because:
                place = f"{one.gallery_size:,} people and {target.text}"
                reasons.setdefault(place, f" Withheld at {place}: {one.withheld_because}")
    headings = {"calibrator": "Calibrator", "gallery_size": "Gallery", "target_fpir": "Target FPIR"}
    headings |= {"fpir": "FPIR (%)", "fnir": "FNIR at rank 1 (%)"}
    caption = f"{results.subject} Rates on the searches that each threshold was set from."
    caption += "".join(reasons.values())
    title = "Saved thresholds for searches"
    return [Table("saved_search_thresholds", title, caption, headings, rows)] if rows else []


def _group(name: str) -> Cell:
    return Cell.name(group_label(name), name)


def _rate(row: pd.Series, name: str, supported: str = "supported") -> Cell:
    limits = {"ci_low": row[f"{name}_low"], "ci_high": row[f"{name}_high"]}
    return cells.measured(Value(row[name], supported=row[supported], **limits), "fmr")


def _body(table: pd.DataFrame) -> Body:
    """A row for each size and group, and a column of FNIR for each rank."""
    ranks = table["rank"].unique().astype(int)
    equal, failed = table["equal_mix_fpir"].notna().any(), (table["failed_share"] > 0).any()
    headings = {"gallery_size": "Gallery", "group": "Probe's group", "searches": "Searches"}
    headings |= {"fpir": "FPIR (%)"}
    headings |= {"equal_mix_fpir": "FPIR, equal mix (%)"} if equal else {}
    headings |= {f"fnir_rank_{rank}": f"FNIR at rank {rank} (%)" for rank in ranks}
    headings |= {"fnir_with_failures": f"At rank {ranks[0]}, with failures (%)"} if failed else {}
    rows = []
    for (size, group), own in table.groupby(["gallery_size", "group"], sort=False):
        first = own.iloc[0]
        row = [Cell.count(size), _group(group), Cell.count(first["searches"]), _rate(first, "fpir")]
        row += [_rate(first, "equal_mix_fpir")] if equal else []
        row += [_rate(at_rank, "fnir", "fnir_supported") for _, at_rank in own.iterrows()]
        row += [cells.measured(Value(first["fnir_with_failures"]), "fnmr")] if failed else []
        rows.append(row)
    return headings, rows


def _by_method(table: pd.DataFrame) -> Body:
    """A row for each size and method: everyone's FNIR, and each group's FPIR."""
    groups = list(table["group"].unique())
    headings = {"gallery_size": "Gallery", "calibrator": "Calibrator"}
    headings |= {"fnir": f"FNIR at rank {table['rank'].iloc[0]:.0f} (%)"}
    headings |= {f"fpir {name}": f"FPIR (%), {group_label(name)}" for name in groups}
    rows = []
    by_size = table.sort_values("gallery_size", kind="stable")
    for (size, method), own in by_size.groupby(["gallery_size", "calibrator"], sort=False):
        own = own.set_index("group").reindex(groups)
        misses = _rate(own.loc[ALL], "fnir", "fnir_supported")
        rows.append([Cell.count(size), *cells.method_names([method]), misses])
        rows[-1] += [_rate(row, "fpir") for _, row in own.iterrows()]
    return headings, rows


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the section on searches, with its three figures."""
    return [SearchSection(results, figures).build()]


def shipped_tables(results: Results, shipped: Sequence[ShippedCalibrator]) -> list[Table]:
    """Return the table of the thresholds for searches that were saved with the calibrators."""
    return saved_thresholds(results, shipped)
