"""Error rates with their confidence intervals. Nothing here knows of faces or calibrators.

A genuine pair shows one person twice, and an impostor pair two people. The false match rate (FMR)
is the share of impostor pairs that match, and the false non-match rate (FNMR) the share of genuine
pairs that do not.

To follow a rate through the package: a `sources.PairSource` yields scored pairs, `thresholds` finds
the threshold for a target FMR, and `counting.count` adds the errors to a `tally.Tally` for each of
the `breakdowns`. `intervals` then jackknifes over people, and `rate_tables` makes the tables.
"""
