"""Systems that can only be called: a user's `embed(path)` or `compare(path_a, path_b)`.

settings      the keys of such a model
keywords      the same for `evenface.measure`
environment   the user's own Python and variables, as they were before the workflow began
worker        the script that runs the function there
workers       starting, asking and ending it, or a thread in its place
calling       many calls side by side, with retries
answers       what has been paid for, by version and by the photos' content
sampling      an even, nested sample of pairs, with weights
pair_choice   the pairs of a data set that `compare` is asked for
scores        from a data set to a scored list
vectors       from a data set to embeddings
forecast      what a run will call, and what that can show
"""
