"""Each failed job and its cause on the terminal. Snakemake's `quiet: rules` hides its own words."""

import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

CAUSE = re.compile(
    r"^(?:evenface|slurmstepd\S*|[\w.]+(?:Error|Exception)): .+|^.* (?:Killed|Segmentation fault)",
    re.MULTILINE,
)


class Failures(logging.Handler):
    """Reads the events of Snakemake's logger. A local job has already printed its cause."""

    def __init__(self, on_cluster: bool, shows: Callable[[logging.LogRecord], bool] = bool) -> None:
        super().__init__()
        self.on_cluster = on_cluster
        self.addFilter(shows)

    def emit(self, record: logging.LogRecord) -> None:
        event = vars(record)
        if event.get("event") == "group_error":
            name, logs = f"group {event['groupid']}", event["aux_logs"]
        elif event.get("event") == "job_error" and not event["indent"]:  # or its group has told
            name, logs = f"rule {event['rule_name']}", event["log"]
        else:
            return
        causes = [event["rule_msg"]] if event.get("rule_msg") else []
        for log in logs if self.on_cluster else ():
            with suppress(OSError):  # a job that never started has no log
                causes += CAUSE.findall(Path(log).read_text(errors="replace"))
        lines = [f"evenface: a job of the {name} failed.", *dict.fromkeys(causes)]
        print(*lines, *(f"Log: {log}" for log in logs), sep="\n    ", file=sys.stderr)
