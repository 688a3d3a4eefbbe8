"""`evenface check-gpu`, with the CPU standing in for a GPU that is sound, imprecise or broken."""

import re
import sys

import numpy as np
import pytest
import torch

from evenface.__main__ import main
from evenface.calibrators.catalogue import CALIBRATORS
from evenface.cli import check_gpu, device_parity
from evenface.faces.records import DETECTORS, MODELS


@pytest.fixture
def check(monkeypatch, capsys, tmp_path):
    """Run the command. `gpu` is given a path's own function, and returns the GPU's result."""

    def run(gpu, *names):
        def every(*given, every=device_parity.every):
            for check in every(*given):
                own = check.compute
                yield check._replace(compute=lambda on, f=own: f(on) if on == "cpu" else gpu(f))

        monkeypatch.setattr(device_parity, "every", every)
        monkeypatch.setattr(check_gpu, "choose_device", str)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "A stand-in")
        monkeypatch.setattr(sys, "argv", ["evenface", "check-gpu", *names])
        monkeypatch.chdir(tmp_path)
        try:
            main()
        except SystemExit as ending:
            return capsys.readouterr().out, ending.code
        return capsys.readouterr().out, None

    return run


def test_a_sound_gpu_agrees_and_missing_weights_are_named(check):
    names = "mtcnn", "onnx_runtime", "torchscript", "all_pairs", "ftc", "beard_training"
    printed, ending = check(lambda compute: compute("cpu"), *names, "sface")
    assert re.findall(r"^(\w+) .* agrees$", printed, re.MULTILINE) == [*names]
    assert "not checked: no weights/sface.onnx" in printed
    assert ending is None


def broken(compute):
    raise RuntimeError("CUDA error: no kernel image is available")


@pytest.mark.parametrize(
    ("gpu", "shown"),
    [
        (lambda compute: compute("cpu").astype(np.float16), "DIFFERS"),  # TF32 has as few digits
        (lambda compute: compute("cpu") * np.nan, "DIFFERS"),
        (lambda compute: compute("cpu")[1:], "DIFFERS"),
        (broken, "FAILS: RuntimeError: CUDA error: no kernel image"),
    ],
)
def test_a_faulty_gpu_fails_the_command(check, gpu, shown):
    printed, ending = check(gpu, "all_pairs")
    assert shown in printed
    assert "do not use this GPU for all_pairs" in ending


def test_a_failure_on_the_cpu_is_not_laid_to_the_gpu(check, monkeypatch):
    monkeypatch.setattr(
        device_parity, "every", lambda *_: [device_parity.DeviceParityCheck("damaged", broken)]
    )
    printed, ending = check(None)
    assert "FAILS on the CPU" in printed
    assert "damaged failed on the CPU" in ending
    assert "do not use" not in ending


def test_every_network_and_every_fit_with_torch_has_a_row(tmp_path):
    fits = {name for name, entry in CALIBRATORS.items() if entry.needs_torch}
    assert {check.name for check in device_parity.every(tmp_path, tmp_path)} >= {
        *DETECTORS,
        *MODELS,
        *fits,
    }
