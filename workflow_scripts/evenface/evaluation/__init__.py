"""The papers' metrics on a list of scored pairs, pooled and over folds, with their intervals."""
