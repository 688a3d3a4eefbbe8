"""The questions that are asked of a study, a module each."""
