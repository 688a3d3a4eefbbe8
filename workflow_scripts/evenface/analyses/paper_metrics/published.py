"""Our results beside those of the Adaptive Calibration paper, which are in its own units.

A data set is named by its format.
"""

from collections.abc import Iterator, Sequence

from evenface.analyses.paper_metrics.tables import FITS_KEY, PAPERS_SIGN, group_fits
from evenface.exhibits import Cell, Section, Table, cells
from evenface.exhibits.published import SOURCE, TITLE, ours_and_theirs, parse_table, published_cell
from evenface.study.results import Results
from evenface.util import wording
from evenface.util.groups import ALL
from evenface.util.names import FOLD_MEAN, at

ADAPTIVE_GROUPS = tuple(
    f"{race} {sex}" for race in ("Black", "Asian", "White") for sex in ("female", "male")
)
"""The paper's African and Caucasian are DemogPairs' Black and White."""

TABLE_1 = {
    ("demogpairs", "ghostfacenet_deepface"): """
    beta      83.71 81.50 83.69 86.22 85.01 84.35 84.08 81.50
    faircal   85.40 82.90 84.61 87.66 87.03 86.60 85.70 82.90
    oracle    83.71 81.50 83.69 86.22 85.01 84.35 84.08 81.50
    gst       83.71 81.50 83.69 86.22 85.01 84.35 84.08 81.50
    fsn       80.80 79.34 81.89 83.54 82.24 81.22 81.51 79.34
    frappe    83.58 81.61 83.43 86.18 85.09 84.35 84.04 81.61
    demonorm  83.71 81.50 83.69 86.22 85.01 84.35 84.08 81.50
    ac_mlp    86.99 83.92 86.11 89.85 88.70 89.69 87.54 83.92
    ac_linear 84.84 81.87 84.62 87.60 86.10 86.16 85.20 81.87
    """,
}
"""AUROC in percent: of each of `ADAPTIVE_GROUPS`, their average, and the lowest."""

