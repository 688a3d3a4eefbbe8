"""Who is wrongly returned by a search: the findings, the first screen's part."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from evenface.exhibits.disparities import (
    WRONG_MATCH,
    Disparity,
    ErrorKind,
    FurtherError,
    rates_by_group,
)
from evenface.exhibits.findings import Finding
from evenface.stats.standing import compared
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import ALL
from evenface.util.names import RAW
from evenface.util.wording import listed, percent, rate, threshold


@dataclass(frozen=True, kw_only=True)
class SearchFinding(Finding):
    """What the raw score does in the largest gallery, at one threshold."""

    gallery_size: int
    target_fpir: float
    """NaN for a threshold of the user's."""
    threshold: float
    fpir: float
    fnir: float
    named_group: str | None
    """The group whose probes clearly return a wrong person more often."""
    returned_group: str | None
    """The group whose people are clearly more often the wrong person that is returned."""


def settings_of(
    results: Results, method: str = RAW
) -> Iterator[tuple[OperatingPoint, pd.DataFrame]]:
    """Yield the user's thresholds and then the target FPIRs, each with a method's rows."""
    table = results.tables["identification"].rename(columns={"target_fpir": "target_fmr"})
    raw = table[table["calibrator"] == RAW]
    given = raw.loc[raw["target_fmr"].isna(), "threshold"].unique()
    reported_points = [OperatingPoint(threshold=float(value)) for value in given]
    for point in reported_points + [
        OperatingPoint(float(fpir)) for fpir in raw["target_fmr"].dropna().unique()
    ]:
        yield point, point.of(table[table["calibrator"] == method])


def title_of(point: OperatingPoint) -> str:
    """Name a threshold of the user's, or a target FPIR, in a sentence."""
    return point.title if point.in_use else f"a target FPIR of {rate(point.target)}"


def counts_of(results: Results, method: str = RAW) -> pd.DataFrame:
    """Return a method's rows of `identification_counts.csv`, by group."""
    table = results.tables["identification_counts"]
    return table[table["calibrator"] == method].set_index("group")


def findings(results: Results) -> Iterator[SearchFinding]:
    """Say what the raw score does in the largest gallery, at each threshold and target."""
    counts = counts_of(results)
    for point, rows in settings_of(results):
        size, rank = int(rows["gallery_size"].max()), int(rows["rank"].min())
        rows = rows[rows["rank"] == rank].set_index("group")
        everyone = rows[rows["gallery_size"] == size].loc[ALL]
        groups = compared(rows)
        # Smaller galleries are more numerous, and may show a difference that the largest hides.
        raised = groups[groups["raised"] == 1].sort_values(["gallery_size", "fpir"])
        named = raised.index[-1] if len(raised) else None
        shown_at = int(raised["gallery_size"].iloc[-1]) if named else size
        returned = _most_returned(groups, counts["entries"] / counts["entries"][ALL])
        groups = groups[groups["gallery_size"] == shown_at]
        place = f" in a gallery of {shown_at:,}" if shown_at < size else ""
        sentences = [
            f"In a gallery of {size:,} at {title_of(point)}, {_with_limits(everyone, 'fpir')} of "
            "the searches for someone who is not enrolled return a wrong person (FPIR).",
            *_misses(everyone, rank),
            *_by_group(groups, named, place),
        ]
        if len(groups) > 1 and everyone["fpir"]:
            sentences.append(_of_entries(returned, size))
        if silent := [f"'{group}'" for group in groups.index[groups["searches"] == 0]]:
            sentences.append(f"Nothing is measured for {listed(silent)}, with no usable probe.")
        if not everyone["supported"]:
            sentences.append(f"{everyone['searches']:,.0f} searches are too few for so low a rate.")
        yield SearchFinding(
            gallery_size=size,
            target_fpir=point.target,
            threshold=everyone["threshold"],
            fpir=everyone["fpir"],
            fnir=everyone["fnir"],
            named_group=named,
            returned_group=None if returned is None else returned.name,
            text=" ".join(sentences),
        )


