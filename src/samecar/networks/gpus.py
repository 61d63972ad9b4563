"""Whether this machine has a GPU, found without the seconds that importing PyTorch takes."""

import os
import platform
import shutil
from pathlib import Path


def has_nvidia_gpu() -> bool:
    """Whether NVIDIA's driver offers one, which CUDA_VISIBLE_DEVICES does not hide."""
    if os.getenv("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    if platform.system() == "Windows":
        return bool(shutil.which("nvidia-smi"))
    return any(Path("/dev").glob("nvidia[0-9]*")) or Path("/usr/lib/wsl/lib/nvidia-smi").exists()


def means_cpu(device: str | None) -> bool:
    """Whether a choice of device surely comes to the CPU."""
    if device not in (None, "auto"):
        return str(device).lower() == "cpu"
    is_apple = (platform.system(), platform.machine()) == ("Darwin", "arm64")
    has_amd_gpu = Path("/dev/kfd").exists()
    return not (has_nvidia_gpu() or has_amd_gpu or is_apple)
