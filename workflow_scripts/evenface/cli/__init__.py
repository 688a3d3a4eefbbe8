"""The `evenface` command: a module for each of `init`, `run` and `score`."""