def further_errors(results: Results) -> list[FurtherError]:
    """Return the wrong results of one search, which the first screen always tells of."""
    rows = _headline_search(results)
    everyone = rows.loc[ALL]
    size = int(everyone["gallery_size"])
    kind = ErrorKind(
        name="fpir",
        title="Wrong search results",
        meaning="A search for a stranger returns someone",
        suffers="matched to the wrong person in a search",
        happens=f"searches for a stranger among {size:,} people return someone",
        safeguard=WRONG_MATCH.safeguard,
    )
    counted = (
        f"{everyone['searches']:,.0f} for people who are not among the {size:,} on file, at a "
        f"threshold of {threshold(everyone['threshold'])}."
    )
    error = FurtherError(
        disparity=Disparity.of(
            kind, rates_by_group(rows, "fpir"), rows["searches"], rows["raised"]
        ),
        always_shown=True,
        facts={"Searches": counted},
    )
    return [error]


def _headline_search(results: Results) -> pd.DataFrame:
    """Return, by group, the search that the first screen tells of.

    That is the largest gallery in which a group is named, at the first threshold that names one.
    With none named, it is the largest gallery at the first threshold.
    """
    galleries = [
        gallery.set_index("group")
        for _, rows in settings_of(results)
        for _, gallery in reversed(
            list(rows[rows["rank"] == rows["rank"].min()].groupby("gallery_size"))
        )
    ]
    return max(galleries, key=lambda rows: bool(compared(rows)["raised"].any()))


def _with_limits(row: pd.Series, name: str) -> str:
    low, high = (percent(row[f"{name}_{end}"]) for end in ("low", "high"))
    return f"{percent(row[name])} ({low} to {high})" if row[name] else f"none (at most {high})"


def _misses(everyone: pd.Series, rank: int) -> Iterator[str]:
    if everyone["mated_searches"]:
        text = f"Of those for someone who is, {_with_limits(everyone, 'fnir')} miss them"
        text += f" at rank {rank} (FNIR)"
        if everyone["failed_share"] > 0:
            text += f", or {percent(everyone['fnir_with_failures'])} with the photos that failed"
        yield f"{text}."


def _by_group(groups: pd.DataFrame, named: str | None, place: str) -> Iterator[str]:
    searching = groups.dropna(subset="fpir")
    if len(searching) < 2 or not searching["fpir"].any():
        return
    worst = searching["fpir"].idxmax()
    if named is None:
        yield (
            f"The highest FPIR is that of probes of '{worst}', "
            f"{_with_limits(searching.loc[worst], 'fpir')}, but chance could give this difference."
        )
    else:
        others = searching.drop(named)
        best = others.sort_values(["supported", "fpir"], ascending=[False, True]).iloc[0]
        how = "most often" if named == worst else "clearly more often than others"
        yield (
            f"Probes of '{named}' return a wrong person {how}{place}: "
            f"{_with_limits(searching.loc[named], 'fpir')}, against {_with_limits(best, 'fpir')} "
            f"for '{best.name}'."
        )
        if named != worst:
            yield f"The FPIR of '{worst}' is higher still, but less sure."


def _most_returned(groups: pd.DataFrame, shares: pd.Series) -> pd.Series | None:
    """Return the row of the group whose entries strangers clearly match most, if there is one."""
    groups = groups.assign(gallery_share=shares.reindex(groups.index).to_numpy())
    groups["over"] = groups["returned_share"] / groups["gallery_share"]
    groups["most"] = groups["over"] == groups.groupby("gallery_size")["over"].transform("max")
    raised = groups[groups["returned_raised"] == 1].sort_values(["gallery_size", "over"])
    return raised.iloc[-1] if len(raised) else None


def _of_entries(row: pd.Series | None, size: int) -> str:
    if row is None:
        return "No group's people are shown to be wrongly returned more often than another's."
    how = "most often" if row["most"] else "clearly more often than others"
    place = f" in a gallery of {row['gallery_size']:,.0f}" if row["gallery_size"] < size else ""
    return (
        f"For their number, people of '{row.name}' are wrongly returned {how}{place}: they are "
        f"{percent(row['gallery_share'])} of the entries and {percent(row['returned_share'])} of "
        "the wrong candidates."
    )
