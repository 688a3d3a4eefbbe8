"""The exhibits that compare the calibrators of one data set and model."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from evenface import wording
from evenface.core.names import FOLD_MEAN, POOLED, at
from evenface.core.results import BASELINE, Where
from evenface.report import cells, study_tables
from evenface.report.builder import Builder
from evenface.report.exhibits import Picture, Section, Table
from evenface.report.figures import probabilities, rates, tradeoffs
from evenface.report.study_tables import by_group, by_metric

Exhibits = Iterator[Table | Picture]
GAPS = ("fmr_gap", "fmr_ratio", "fmr_max_geomean", "tpr_gap", "fnmr_ratio", "fnmr_max_geomean")


@dataclass
class StudySections(Builder):
    """Builds the sections.

    `held` has each scored pair's `group`, `same` and `score`, and a column for each method.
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
                    "The figures by group count the same impostor pairs as above. The other tables "
                    "use only the list in pairs.csv, as the papers do, so their rates can differ.",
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
        caption = f"TPR and the worst group's FMR are at an overall FMR. {cells.KEY[POOLED]}"
        yield self._table(
            "pooled", "Each calibrator", caption, by_metric(results, methods, metrics)
        )
        others = [name for name in results.calibrators if name != BASELINE]
        if others and BASELINE in methods:
            caption = (
                f"Both are measured on the same pairs and resamples. {cells.INTERVALS} A tick or "
                "cross marks an interval that excludes zero, with no allowance for their number."
            )
            body = by_metric(results, others, [f"delta_{name}" for name in metrics[:-1]])
            yield self._table("against_beta", "Differences from beta", caption, body)
        for target in results.targets if results.groups else ():
            yield from self._groups_at(target)
        if results.has_gaps:
            caption = (
                "Table 1 of the Adaptive Calibration paper, in percent. Bold is the best value, "
                f"and a tick or cross compares with beta; neither is a test. {cells.SPREAD}"
            )
            yield self._table(
                "table1", "AUROC by group", caption, study_tables.group_auroc(results)
            )
            caption = (
                "Figure 2 of the Adaptive Calibration paper. The curves pool all held-out pairs; "
                "lower is better. Below are the area under them, the area under their mirror "
                "image (the highest group FMR against everyone's FNMR) and AUROC, each as the "
                "mean and standard deviation over folds."
            )
            figure = tradeoffs.worst_group(results, self.held)
            yield self._picture("figure2", "The worst group at every threshold", caption, figure)

    def _groups_at(self, target: float) -> Exhibits:
        where = f"by group, at an overall FMR of {wording.rate(target)}"
        for name, line in (("fmr", "the target"), ("fnmr", "the raw score's rate")):
            stem, title = f"{name}_by_group_{target:g}", f"{name.upper()} {where}"
            figure = rates.by_calibrator(self.results, name, target)
            yield self._picture(stem, title, f"The dashed line is {line}. {rates.KEY}", figure)
            body = study_tables.points_by_group(self.results, name, Where(target))
            caption = f"In percent. {cells.INTERVALS}"
            yield self._table(stem, f"{title}, as a table", caption, body, folded=True)

    def _probabilities(self) -> Exhibits:
        results, held, methods = self.results, self.held, self.results.calibrators
        caption = (
            "Held-out pairs, in 15 bins of equal count. A group whose line follows the diagonal "
            "gets probabilities that mean what they say, for the share of genuine pairs here."
        )
        figure = probabilities.reliability(results, held)
        yield self._picture("reliability", "Reliability by group", caption, figure)
        caption = (
            "A sample of each group's held-out pairs. A calibrator that sees the score alone has "
            "one curve for each fold; the others give one score many probabilities."
        )
        figure = probabilities.score_maps(results, held, self.score_name)
        yield self._picture("score_to_probability", "Score against probability", caption, figure)
        adaptive = next((name for name in ("ac_mlp", "ac_linear") if name in methods), None)
        if adaptive and BASELINE in methods:
            caption = "Figure 3 of the Adaptive Calibration paper: three of the panels above."
            figure = probabilities.against_baseline(
                results, held, (BASELINE, adaptive), self.score_name
            )
            yield self._picture(
                "figure3", "Beta beside Adaptive Calibration", caption, figure, True
            )
        for metric in ("log_loss", "ece"):
            title, body = f"{wording.heading(metric)} by group", by_group(results, methods, metric)
            yield self._table(f"{metric}_by_group", title, cells.KEY[POOLED], body, folded=True)
        for index, (name, fits) in enumerate(self.group_fits.groupby("calibrator", sort=False)):
            title = f"{wording.calibrator_label(str(name))} fitted on everyone, and on each group"
            caption = (
                "Table 3 of the Adaptive Calibration paper: means over folds. A positive "
                "difference means that the group is better served by the fit on everyone."
            )
            stem = f"table3_{name}" if index else "table3"
            yield self._table(stem, title, caption, study_tables.group_fits(fits))

    def _further(self) -> Exhibits:
        results, methods = self.results, self.results.methods
        caption = (
            "All held-out pairs pooled. Lower and further left is better; zeros are not drawn."
        )
        yield self._picture(
            "det", "DET curves by group", caption, tradeoffs.det(results, self.held)
        )
        usual = ["auroc", "accuracy", "eer", *self._at_targets("tpr")]
        usual += ["log_loss", "ece", "brier", "ks", "cllr"] * bool(results.calibrators)
        for scope, how in ((FOLD_MEAN, "over folds"), (POOLED, "pooled")):
            body, title = (
                by_metric(results, methods, usual, scope),
                f"Accuracy and calibration, {how}",
            )
            yield self._table(f"measures_{scope}", title, cells.KEY[scope], body, folded=True)
        body, caption = by_group(results, methods, "auroc"), f"In percent. {cells.KEY[POOLED]}"
        yield self._table("auroc_by_group", "AUROC by group, pooled", caption, body, folded=True)
        for target in results.targets:
            where = f"an overall FMR of {wording.rate(target)}"
            if results.has_gaps:
                body = by_metric(
                    results, methods, [at(name, target) for name in (*GAPS, "fdr", "garbe")]
                )
                caption = f"A ratio is empty when a group has no errors. {cells.KEY[POOLED]}"
                yield self._table(
                    f"gaps_{target:g}", f"Gaps at {where}", caption, body, folded=True
                )
            for name in ("fmr", "fnmr"):
                title = f"{name.upper()} of a deployment that aims at {where}"
                caption = f"In percent, at thresholds chosen on the other folds. {cells.INTERVALS}"
                body = by_group(results, methods, at(f"deployed_{name}", target))
                yield self._table(f"deployed_{name}_{target:g}", title, caption, body, folded=True)
