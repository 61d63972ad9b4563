"""One image gives one vector, on every path, and embedding leaves the process as it was."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

import samecar
from samecar.model import Model
from samecar.model.inference import encoder_for
from samecar.networks.architecture import Architecture
from samecar.networks.embedder import Embedder
from samecar.networks.hardware import Hardware
from tests.miniatures import picture

CONVNEXT = "timm/convnext_tiny.fb_in22k"
PICTURES = [picture(seed, (5, 4)).resize((70, 50)) for seed in range(11)]


@pytest.mark.parametrize(
    "design",
    [
        {"size": 64, "stages": {1: 0.6, 2: 0.7, 3: 1}, "stripes": 3, "projection": 100},
        {"size": 45, "stages": {4: 1}, "last_stride": 1, "pooling": "average", "mirror": False},
        {"size": 32, "stages": {1: 1, 2: 2}, "backbone": "timm/resnet50.tv_in1k", "stripes": 16},
        {
            "size": 70,
            "stages": {1: 1, 3: 1},
            "backbone": CONVNEXT,
            "pooling": "average",
            "taper": 1,
        },
        {"size": 32, "stages": {2: 1}, "backbone": CONVNEXT, "stripes": 2, "taper": 0.5},
    ],
)
@pytest.mark.parametrize("head", [False, True])
def test_the_kernels_give_what_torch_does_in_fp32(design, head):
    torch.manual_seed(0)
    network = Embedder(Architecture(**design), (0.4, 0.5, 0.6), (0.3, 0.2, 0.25))
    pixels = np.uint8([each.resize((design["size"],) * 2) for each in PICTURES])
    pixels[0], pixels[1] = 0, 255
    hardware = Hardware(torch.device("cpu"), bf16=False)
    torch.optim.swa_utils.update_bn([hardware.images(pixels)], network)
    for name, weight in network.eval().named_parameters():
        if weight.ndim == 1:
            weight.data.uniform_(0.5 if name.endswith("weight") else -0.2, 1)
    expected = hardware.apply(network if head else network.features, pixels)
    found = encoder_for(network, hardware, head=head)(pixels)
    assert np.linalg.norm(found - expected, axis=1).max() < 0.01


@pytest.mark.parametrize(("kernels", "precision"), [("on", ""), ("off", "fp32"), ("off", "bf16")])
def test_one_image_gives_one_vector(small_model, monkeypatch, kernels, precision):
    monkeypatch.setenv("SAMECAR_KERNELS", kernels)
    monkeypatch.setenv("SAMECAR_PRECISION", precision)
    model = samecar.load(small_model, "cpu")
    alone = np.vstack([model.embed(each) for each in PICTURES])
    assert alone.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, atol=1e-5)
    many = model.embed(PICTURES[::-1] * 3)[::-1]
    np.testing.assert_allclose(many, np.tile(alone, (3, 1)), rtol=0, atol=1e-6)
    np.testing.assert_array_equal(model.embed(PICTURES[0]), alone[:1])
    assert model.embed([]).shape == (0, model.dimension)


def test_threads_change_no_bit(small_model):
    model = samecar.load(small_model, "cpu")
    with threadpool_limits(1):
        expected = model.embed(PICTURES)
    with threadpool_limits(3), ThreadPoolExecutor(3) as pool:
        for found in pool.map(model.embed, [PICTURES] * 3):
            np.testing.assert_array_equal(found, expected)


IN_A_PROGRAM = """
import ctypes, multiprocessing, os, sys, threading, numpy as np, samecar
folder, with_torch = sys.argv[1:]
if with_torch:
    import torch
    torch.set_num_threads(2)

def settings():
    of_torch = (torch.get_num_threads(), torch.get_rng_state().tolist()) if with_torch else ()
    return dict(os.environ), threading.active_count(), of_torch

def embed():
    return samecar.load(folder, "cpu").embed(frames)

def in_child():
    assert np.array_equal(embed(), expected) and np.array_equal(model.embed(frames), expected)

sys.addaudithook(lambda event, given: event == "ctypes.dlsym" and "mallopt" in given and print(0))
frames, before = np.random.default_rng(0).integers(256, size=(30, 9, 9, 3), dtype="u1"), settings()
expected = (model := samecar.load(folder, "cpu")).embed(frames)
assert settings() == before
child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
child.start()
child.join(200)
print(child.exitcode, *{"torch", "timm", "sklearn"}.intersection(sys.modules))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize("with_torch", ["", "torch"])
def test_embedding_changes_nothing_global_and_survives_a_fork(tmp_path, monkeypatch, with_torch):
    # A colour histogram takes the model off the kernels' own path.
    Model.create(Architecture(size=64, stages={2: 1}, colour=bool(with_torch))).save(tmp_path)
    monkeypatch.setenv("SAMECAR_KERNELS", "on")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    command = [sys.executable, "-c", IN_A_PROGRAM, tmp_path, with_torch]
    assert subprocess.check_output(command, text=True).strip() == f"0 {with_torch}".strip()
