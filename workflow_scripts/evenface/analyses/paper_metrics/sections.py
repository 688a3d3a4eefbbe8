"""The exhibits that compare the calibrators of one data set and model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from evenface.analyses.paper_metrics import figures, tables
from evenface.analyses.paper_metrics.published import published as published  # for the report
from evenface.analyses.paper_metrics.tables import by_group, by_metric
from evenface.exhibits import Picture, Section, Table, cells, rate_figures
from evenface.exhibits.builder import Builder
from evenface.exhibits.display_names import calibrator_label
from evenface.study.results import OperatingPoint, Results
from evenface.util import wording
from evenface.util.names import BASELINE, FOLD_MEAN, POOLED, at, delta

Exhibits = Iterator[Table | Picture]
GAPS = ("fmr_gap", "fmr_ratio", "fmr_max_geomean", "tpr_gap", "fnmr_ratio", "fnmr_max_geomean")


@dataclass
class StudySections(Builder):
    """Builds the sections.

    `held` has each scored pair's `group`, `same`, `score` and any `weight`, and a column for each
    method.
    """

    held: pd.DataFrame
    group_fits: pd.DataFrame
    score_name: str

    def build(self) -> list[Section]:
        """Return the sections that these results can fill."""
        sections = []
        if self.results.calibrators:
            sections += [
                Section(
                    "What calibration changes",
                    list(self._changes()),
                    "Each pair is scored by a calibrator that was fitted without its fold. A gap "
                    "can close because the better groups get worse, so read each group's rates. "
                    "Tables that follow the papers count only the list in pairs.csv, and say so. "
                    "Their error rates can differ from the others, which rest on more pairs.",
                ),
                Section("Whether the probabilities are right", list(self._probabilities())),
            ]
        return [*sections, Section("Further measures", list(self._further()))]

    def _at_targets(self, *metrics: str) -> list[str]:
        return [at(metric, target) for metric in metrics for target in self.results.targets]

    def _changes(self) -> Exhibits:
        results, methods = self.results, self.results.methods
        worst = self._at_targets("worst_fmr") if results.has_gaps else []
        metrics = ["auroc", *self._at_targets("tpr"), *worst, "log_loss", "ece"]
        caption = (
            "AUROC, log loss and ECE are those of the list in pairs.csv. Everyone's FNMR and the "
            f"highest group's FMR are at an overall FMR. {cells.INTERVALS}"
        )
        yield self.table("overall", "Each calibrator", caption, tables.overall(results))
        others = [name for name in results.calibrators if name != BASELINE and BASELINE in methods]
        for target in results.targets:
            point = results.at_target(target)
            yield from self._groups_at(point) if results.groups else ()
            if others:
                body = tables.changes_by_group(results, others, target)
                caption = f"In percentage points, on the same pairs as beta. {cells.CLEAR_CHANGES}"
                title = f"Changes from beta, at {point.title}"
                yield self.table(f"changes_{target:g}", title, caption, body, names=2)
        caption = f"TPR and the worst group's FMR are at an overall FMR. {cells.KEY[POOLED]}"
        body = by_metric(results, methods, metrics)
        yield self.table("pooled", "Each calibrator, on the papers' list", caption, body, True)
        if others:
            caption = f"{cells.PAPERS}. {cells.CLEAR_CHANGES}"
            body = by_metric(results, others, [delta(name) for name in metrics[:-1]])
            title = "Differences from beta, on the papers' list"
            yield self.table("against_beta", title, caption, body, folded=True)
        if results.has_gaps:
            caption = (
                "Table 1 of the Adaptive Calibration paper, in percent. Bold is the best value, "
                f"and a tick or cross compares with beta; neither is a test. {cells.SPREAD}"
            )
            yield self.table("table1", "AUROC by group", caption, tables.group_auroc(results))
            caption = (
                "Figure 2 of the Adaptive Calibration paper. The curves pool the list's pairs; "
                "lower is better. Below are the area under them, the area under their mirror "
                "image (the highest group FMR against everyone's FNMR) and AUROC, each as the "
                "mean and standard deviation over folds."
            )
            figure = figures.worst_group(results, self.held)
            yield self.picture("figure2", "The worst group at every threshold", caption, figure)

    def _groups_at(self, point: OperatingPoint) -> Exhibits:
        where, target = f"by group, at {point.title}", point.target
        for name, line in (("fmr", "the target"), ("fnmr", "the raw score's rate")):
            stem, title = f"{name}_by_group_{target:g}", f"{name.upper()} {where}"
            figure = figures.by_calibrator(self.results, name, target)
            yield self.picture(
                stem, title, f"The dashed line is {line}. {rate_figures.KEY}", figure
            )
            body = tables.points_by_group(self.results, name, point)
            caption = f"In percent. {cells.INTERVALS}"
            yield self.table(stem, f"{title}, as a table", caption, body, folded=True)

    def _probabilities(self) -> Exhibits:
        results, held, methods = self.results, self.held, self.results.calibrators
        caption = (
            "Held-out pairs, in 15 bins of equal count. A group whose line follows the diagonal "
            "gets probabilities that mean what they say, for the share of genuine pairs here."
            f"{figures.featured(results)}"
        )
        figure = figures.reliability(results, held)
        yield self.picture("reliability", "Reliability by group", caption, figure)
        caption = (
            "A sample of each group's held-out pairs. A calibrator that sees the score alone has "
            "one curve for each fold; the others give one score many probabilities."
        )
        figure = figures.score_maps(results, held, self.score_name)
        yield self.picture("score_to_probability", "Score against probability", caption, figure)
        adaptive = next((name for name in ("ac_mlp", "ac_linear") if name in methods), None)
        if adaptive and BASELINE in methods:
            caption = (
                "Figure 3 of the Adaptive Calibration paper: each group's reliability under beta "
                "and under Adaptive Calibration, and what each makes of a score. Beta's curve "
                "is the median of its held-out probabilities."
            )
            figure = figures.against_baseline(results, held, (BASELINE, adaptive), self.score_name)
            yield self.picture("figure3", "Beta beside Adaptive Calibration", caption, figure, True)
        for metric in ("log_loss", "ece"):
            title, body = f"{wording.heading(metric)} by group", by_group(results, methods, metric)
            yield self.table(f"{metric}_by_group", title, cells.KEY[POOLED], body, folded=True)
        for index, (name, fits) in enumerate(self.group_fits.groupby("calibrator", sort=False)):
            title = f"{calibrator_label(str(name))} fitted on everyone, and on each group"
            caption = f"Table 3 of the Adaptive Calibration paper. {tables.FITS_KEY}"
            stem = f"table3_{name}" if index else "table3"
            table = self.table(stem, title, caption, tables.group_fits(fits))
            yield replace(table, last=tables.PAPERS_SIGN)

    def _further(self) -> Exhibits:
        results, methods = self.results, self.results.methods
        caption = (
            "The same pairs as in the error rates above. Lower and further left is better; zeros "
            "are not drawn. Markers show where each threshold puts each group, and one on an axis "
            f"saw no error of that kind.{figures.featured(results)}"
        )
        yield self.picture("det", "DET curves by group", caption, figures.det(results, self.held))
        usual = ["auroc", "accuracy", "eer", *self._at_targets("tpr")]
        if results.calibrators:
            usual += ["log_loss", "ece", "brier", "ks", "cllr"]
        for scope, how in ((FOLD_MEAN, "over folds"), (POOLED, "pooled")):
            body, title = (
                by_metric(results, methods, usual, scope),
                f"Accuracy and calibration, {how}",
            )
            yield self.table(f"measures_{scope}", title, cells.KEY[scope], body, folded=True)
        body, caption = by_group(results, methods, "auroc"), f"In percent. {cells.KEY[POOLED]}"
        yield self.table("auroc_by_group", "AUROC by group, pooled", caption, body, folded=True)
        for target in results.targets:
            where = f"an overall FMR of {wording.rate(target)}"
            if results.has_gaps:
                body = by_metric(
                    results, methods, [at(name, target) for name in (*GAPS, "fdr", "garbe")]
                )
                caption = f"A ratio is empty when a group has no errors. {cells.KEY[POOLED]}"
                yield self.table(f"gaps_{target:g}", f"Gaps at {where}", caption, body, folded=True)
            for name in ("fmr", "fnmr"):
                title = f"{name.upper()} of a deployment that aims at {where}"
                caption = f"In percent, at thresholds chosen on the other folds. {cells.INTERVALS}"
                body = by_group(results, methods, at(f"deployed_{name}", target))
                yield self.table(f"deployed_{name}_{target:g}", title, caption, body, folded=True)


def sections(results: Results, folder: Path) -> list[Section]:
    """Return what calibration changes, whether probabilities are right, and further measures."""
    predictions = results.tables["predictions"]
    held = predictions.drop_duplicates("pair").set_index("pair")
    held = held.filter(["group", "same", "score", "weight"])
    held = held.join(predictions.pivot(index="pair", columns="calibrator", values="logit"))
    score_name = "Cosine similarity" if results.cosine else "Score"
    return StudySections(results, folder, held, results.tables["group_fits"], score_name).build()
