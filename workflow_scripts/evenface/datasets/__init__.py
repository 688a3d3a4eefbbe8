"""Readers for data sets: a module a format, each giving a `records.Dataset`.

Readers run while Snakemake loads the workflow, so that bad input stops it before any job.
They use numpy and the standard library alone, as Snakemake's environment may hold no more.
"""
