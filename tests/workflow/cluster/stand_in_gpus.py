"""An `nvidia-smi` that lists GPUs which do not exist, in the real one's format."""

import os


def listing(count):
    return "".join(f"GPU {n}: Tesla V100-SXM2-16GB (UUID: GPU-{n}{n}aa-bb)\n" for n in range(count))


def install(monkeypatch, folder, listed, capability="7.0"):
    tool = folder / "bin" / "nvidia-smi"
    tool.parent.mkdir(exist_ok=True)
    tool.write_text(
        f"#!/bin/sh\nif [ $1 = -L ]; then printf '{listed}'; else echo {capability}; fi"
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tool.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
