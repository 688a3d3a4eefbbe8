"""The stages of an audit. The workflow's steps and `evenface.measure` call them in this order.

    pairs           `study.pair_list.given`, or `generated`
    scores          `study.pair_list.scored`
    cross-fitting   `pipeline.fitting.Fit`
    analyses        `pipeline.analysing.analyse`, and `gather`
    shipping        `pipeline.shipping.ship`
    chapters        `report.chapters.of_study` and `of_data`
    verdict         `report.summary.summarise`
    pages           `pipeline.reporting.Report`, and `report.explorer.page.render`

A step reads a stage's inputs from files and writes its results, and `measure` keeps them in memory.
Each stage has a module of its own, since a job runs again when any source that it imports changes.
"""
