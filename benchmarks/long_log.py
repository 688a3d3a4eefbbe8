"""The whole workflow on a simulated log of ten million attempts: `python -m benchmarks.long_log`.

It prints the wall time, the CPU time, and the most memory that all its processes held at once.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks import SOURCE, seconds_of_children
from benchmarks.simulations.logs import Year

MOST_SECONDS, MOST_GIGABYTES = 120, 4
CONFIG = """\
gate: {max_fnmr: 0.1, max_drift: 3, max_iapar: 0.1}
datasets:
  live: {format: attempts, table: log.csv, report_by: [device]}
"""


def write_log(file: Path, attempts: int) -> None:
    """Write about so many attempts, of users who each make some 27 a year."""
    share = attempts / 26.8 / sum(Year.users)
    log = Year(users=tuple(round(users * share) for users in Year.users)).log(0)
    table = pa.Table.from_pandas(log.astype({"time": "datetime64[s]"}))
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style="none"))
    print(f"{len(log):,} attempts, in {file.stat().st_size / 1e6:,.0f} MB of CSV", flush=True)


def gigabytes_of(process: psutil.Process) -> float:
    """Return what a process and its descendants hold. Forks count their shared pages once each."""
    held = 0
    with suppress(psutil.Error):
        for each in process, *process.children(recursive=True):
            held += each.memory_info().rss
    return held / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--attempts", type=int, default=10_000_000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(CONFIG)
        writer = multiprocessing.Process(
            target=write_log, args=(Path(folder, "log.csv"), options.attempts)
        )
        writer.start()
        writer.join()
        package = {"PYTHONPATH": SOURCE}
        command = [sys.executable, "-m", "evenface", "run", "--cores", "2"]
        start, cpu, peak = time.perf_counter(), seconds_of_children(), 0.0
        with psutil.Popen(command, cwd=folder, env=os.environ | package) as run:
            while run.poll() is None:
                peak = max(peak, gigabytes_of(run))
                time.sleep(0.1)
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, command)
    seconds = time.perf_counter() - start
    met = "met" if seconds <= MOST_SECONDS and peak <= MOST_GIGABYTES else "MISSED"
    cpu = seconds_of_children() - cpu
    print(f"{seconds:.0f} s, {cpu:.0f} s of CPU, and {peak:.2f} GB at the peak")
    print(f"The target of {MOST_SECONDS} s and {MOST_GIGABYTES} GB is {met}")


if __name__ == "__main__":
    main()