TABLE_2 = {
    ("rfw", "facenet_vggface2"): """
    beta      89.54±0.51 17.42±4.64 36.02±3.79 0.32±0.03 2.09±0.40 .1519±.0124 .1560±.0097
    faircal   91.74±0.54 20.65±7.37 45.83±3.90 0.34±0.03 1.45±0.88 .1031±.0063 .1031±.0065
    oracle    90.95±0.53 22.73±6.34 44.22±3.65 0.28±0.02 1.57±0.55 .1137±.0059 .1136±.0062
    gst       90.79±0.52 21.98±7.61 44.14±3.81 0.39±0.04 1.48±0.60 .1226±.0083 .1103±.0065
    fsn       91.07±0.55 22.84±8.11 43.01±4.00 0.28±0.02 1.57±0.80 .1072±.0073 .1125±.0078
    frappe    90.96±0.56 21.78±4.91 41.59±3.28 0.31±0.02 1.76±0.69 .1092±.0072 .1139±.0086
    demonorm  90.57±0.53 19.95±6.40 43.22±3.71 0.28±0.02 1.93±0.56 .1312±.0087 .1097±.0078
    ac_mlp    91.92±0.64 14.27±7.51 43.87±4.86 0.35±0.01 1.40±0.46 .1050±.0093 .1027±.0145
    ac_linear 91.76±0.55 15.06±5.35 44.81±4.39 0.35±0.02 1.39±0.34 .1013±.0066 .1023±.0069
    """,
    ("demogpairs", "ghostfacenet_deepface"): """
    beta      83.87±1.26 18.10±3.02 35.94±3.81 0.25±0.13 1.62±0.53 .1983±.0214 -
    faircal   85.42±1.15 28.60±2.61 40.51±2.66 0.22±0.06 1.13±0.32 .1839±.0196 .1785±.0236
    oracle    83.66±1.19 19.00±2.40 35.97±3.35 0.17±0.07 1.17±0.47 .2072±.0252 .1933±.0221
    gst       83.62±1.21 19.31±2.62 36.32±3.22 0.20±0.04 1.02±0.48 .2169±.0276 .1893±.0181
    fsn       81.31±1.18 26.19±2.20 39.17±2.37 0.26±0.13 1.25±0.26 .2346±.0249 .2112±.0158
    frappe    83.92±1.30 18.15±2.74 35.81±3.36 0.33±0.12 1.46±0.45 .1997±.0217 .1893±.0228
    demonorm  83.79±1.19 19.59±2.24 36.24±3.20 0.27±0.06 1.02±0.51 .2047±.0233 .1792±.0158
    ac_mlp    87.37±1.06 29.45±2.28 42.01±3.08 0.20±0.05 1.30±0.40 .1624±.0142 .1637±.0200
    ac_linear 84.87±1.22 12.18±3.60 31.20±4.28 0.29±0.10 1.48±0.41 .1831±.0142 .1863±.0263
    """,
    ("rfw", "arcface_r50"): """
    beta      99.71±0.06 87.94±5.54  96.58±0.61 0.30±0.02 2.20±0.40 .0058±.0021 -
    faircal   99.72±0.06 87.96±10.75 97.17±0.59 0.37±0.02 1.54±0.25 .0061±.0023 .0046±.0016
    oracle    99.73±0.06 89.71±4.33  97.27±0.45 0.30±0.02 1.32±0.54 .0065±.0021 .0045±.0010
    gst       99.71±0.07 89.85±4.13  97.17±0.52 0.37±0.04 1.14±0.44 .0069±.0023 .0041±.0011
    fsn       99.62±0.07 74.32±24.57 95.26±1.31 0.28±0.03 1.91±0.58 .0069±.0015 .0064±.0023
    frappe    99.67±0.07 89.22±4.26  96.06±0.97 0.31±0.01 2.05±0.68 .0072±.0023 .0055±.0014
    demonorm  99.72±0.06 89.64±4.40  97.02±0.65 0.28±0.03 1.10±0.57 .0060±.0020 .0035±.0007
    ac_mlp    99.75±0.07 88.56±5.99  96.98±0.33 0.36±0.01 1.52±0.45 .0052±.0018 .0035±.0010
    ac_linear 99.76±0.06 90.41±4.22  97.27±0.42 0.34±0.00 1.71±0.38 .0046±.0019 .0034±.0007
    """,
    ("rfw", "facenet_casia"): """
    beta      84.69±0.42 8.18±4.34  24.24±2.17 0.27±0.02 2.76±0.40 .1970±.0068 -
    faircal   87.21±0.39 15.57±4.72 33.10±4.12 0.37±0.05 1.36±0.50 .1569±.0047 .1542±.0056
    oracle    86.09±0.36 12.49±4.70 29.59±2.92 0.37±0.03 1.80±0.60 .1684±.0034 .1726±.0061
    gst       85.92±0.36 12.76±4.69 29.93±2.72 0.26±0.01 1.50±0.72 .1810±.0058 .1634±.0064
    fsn       86.67±0.37 12.68±5.69 32.84±3.47 0.29±0.03 1.38±0.57 .1620±.0052 .1606±.0070
    frappe    86.04±0.41 10.88±4.97 30.32±1.83 0.27±0.04 1.32±0.55 .1708±.0106 .1699±.0097
    demonorm  85.70±0.36 11.24±4.35 29.35±2.38 0.31±0.01 1.72±0.57 .1932±.0051 .1597±.0052
    ac_mlp    89.45±0.47 10.33±6.04 35.68±2.20 0.27±0.03 1.03±0.29 .1364±.0101 .1337±.0101
    ac_linear 89.10±0.38 11.66±6.54 34.21±3.06 0.27±0.00 1.04±0.44 .1344±.0055 .1338±.0063
    """,
}
"""Mean and deviation over folds. In percent: AUROC, TPR at an FMR of 0.1% and 1%, and the FMR gap
at those. As fractions: AUC (FPR) and AUC (FNR)."""

