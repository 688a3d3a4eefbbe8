"""Whether a model reaches its published accuracy, as a finding and as a section."""

import math
from dataclasses import dataclass
from pathlib import Path

from evenface.analyses.paper_metrics.published_accuracy import Figure
from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.findings import Finding
from evenface.study.results import Results, Value
from evenface.util import wording
from evenface.util.names import RAW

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


def lowest_expected(figure: Figure) -> float:
    """Return the published accuracy, less what our pipeline and its own sample may account for."""
    error = 1 - figure.accuracy
    allowed = min(max(error / 2, LEAST_ALLOWED), MOST_ALLOWED)
    if figure.other_pairs:
        allowed += 1.96 * math.sqrt(error * figure.accuracy / figure.other_pairs)
    return figure.accuracy - allowed


@dataclass(frozen=True, kw_only=True)
class AccuracyFinding(Finding):
    """The accuracy here beside the published one. Where none is known, that is NaN."""

    verdict: str
    """A key of `VERDICTS`."""
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    published: float
    lowest_expected: float
    source: str
    pairs: int
    scored: int
    warns: bool
    """Declared again, so that `summary.json` holds it when it is false too."""


def findings(results: Results) -> list[AccuracyFinding]:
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
        AccuracyFinding(
            verdict=verdict,
            accuracy=ours.value,
            accuracy_low=ours.ci_low,
            accuracy_high=ours.ci_high,
            published=figure.accuracy if figure else math.nan,
            lowest_expected=lowest,
            source=figure.source if figure else "",
            pairs=pairs,
            scored=scored,
            text=text,
            warns=verdict in ("falls_short", "too_few_scored"),
        )
    ]


def sections(results: Results, figures: Path) -> list[Section]:
    """Return the two accuracies side by side."""
    (finding,) = findings(results)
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
        Cell.name(VERDICTS[finding.verdict], finding.verdict),
        cells.measured(results.get(RAW, "accuracy"), "accuracy"),
        cells.measured(Value(finding.published), "accuracy"),
        cells.measured(Value(finding.lowest_expected), "accuracy"),
        Cell.count(finding.scored),
    ]
    caption = (
        f"{results.subject} Each fold is judged at the threshold that is most accurate on the "
        f"others. {cells.INTERVALS} A model falls short if all of that interval lies under the "
        "lowest expected accuracy, which allows for a detector and crop other than the maker's."
    )
    if finding.source:
        caption += f" The published figure is from {finding.source}."
    title = "Accuracy, here and as published"
    table = Table("published_accuracy", title, caption, columns, [row], names=2)
    return [Section("Does the model reach its published accuracy?", [table], finding.text)]


def _percent(value: float) -> str:
    return f"{wording.number(value, 'accuracy')}%"
