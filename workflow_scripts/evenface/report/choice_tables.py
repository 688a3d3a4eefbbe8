"""The tables and the picture of the choice between systems."""

from evenface.exhibits import Cell, Table
from evenface.exhibits.disparities import FMR, FNMR, PAIR_ERRORS, WRONG_REJECTION
from evenface.exhibits.display_names import group_label
from evenface.exhibits.group_rates import (
    DOUBTFUL,
    RANGES,
    Panel,
    ScreenTable,
    bars_of,
    rate_cell,
    set_for,
)
from evenface.report.choice import UNCLEAR, Choice
from evenface.study.results import Value
from evenface.util.groups import ALL
from evenface.util.wording import MOST_QUOTED, one_in

GATES = {"passed": "Passed", "failed": "Failed", "unproven": "Unproven", "": "No limit applies"}


def _rejections(choice: Choice) -> str:
    failures = (choice.rows["failed_share"] > 0).any()
    return "Rejections and failures" if failures else WRONG_REJECTION.title


def ranking_table(choice: Choice) -> ScreenTable:
    """Return a row for each system, the best first."""
    headings = {"model": "System", "rank": "Rank", FNMR: _rejections(choice)}
    if has_gaps := any(results.has_gaps for results in choice.studies.values()):
        headings["worst_fmr"] = "Wrong matches, worst group"
        headings["worst_fnmr"] = f"{_rejections(choice)}, worst group"
    if has_gate := (choice.rows["gate"] != "").any():
        headings["gate"] = "Gate"
    rows = []
    for name, row in zip(choice.rows.index, choice.rows.to_dict("records"), strict=True):
        rates = choice.rates[name]
        cells = [Cell.name(name), Cell.count(row["rank"]), rate_cell(rates[FNMR][ALL])]
        cells[-1].best, cells[-1].change = (
            (True, "better") if name == choice.chosen else (False, "")
        )
        for rate in (FMR, FNMR) if has_gaps else ():
            cells.append(rate_cell(rates[rate].get(row[f"worst_{rate}_group"], Value())))
            cells[-1].detail = row[f"worst_{rate}_group"]
        rows.append([*cells, Cell.name(GATES[row["gate"]], row["gate"])] if has_gate else cells)
    caption = f"Each system is {set_for(choice.target)}."
    caption += " Beneath everyone's rate is its likely range (95%)."
    caption += " ✓ The one to take." if choice.chosen else ""
    caption += f" {DOUBTFUL}" if any(cell.unsupported for row in rows for cell in row) else ""
    table = Table("ranking", "Each system", caption, headings, rows)
    behind = [name for name in choice.candidates[1:] if name not in choice.undecided]
    excluded = list(choice.rows.index.drop(choice.candidates))
    lists = (
        choice.undecided,
        behind,
        excluded,
        list(choice.rows.index.drop([choice.leader, choice.rival])),
    )
    told = [name for names in lists for name in names[:MOST_QUOTED]]
    return ScreenTable(table, [choice.leader, choice.rival, *told])


def groups_table(choice: Choice) -> ScreenTable:
    """Return each group's rates with the rival and with the leader."""
    names, duel = (choice.rival, choice.leader), choice.duel(choice.rival)
    known = {group for name in names for group in choice.rates[name][FMR]}
    keys, headings = [*sorted(known - {ALL}), ALL], {"group": "Group"}
    rows = [[Cell.name(group_label(group), group)] for group in keys]
    for rate, title in ((FMR, PAIR_ERRORS[FMR].title), (FNMR, _rejections(choice))):
        headings |= {f"{rate} {name}": f"{title}: {name}" for name in names}
        for group, row in zip(keys, rows, strict=True):
            row += [rate_cell(choice.rates[name][rate].get(group, Value())) for name in names]
            row[-1].change = "worse" if duel and group in duel.worse[rate] else ""
            row[-1].unsure = group in choice.rises.get((rate, UNCLEAR), ())
    cells = [cell for row in rows for cell in row]
    caption = RANGES + (" ✗ Worse off." if any(cell.change for cell in cells) else "")
    caption += (
        " ? Higher, but it could be chance." if any(UNCLEAR in key for key in choice.rises) else ""
    )
    caption += f" {DOUBTFUL}" if any(cell.unsupported for cell in cells) else ""
    title = f"Each group, with '{choice.rival}' and with '{choice.leader}'"
    duels = [d for d in choice.duels if d.model == choice.leader]
    told = [
        group for d in duels for groups in d.worse.values() for group in groups[: MOST_QUOTED + 1]
    ]
    told += [group for groups in choice.rises.values() for group in groups[:MOST_QUOTED]]
    return ScreenTable(Table("compared", title, caption, headings, rows), told)


def panels(choice: Choice) -> list[Panel]:
    """Return the picture: each system's rejections, and its worst group's wrong matches."""
    rejections = {name: choice.rates[name][FNMR][ALL] for name in choice.rows.index}
    meaning = f"Of everyone, at {one_in(choice.target)} wrong matches"
    panels = [Panel(_rejections(choice), meaning, bars_of(rejections, {}), 0)]
    if choice.studies[choice.leader].has_gaps:
        worst = {
            name: choice.rates[name][FMR].get(group, Value())
            for name, group in zip(choice.rows.index, choice.rows["worst_fmr_group"], strict=True)
        }
        meaning = "In each system's worst group"
        panels.append(Panel(PAIR_ERRORS[FMR].title, meaning, bars_of(worst, {}), 0))
    return panels
