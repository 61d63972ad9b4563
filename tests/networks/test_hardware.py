"""GPUs are stood in for, so that these run anywhere."""

import pytest
import torch

import samecar
from samecar.errors import InputError
from samecar.networks import hardware
from samecar.networks.hardware import Hardware


@pytest.fixture
def nvidia(monkeypatch):
    def install(cuda="13.0", is_available=True, capability=(9, 0)):
        found = torch.device("cuda") if cuda and is_available else None
        monkeypatch.setattr(hardware, "has_nvidia_gpu", lambda: True)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: found)
        monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(found))
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120"])
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        hardware._best_device.cache_clear()

    monkeypatch.delenv("SAMECAR_PRECISION", raising=False)
    yield install
    hardware._best_device.cache_clear()


def test_a_device_can_be_chosen(nvidia, small_model):
    nvidia()
    assert Hardware.of() == Hardware(torch.device("cuda"), bf16=True)
    assert Hardware.of("CUDA:1").device == torch.device("cuda", 1)
    assert Hardware.of("cpu").device.type == "cpu"
    for name in ("cuda:2", "mps", "gpu"):
        with pytest.raises(InputError, match="Choose from: cpu, cuda:0, cuda:1"):
            samecar.load(small_model, device=name)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"cuda": None}, "built without CUDA"),
        ({"is_available": False}, "driver does not run CUDA 13.0"),
        ({"capability": (6, 1)}, "too old"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_mentioned_once(nvidia, capsys, fault, cause):
    nvidia(**fault)
    assert [Hardware.of().device.type for _ in range(2)] == ["cpu", "cpu"]
    assert capsys.readouterr().err.count(cause) == 1


def test_the_precision_can_be_forced(monkeypatch):
    for name in ("fp32", "bf16"):
        monkeypatch.setenv("SAMECAR_PRECISION", name)
        assert Hardware.of("cpu").bf16 == (name == "bf16")
    monkeypatch.setenv("SAMECAR_PRECISION", "half")
    with pytest.raises(InputError, match="fp32 or bf16"):
        Hardware.of()
