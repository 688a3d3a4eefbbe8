"""Whether the installed build of torch has kernels for a GPU.

torch reports any GPU that the driver finds as available, even one that it cannot compute on.
"""

import re

TURING = 7.5
"""The oldest compute capability that CUDA 13, and cuDNN from 9.11 on, support."""
CUDNN_FROM_TURING = 91100


def _kernels() -> list[tuple[str, int, str]]:
    import torch

    # `torch.cuda.get_arch_list` may be empty where there is no card, as on a login node.
    architectures = re.findall(r"(sm|compute)_(\d+)([a-z]?)", torch._C._cuda_getArchFlags() or "")
    return [(kind, int(number), suffix) for kind, number, suffix in architectures]


def _cudnn() -> int:
    import torch

    # `torch.backends.cudnn.version` raises an error on the cards that are to be told apart.
    return torch._C._cudnn.getVersionInt() if hasattr(torch._C, "_cudnn") else 0


def _has_kernels(capability: float) -> bool:
    """A binary runs on later cards of its major version, and PTX (`compute`) on all later ones."""
    card = round(10 * capability)
    return any(
        built == card
        if suffix == "a"
        else built <= card and (built // 10 == card // 10 or (kind, suffix) == ("compute", ""))
        for kind, built, suffix in _kernels()
    )


def suited() -> str:
    """Return the compute capabilities that both torch's build and its cuDNN support."""
    oldest = TURING if _cudnn() >= CUDNN_FROM_TURING else 0
    built = sorted({number / 10 for _, number, _ in _kernels()})
    return ", ".join(str(capability) for capability in built if capability >= oldest)


def fault_with(capability: float) -> str | None:
    """Return why torch cannot run on a GPU of this compute capability and the remedy, or None."""
    import torch

    old = capability < TURING
    if _has_kernels(capability) and not (old and _cudnn() >= CUDNN_FROM_TURING):
        return None
    remedy = (
        "CUDA 13 and cuDNN 9.11 have dropped V100 and older cards, whatever version `nvidia-smi` "
        "prints. Install PyTorch's own build for CUDA 12.6"
        if old
        else "Install a build for a newer CUDA"
    )
    return (
        f"the GPU has compute capability {capability}, and this torch (CUDA {torch.version.cuda}) "
        f"suits {suited()}. {remedy}: see docs/running.md."
    )


def fault_with_card() -> str | None:
    """Return `fault_with` for this process's GPU. Builds for AMD's GPUs are not checked."""
    import torch

    if torch.version.cuda is None:
        return None
    major, minor = torch.cuda.get_device_capability()
    return fault_with(float(f"{major}.{minor}"))
