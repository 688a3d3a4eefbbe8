"""Print what each submission of a dry run would ask for, by Snakemake's own sums.

    python -m tests.workflow.cluster.submissions PHOTOS PAIRS [Snakemake's arguments]

Every data set is planned as if it had that many photos and pairs.
"""

import json
import sys
from dataclasses import replace

from snakemake.cli import main
from snakemake.scheduling.job_scheduler import JobScheduler

from evenface.workflow import planning

PHOTOS, PAIRS = map(int, sys.argv[1:3])
plan_dataset, schedule = planning._plan_dataset, JobScheduler.schedule


def print_requests(scheduler):
    dag, requests = scheduler.workflow.dag, []
    submitted = [job for job in dag.needrun_jobs() if job.resources.get("runtime")]
    for job in {dag.get_job_group(job) or job for job in submitted}:
        minutes = []
        for attempt in range(1, 2 + job.restart_times):
            job.attempt = attempt
            minutes.append(job.resources.get("runtime"))
        name = job.groupid if job.is_group() else job.rule.name
        parts = [own.resources.get("runtime") for own in job.jobs] if job.is_group() else []
        requests.append({"name": name, "minutes": minutes, "parts": parts})
        job.attempt = 1
    print("REQUESTS", json.dumps(requests))
    return schedule(scheduler)


planning._plan_dataset = lambda *given: replace(plan_dataset(*given), photos=PHOTOS, pairs=PAIRS)
JobScheduler.schedule = print_requests
main(sys.argv[3:])
