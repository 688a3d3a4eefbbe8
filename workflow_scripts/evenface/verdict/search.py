"""Who is most often wrongly returned by a search, and the gate's limit on that."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from evenface.core.names import RAW
from evenface.core.results import Results, Where
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.verdict.gate import highest_rate
from evenface.wording import listed, percent, rate


def settings_of(results: Results, method: str = RAW) -> Iterator[tuple[Where, pd.DataFrame]]:
    """Yield the user's thresholds and then the target FPIRs, each with a method's rows."""
    table = results.tables["identification"].rename(columns={"target_fpir": "target_fmr"})
    raw = table[table["calibrator"] == RAW]
    given = raw.loc[raw["target_fmr"].isna(), "threshold"].unique()
    wheres = [Where(threshold=float(one)) for one in given]
    for where in wheres + [Where(float(one)) for one in raw["target_fmr"].dropna().unique()]:
        yield where, where.of(table[table["calibrator"] == method])


def title_of(where: Where) -> str:
    """Name a threshold of the user's, or a target FPIR, in a sentence."""
    return where.title if where.in_use else f"a target FPIR of {rate(where.target)}"


def counts_of(results: Results, method: str = RAW) -> pd.DataFrame:
    """Return a method's rows of `identification_counts.csv`, by group."""
    table = results.tables["identification_counts"]
    return table[table["calibrator"] == method].set_index("group")


def findings(results: Results) -> list[dict[str, Any]]:
    """Say what the raw score does in the largest gallery, at each threshold and target."""
    counts, found = counts_of(results), []
    for where, rows in settings_of(results):
        size, rank = int(rows["gallery_size"].max()), int(rows["rank"].min())
        rows = rows[rows["rank"] == rank].set_index("group")
        everyone = rows[rows["gallery_size"] == size].loc[ALL]
        groups = rows.drop([ALL, *NOT_IN_GAPS], errors="ignore")
        # Smaller galleries are more numerous, and may show a difference that the largest hides.
        raised = groups[groups["raised"] == 1].sort_values(["gallery_size", "fpir"])
        named = raised.index[-1] if len(raised) else None
        shown_at = int(raised["gallery_size"].iloc[-1]) if named else size
        returned = _most_returned(groups, counts["entries"] / counts["entries"][ALL])
        groups = groups[groups["gallery_size"] == shown_at]
        sentences = [
            f"In a gallery of {size:,} at {title_of(where)}, {_with_limits(everyone, 'fpir')} of "
            "the searches for someone who is not enrolled return a wrong person (FPIR).",
            *_misses(everyone, rank),
            *_by_group(groups, named, f" in a gallery of {shown_at:,}" * (shown_at < size)),
        ]
        if len(groups) > 1 and everyone["fpir"]:
            sentences.append(_of_entries(returned, size))
        if silent := [f"'{group}'" for group in groups.index[groups["searches"] == 0]]:
            sentences.append(f"Nothing is measured for {listed(silent)}, with no usable probe.")
        if not everyone["supported"]:
            sentences.append(f"{everyone['searches']:,.0f} searches are too few for so low a rate.")
        found.append(
            {
                "gallery_size": size,
                "target_fpir": where.target,
                **everyone[["threshold", "fpir", "fnir"]].to_dict(),
                "named_group": named,
                "returned_group": None if returned is None else returned.name,
                "text": " ".join(sentences),
            }
        )
    return found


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


def checks(results: Results, gate: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Judge every group's FPIR in each gallery: at the user's thresholds, or else the targets."""
    method, allowed, found = gate["calibrator"], gate["max_fpir"], []
    settings = list(settings_of(results, method))
    in_use = [own for own in settings if own[0].in_use and method == RAW]
    for where, rows in in_use or [own for own in settings if not own[0].in_use]:
        for size in results.tables["identification"]["gallery_size"].unique():
            own = rows[rows["gallery_size"] == size].drop_duplicates("group").set_index("group")
            value, cause = math.nan, _unmeasured(own, counts_of(results, method), where)
            outcome = f"max_fpir cannot be measured, since {cause}"
            if not cause:
                own = own[~own.index.isin(NOT_IN_GAPS) | (own["supported"] == 1)]
                own = own.assign(fpir_supported=own["supported"])
                what, value = highest_rate(own, "fpir", gate["judge_on"])
                outcome = f"{what} is {percent(value)}, and the limit is {percent(allowed)}"
            place = f"in a gallery of {size:,.0f} at {title_of(where)}"
            found.append(
                {
                    "gallery_size": int(size),
                    "target_fpir": where.target,
                    "threshold": where.threshold,
                    "limit": "max_fpir",
                    "allowed": allowed,
                    "value": value,
                    "passed": bool(value <= allowed),
                    "text": f"{results.subject[:-1]}, {place}: {outcome}.",
                }
            )
    return found


def _unmeasured(rows: pd.DataFrame, counts: pd.DataFrame, where: Where) -> str:
    if rows.empty:
        return f"a fold allows the calibrator a gallery of {counts['largest_gallery'][ALL]:,.0f}"
    for group in counts.index.difference([*NOT_IN_GAPS, *rows.index[rows["searches"] > 0]]):
        # A group of distractors alone was never meant to search.
        if counts.loc[group, "probes"] or counts.loc[group, "lost_mated_searches"]:
            return f"'{group}' has no searches"
    if not where.in_use and not rows["supported"][ALL]:
        return "the data is too small for this target"
    if not where.in_use and rows["fpir"][ALL] < where.target / 2:
        return "tied scores keep the FPIR below half of this target"
    return ""
