"""FMR and FNMR by group and beard area, over all pairs. `docs/beard-fmr.md` has the method.

    from evenface.analyses.beards.study import analyse

    result = analyse(
        embeddings,          # unit vectors: an array, or an open HDF5 data set
        photos,              # path, identity, group, beard_area, and optionally confidence
        paths=paths,         # the path of each embedding; omit if there is one for each photo
        study="men", groups=["Asian male", "White male"], reference_group="White male",
        fmr=0.0001, min_confidence=0.9, threshold_from="kept",  # or "all"
        seed=0, device="cpu",  # or "cuda", which imports torch
    )

Each table starts with the columns `study` and `group`. A rate without pairs is NaN.

- `result.fmr` is `beard_fmr.csv`, Tables 4 and 9: `category`, `pairs`, `false_matches`, `fmr`,
  `ci_low`, `ci_high`, `threshold`, `supported`, `genuine`, `false_non_matches`, `fnmr`,
  `fnmr_low`, `fnmr_high`, `fnmr_supported`.
- `result.counts` is Table 5: `CS`, `CA`, `S2S`, their sum `kept`, `CS_share`, `CA_share`,
  `S2S_share`, `identities`, and the rest of the `photos`: `no_embedding`, `no_beard_area`,
  `low_confidence`.
- `result.histograms` holds Figures 3 to 6, a row for each bin: `category`, `kind` (`genuine` or
  `impostor`), `low`, `high`, `count`, `density`, `sampled`. An empty category has no rows.
- `result.thresholds` has the rates of people who took no part in the fit, under each `rule`
  (`single`, `by_category`): the columns of `result.fmr`, and `fitted`.
- `result.spread` sums that up for each `rule`: `categories`, `fmr_ratio`, `fmr_gap`, `fmr` and
  `fnmr`, the last four with `_low` and `_high`.
- `result.notes` is a list of sentences for the report. It says why, if the last two are empty.

Bad or insufficient input raises `evenface.errors.InputError`.
"""
