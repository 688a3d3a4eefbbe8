"""A model's accuracy beside the published one. Wrong weights or inputs show as a shortfall."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evenface import wording
from evenface.analyses import Analysis
from evenface.core.names import RAW
from evenface.core.results import Results, Tables, Value
from evenface.core.study import Study
from evenface.faces import makers_figures
from evenface.faces.makers_figures import Figure
from evenface.report import cells
from evenface.report.exhibits import Cell, Section, Table

ANALYSIS = Analysis(
    rule="published_accuracy",
    reads=("all_listed",),
    outputs=("work/published_figures.parquet", "work/pairs_scored.csv"),
    keys={
        "published_accuracy": {
            "type": ["string", "object"],
            "pattern": "^makers$",
            "additionalProperties": {"type": "number", "minimum": 0.5, "maximum": 1},
        }
    },
    when="published_accuracy",
    order=5,
)

LEAST_ALLOWED, MOST_ALLOWED = 0.003, 0.03
"""Between these, another detector and crop may add half as many errors again as the maker had."""
MOST_UNSCORED = 0.01
"""Photos without a face tend to be hard ones, so leaving many out would flatter the model."""

VERDICTS = {
    "agrees": "Agrees",
    "falls_short": "Falls short",
    "too_few_scored": "Too few pairs scored",
    "no_figure": "No published figure",
}


@dataclass
class Settings:
    published_accuracy: str | dict[str, float]
    format: str = ""


def run(study: Study, settings: Settings) -> Tables:
    """Return the figures that hold for this list of pairs, and how many of them were scored."""
    official = settings.format == "lfw" and len(study.all_listed) == makers_figures.OFFICIAL_PAIRS
    figures = dict(makers_figures.LFW) if official else {}
    if isinstance(own := settings.published_accuracy, dict):
        figures |= {model: Figure(value, "the config") for model, value in own.items()}
    rows = [(model, *figure) for model, figure in figures.items()]
    counts = {"pairs": [len(study.all_listed)], "scored": [len(study.listed)]}
    return {
        "published_figures": pd.DataFrame(rows, columns=["model", *Figure._fields]),
        "pairs_scored": pd.DataFrame(counts),
    }


def lowest_expected(figure: Figure) -> float:
    """Return the published accuracy, less what our pipeline and its own sample may account for."""
    error = 1 - figure.accuracy
    allowed = min(max(error / 2, LEAST_ALLOWED), MOST_ALLOWED)
    if figure.other_pairs:
        allowed += 1.96 * math.sqrt(error * figure.accuracy / figure.other_pairs)
    return figure.accuracy - allowed


def findings(results: Results) -> list[dict[str, Any]]:
    """Return the verdict. Only an interval wholly under the lowest expected falls short."""
    ours = results.get(RAW, "accuracy")
    pairs, scored = map(int, results.tables["pairs_scored"].iloc[0])
    known = results.tables["published_figures"].itertuples(index=False)
    figure = next((Figure(*row[1:]) for row in known if row[0] == results.model), None)
    lowest = lowest_expected(figure) if figure else math.nan
    text = (
        f"The accuracy of {results.model} is {_percent(ours.value)} "
        f"({_percent(ours.ci_low)} to {_percent(ours.ci_high)})"
    )
    if scored < pairs:
        text += f" on the {scored:,} of {pairs:,} pairs that could be scored"
    if figure is None:
        verdict = "no_figure"
        text += ". No published figure is known for this model on these pairs, so it is unchecked."
    elif ours.ci_high < lowest:
        verdict = "falls_short"
        text += (
            f", which falls short of the published {_percent(figure.accuracy)} by more than chance "
            "and another detector explain. Do not rely on this model's results until you have "
            "checked its weights, channel order, scaling and crop."
        )
    elif pairs - scored > MOST_UNSCORED * pairs:
        verdict = "too_few_scored"
        text += (
            f". That is too few to compare with the published {_percent(figure.accuracy)}: "
            "faces.csv says what became of each photo."
        )
    else:
        verdict = "agrees"
        text += f", with no clear shortfall from the published {_percent(figure.accuracy)}."
    return [
        {
            "verdict": verdict,
            "accuracy": ours.value,
            "accuracy_low": ours.ci_low,
            "accuracy_high": ours.ci_high,
            "published": figure.accuracy if figure else math.nan,
            "lowest_expected": lowest,
            "source": figure.source if figure else "",
            "pairs": pairs,
            "scored": scored,
            "text": text,
            "warns": verdict in ("falls_short", "too_few_scored"),
        }
    ]


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the two accuracies side by side."""
    (found,) = findings(results)
    columns = {
        "model": "Model",
        "verdict": "Verdict",
        "accuracy": "Here (%)",
        "published": "Published (%)",
        "lowest_expected": "Lowest expected (%)",
        "scored": "Pairs scored",
    }
    row = [
        Cell.name(results.model),
        Cell.name(VERDICTS[found["verdict"]], found["verdict"]),
        cells.measured(results.get(RAW, "accuracy"), "accuracy"),
        *(cells.measured(Value(found[key]), "accuracy") for key in [*columns][3:5]),
        Cell.count(found["scored"]),
    ]
    caption = (
        f"{results.subject} Each fold is judged at the threshold that is most accurate on the "
        f"others. {cells.INTERVALS} A model falls short if all of that interval lies under the "
        "lowest expected accuracy, which allows for a detector and crop other than the maker's."
    )
    caption += f" The published figure is from {found['source']}." * bool(found["source"])
    title = "Accuracy, here and as published"
    table = Table("published_accuracy", title, caption, columns, [row], names=2)
    return [Section("Does the model reach its published accuracy?", [table], found["text"])]


def _percent(value: float) -> str:
    return f"{wording.number(value, 'accuracy')}%"
