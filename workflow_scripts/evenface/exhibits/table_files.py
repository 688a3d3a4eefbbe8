"""A table as CSV and as LaTeX. Users' text stays text in both."""

import csv
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evenface.exhibits import Cell, Table
from evenface.exhibits.display_names import PAPERS
from evenface.util.wording import EMPTY, MINUS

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
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "Δ": r"$\Delta$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "\N{INFINITY}": r"$\infty$",
        MINUS: "$-$",
        EMPTY: "--",
    }
)
CHANGES = {"": "", "better": r"\,$\checkmark$", "worse": r"\,$\times$"}
NAMED = ("dataset", "model", "baseline", "variant")
"""The columns whose cells get display names."""


def write_table(
    table: Table, folder: Path, scope: Sequence[str] = (), names: Mapping[str, str] | None = None
) -> None:
    """Write `<name>.csv`, with rates as fractions, and `<name>.tex`, as the report shows it.

    `scope` tells its LaTeX label from others, as a data set and a model do. `names` are the
    user's display names.
    """
    with (folder / f"{table.name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([map(_for_spreadsheet, row) for row in _plain_rows(table)])
    latex = _latex(_renamed(table, scope, PAPERS | dict(names or {})), _label(*scope, table.name))
    (folder / f"{table.name}.tex").write_text(latex, encoding="utf-8")


def _renamed(table: Table, scope: Sequence[str], names: Mapping[str, str]) -> Table:
    rows = [
        [
            replace(cell, text=names.get(cell.text, cell.text)) if column in NAMED else cell
            for column, cell in zip(table.columns, row, strict=True)
        ]
        for row in table.rows
    ]
    subject, caption = "Model {1} on {0}.", table.caption
    if len(scope) == 2:
        shown = subject.format(*(names.get(name, name) for name in scope))
        caption = caption.replace(subject.format(*scope), shown)
    return replace(table, rows=rows, caption=caption)


def _label(*parts: str) -> str:
    """Return `tab:rfw:sface:table1`. A part that LaTeX cannot take gets a checksum instead."""

    def plain(part: str) -> str:
        kept = re.sub(r"[^A-Za-z0-9_.+-]+", "-", part)
        return kept if kept == part else f"{kept}-{zlib.crc32(part.encode()):08x}"

    return ":".join(["tab", *map(plain, parts)])


def _plain_rows(table: Table) -> list[list[float | str]]:
    fields = [
        (index, name, key)
        for index, name in enumerate(table.columns)
        for key in dict.fromkeys(["", *(key for row in table.rows for key in row[index].values)])
    ]
    fields.sort(key=lambda field: field[2] == table.last)
    header: list[float | str] = [f"{name}_{key}" if key else name for _, name, key in fields]
    rows = [[row[index].values.get(key, "") for index, _, key in fields] for row in table.rows]
    return [header, *rows]


def _for_spreadsheet(value: float | str) -> float | str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    return "" if math.isnan(value) else value


def _escaped(text: str) -> str:
    # Hyphens and quotes in a row would join into a dash or another quote.
    parts = re.split(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)", text)
    return "{}".join(part.translate(LATEX) for part in parts)


def _latex(table: Table, label: str) -> str:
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
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{{label}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line([_escaped(heading) for heading in table.columns.values()]),
        r"\midrule",
        *(line([_latex_cell(cell) for cell in row]) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_cell(cell: Cell) -> str:
    text = _escaped(cell.text)
    if cell.best:
        text = rf"\textbf{{{text}}}"
    if cell.unsupported:
        text += r"$^\dagger$"
    detail = cell.detail if cell.detail.startswith("±") else f"({cell.detail})"
    small = rf" {{\scriptsize {_escaped(detail)}}}" if cell.detail else ""
    return text + CHANGES[cell.change] + small
