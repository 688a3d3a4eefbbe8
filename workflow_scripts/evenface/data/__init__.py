"""Reading and checking a data set, and dividing it into folds and pairs."""
