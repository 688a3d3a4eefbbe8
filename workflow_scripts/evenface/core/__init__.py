"""The one way to count errors: a source of pairs, thresholds and breakdowns give a rate table.

`faces` is a table with a row for each photo, and the columns `path`, `identity` and `group`. Pairs
name its rows. `docs/audit.md` has the methods.
"""
