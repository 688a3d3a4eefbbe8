"""One data set under one model: its pairs, its calibrators' fits, and its results."""
