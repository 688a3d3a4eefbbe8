"""`evenface check-gpu`: run all that can use a GPU on it and on the CPU, and compare."""

import math
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

from evenface.cli import device_parity
from evenface.cli.device_parity import DeviceParityCheck
from evenface.errors import InputError, suggest
from evenface.faces.compute import choose_device

ROW = "{:<26} {:<8} {:>10} {:>8} {:>8}  {}"
ENDINGS = {
    "CPU": "{} failed on the CPU, so the GPU was not tried. Check the weights and the libraries.",
    "GPU": "do not use this GPU for {}.",
}


def run(names: list[str], weights_dir: Path) -> None:
    """Print a row for each path, or for those that are named. Fail unless all of them agree."""
    device = choose_device("cuda")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, CUDA {torch.version.cuda}\n")
    with tempfile.TemporaryDirectory() as scratch:
        known = {check.name: check for check in device_parity.every(weights_dir, Path(scratch))}
        for name in set(names) - known.keys():
            raise InputError(f"There is nothing named '{name}' to check. {suggest(name, known)}")
        failed = compare((known[name] for name in names or known), device)
    if faults := [
        ENDINGS[side].format(", ".join(faulty)) for side, faulty in failed.items() if faulty
    ]:
        sys.exit("".join(f"\nevenface: {fault}" for fault in faults))


def difference(on_cpu: np.ndarray, on_gpu: np.ndarray) -> float:
    """Return the largest difference, as a share of the CPU's largest value."""
    if on_cpu.shape != on_gpu.shape or not np.isfinite(on_gpu).all():
        return math.inf
    return float(np.abs(on_gpu - on_cpu).max() / np.abs(on_cpu).max())


def compare(paths: Iterable[DeviceParityCheck], device: str) -> dict[str, list[str]]:
    """Print each path's row as it is done. Return those at fault, by the side that is."""
    print(ROW.format("Path", "Weights", "Difference", "Allowed", "Seconds", "Result"))
    failed: dict[str, list[str]] = {"CPU": [], "GPU": []}
    skipped = 0
    for check in paths:
        began, gap = time.monotonic(), math.nan
        if check.missing:
            result, skipped = f"not checked: {check.missing}", skipped + 1
        else:
            side = "CPU"
            try:
                on_cpu, side = check.compute("cpu"), "GPU"
                gap = difference(on_cpu, check.compute(device))
                result = "agrees" if gap <= check.allowed else "DIFFERS"
            except Exception as error:  # one library's failure should not hide the others' rows
                cause = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
                result = f"FAILS on the CPU: {cause}" if side == "CPU" else f"FAILS: {cause}"
            if result != "agrees":
                failed[side].append(check.name)
        shown = "" if math.isnan(gap) else f"{gap:.1e}"
        seconds = f"{time.monotonic() - began:.1f}"
        row = check.name, check.weights, shown, f"{check.allowed:.0e}", seconds, result
        print(ROW.format(*row), flush=True)
    print("\nA difference is the largest one, as a share of the CPU's largest value.")
    if skipped:
        print(f"Not checked: {skipped}. `make prepare` fetches the weights that a study needs.")
    return failed