TABLE_3 = {
    ("demogpairs", "arcface_r50"): """
    Black_female 0.3950 0.4217 -0.0267 0.0270 0.0267 +0.0003
    Black_male   0.4308 0.4541 -0.0233 0.0288 0.0282 +0.0006
    Asian_female 0.5147 0.5233 -0.0086 0.0308 0.0381 -0.0073
    Asian_male   0.4560 0.4745 -0.0185 0.0285 0.0294 -0.0009
    White_female 0.3499 0.3886 -0.0388 0.0256 0.0384 -0.0128
    White_male   0.2899 0.3337 -0.0437 0.0300 0.0328 -0.0027
    """,
}
"""AC-MLP's log loss fitted on everyone, fitted on the group, and their difference; then its ECE."""


TABLE_2_METRICS = [
    "auroc",
    *(at(name, target) for name in ("tpr", "fmr_gap") for target in (0.001, 0.01)),
    *("auc_fpr", "auc_fnr"),
]


def published(results: Results, data_format: str) -> list[Section]:
    """Return Tables 1 to 3 of the Adaptive Calibration paper, as far as this study is theirs."""
    tables = [
        table for table in _adaptive_tables(results, (data_format, results.model)) if table.rows
    ]
    if not tables:
        return []
    introduction = (
        "The data set's format and the model are those of the Adaptive Calibration paper (Brown "
        "and Russell, arXiv 2606.04469), whose values here are from its version for review. The "
        "crops, the settings that it does not state and any generated folds are ours, so expect "
        "differences. The comparison holds only if the whole data set was given and, for RFW, "
        "with `hold_out: pairs`."
    )
    return [Section(TITLE, [*tables], introduction)]


def _adaptive_tables(results: Results, study: tuple[str, str]) -> Iterator[Table]:
    def table(number: int, what: str, columns: dict[str, str], rows: list[list[Cell]]) -> Table:
        title = f"Table {number} of the Adaptive Calibration paper, here and as published"
        caption = f"{results.subject} {what}"
        return Table(f"table{number}_published", title, caption, columns, rows, names=2)

    def by_method(text: str, wanted: Sequence[tuple[str, str]]) -> list[list[Cell]]:
        rows = []
        for method, theirs in parse_table(text).items():
            if method in results.calibrators:
                metrics = [metric for metric, _ in wanted]
                ours = [results.get(method, *key, FOLD_MEAN) for key in wanted]
                in_percent = [not metric.startswith("auc_") for metric in metrics]
                rows += ours_and_theirs(
                    cells.method_names([method]),
                    [*map(cells.measured, ours, metrics)],
                    [*map(published_cell, theirs, metrics, in_percent)],
                )
        return rows

    first = {"calibrator": "Calibrator"} | SOURCE
    same_groups = set(ADAPTIVE_GROUPS) <= set(results.groups)
    if study in TABLE_1 and same_groups:
        columns = {group: group for group in ADAPTIVE_GROUPS}
        columns |= {"mean_auroc": "Average", "min_auroc": "Lowest"}
        wanted = [("auroc", group) for group in ADAPTIVE_GROUPS]
        rows = by_method(TABLE_1[study], [*wanted, ("mean_auroc", ALL), ("min_auroc", ALL)])
        yield table(1, f"AUROC in percent. {cells.SPREAD}", first | columns, rows)
    if study in TABLE_2 and (same_groups or study[0] == "rfw"):
        rows = by_method(TABLE_2[study], [(metric, ALL) for metric in TABLE_2_METRICS])
        columns = {metric: wording.heading(metric) for metric in TABLE_2_METRICS}
        yield table(2, cells.SPREAD, first | columns, rows)
    if study in TABLE_3 and same_groups:
        fits = results.tables["group_fits"].query("calibrator == 'ac_mlp'")
        columns, ours = group_fits(fits)
        theirs, rows = parse_table(TABLE_3[study]), []
        metrics = ["log_loss", "log_loss", "delta_log_loss"] * 2
        for name, *measured in ours:
            if printed := theirs.get(name.text.replace(" ", "_")):
                for cell in measured:
                    cell.values = {"": cell.values.get(PAPERS_SIGN, cell.values[""])}
                rows += ours_and_theirs(
                    [name], measured, [*map(published_cell, printed, metrics, [False] * 6)]
                )
        columns = {key.replace("difference", "delta"): text for key, text in columns.items()}
        yield table(3, FITS_KEY, {"group": "Group"} | SOURCE | columns, rows)
