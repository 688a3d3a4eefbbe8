"""A table as CSV and as LaTeX. Users' text stays text in both."""

import csv
import math
from pathlib import Path

from evenface.report.exhibits import Cell, Table
from evenface.wording import EMPTY, MINUS

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # these would extend the \\ before a row
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "\n": " ",
        "\r": " ",
        "±": r"$\pm$",
        "\N{INFINITY}": r"$\infty$",
        MINUS: "$-$",
        EMPTY: "--",
    }
)
CHANGES = {"": "", "better": r"\,$\checkmark$", "worse": r"\,$\times$"}


def write_table(table: Table, folder: Path) -> None:
    """Write `<name>.csv`, with rates as fractions, and `<name>.tex`, as the report shows it."""
    with (folder / f"{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([map(_for_spreadsheet, row) for row in _plain_rows(table)])
    (folder / f"{table.name}.tex").write_text(_latex(table), encoding="utf-8")


def _plain_rows(table: Table) -> list[list[float | str]]:
    fields = [
        (index, name, key)
        for index, name in enumerate(table.columns)
        for key in dict.fromkeys(["", *(key for row in table.rows for key in row[index].values)])
    ]
    header: list[float | str] = [f"{name}_{key}" if key else name for _, name, key in fields]
    rows = [[row[index].values.get(key, "") for index, _, key in fields] for row in table.rows]
    return [header, *rows]


def _for_spreadsheet(value: float | str) -> float | str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    return "" if math.isnan(value) else value


def _latex(table: Table) -> str:
    def line(texts: list[str]) -> str:
        return " & ".join(texts) + r" \\"

    caption = f"{table.title}. {table.caption}"
    if any(cell.unsupported for row in table.rows for cell in row):
        caption += " A dagger marks a rate that too few pairs support."
    alignment = "l" * table.names + "r" * (len(table.columns) - table.names)
    lines = [
        r"% Needs \usepackage{amssymb,booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption.translate(LATEX)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line([heading.translate(LATEX) for heading in table.columns.values()]),
        r"\midrule",
        *(line([_latex_cell(cell) for cell in row]) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_cell(cell: Cell) -> str:
    text = cell.text.translate(LATEX)
    text = (rf"\textbf{{{text}}}" if cell.best else text) + r"$^\dagger$" * cell.unsupported
    detail = cell.detail if cell.detail.startswith("±") else f"({cell.detail})"
    small = rf" {{\scriptsize {detail.translate(LATEX)}}}" if cell.detail else ""
    return text + CHANGES[cell.change] + small
