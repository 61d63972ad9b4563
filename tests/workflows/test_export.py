"""Each file is fed as its host feeds it, by code that shares nothing with the exporter."""

import numpy as np
import onnx
import pytest
import torch
from PIL import Image

from samecar.errors import SamecarError
from samecar.export import graph
from samecar.model import Model, load
from samecar.networks.architecture import Architecture
from samecar.networks.telemetry import no_telemetry
from samecar.workflows.export import export


@pytest.fixture(scope="module")
def crops():
    random = np.random.default_rng(1)
    return [
        Image.fromarray(random.integers(0, 256, (5, 5, 3), np.uint8)).resize(shape)
        for shape in random.integers(40, 500, (100, 2)).tolist()
    ]


@pytest.fixture(scope="module")
def tiny(request, tmp_path_factory, crops):
    """Its neck centres the features, as an adapted model's does, so that a small slip shows."""
    head = {"stripes": 3, "projection": 96, "colour": getattr(request, "param", 0)}
    model = Model.create(Architecture(size=32, stages={1: 0.5, 2: 1.0}, **head))
    with torch.no_grad():
        pooled = model.network.pooled(torch.from_numpy(stretched(crops, 32)))
    model.network.neck.running_mean, model.network.neck.running_var = pooled.mean(0), pooled.var(0)
    model.save(folder := tmp_path_factory.mktemp("tiny"))
    return folder


def stretched(images, side):
    squares = [image.resize((side, side), Image.Resampling.BILINEAR) for image in images]
    return np.float32(squares).transpose(0, 3, 1, 2) / 255


def run(file, batch):
    with no_telemetry():
        from onnxruntime import InferenceSession
    session = InferenceSession(file)
    assert session.get_inputs()[0].shape == ["batch", *batch.shape[1:]]
    return session.run(None, {"images": batch})[0]


@pytest.mark.parametrize("tiny", [0, 0.5], indirect=True, ids=["plain", "with colours"])
def test_any_batch_of_any_shapes_gives_the_librarys_embeddings(samecar_cli, tiny, crops, tmp_path):
    done = samecar_cli("export", tiny, "--out", file := tmp_path / "a.onnx")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [file])
    onnx.checker.check_model(file, full_check=True)
    assert b".py" not in b"".join(node.SerializeToString() for node in onnx.load(file).graph.node)
    expected = load(tiny).embed(crops)
    for size in (1, 14, 100):
        found = run(file, stretched(crops[:size], 32))
        np.testing.assert_allclose(np.linalg.norm(found, axis=1), 1, atol=1e-5)
        assert (found * expected[:size]).sum(1).min() > 0.995  # The library may be using bf16.


def test_int8_as_boxmot_feeds_it(samecar_cli, tiny, crops, tmp_path):
    for number, crop in enumerate(crops[:20]):
        crop.save(tmp_path / f"{number}.jpg")
    file = tmp_path / "it's #1.onnx"
    options = "--for", "BoxMOT", "--int8", tmp_path
    assert samecar_cli("export", tiny, "--out", file, *options).returncode == 0
    # Each weight of a convolution takes one byte, and no float copy of it stays in the file.
    stored = [onnx.numpy_helper.to_array(each) for each in onnx.load(file).graph.initializer]
    weights = [each for each in load(tiny).network.parameters() if each.ndim == 4]
    assert sum(each.nbytes for each in stored if each.ndim == 4) == sum(map(torch.numel, weights))
    assert f'path: "{file}"' in (tmp_path / "it's #1.boxmot.yaml").read_text()

    def sent(crop):  # As OpenCV resizes: without smoothing.
        image = torch.from_numpy(np.float32(crop)).permute(2, 0, 1)[None] / 255
        image = torch.nn.functional.interpolate(image, 64, mode="bilinear").permute(0, 2, 3, 1)
        return (image[0].numpy() - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]

    found = run(file, np.float32([sent(crop) for crop in crops]).transpose(0, 3, 1, 2))
    assert (found * load(tiny).embed(crops)).sum(1).mean() > 0.95


def test_a_convnext_exports_and_its_matrix_products_take_int8(crops, tmp_path):
    design = {"size": 32, "stages": {1: 0.5, 2: 1}, "pooling": "average", "taper": 0.9}
    Model.create(Architecture(backbone="timm/convnext_tiny.fb_in22k", **design)).save(
        tmp_path / "m"
    )
    (folder := tmp_path / "crops").mkdir()
    for number, crop in enumerate(crops[:20]):
        crop.save(folder / f"{number}.jpg")
    expected = load(tmp_path / "m").embed(crops)
    plain = export(tmp_path / "m", tmp_path / "plain.onnx").file
    rounded = export(tmp_path / "m", tmp_path / "int8.onnx", int8=folder).file
    assert (run(plain, stretched(crops, 32)) * expected).sum(1).min() > 0.995
    assert (run(rounded, stretched(crops, 32)) * expected).sum(1).mean() > 0.97
    assert rounded.stat().st_size < plain.stat().st_size / 2


def test_a_graph_that_fails_its_check_replaces_nothing(tiny, tmp_path, monkeypatch):
    forward = graph._Hosted.forward
    monkeypatch.setattr(graph._Hosted, "forward", lambda self, rgb: forward(self, rgb.flip(1)))
    (file := tmp_path / "a.onnx").write_text("older")
    with pytest.raises(SamecarError, match="was not written"):
        export(tiny, file, host="ultralytics")
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "older")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "a.pt"], "ends in .onnx"),
        (["--out", "a.onnx", "--for", "yolo"], "choose from onnxruntime, boxmot"),
        (["--out", "a.onnx", "--for", "deepstream", "--int8", "."], "TensorRT"),
        (["--out", "a.onnx", "--int8", "."], "16 crops or more, not 1"),
        (["--out", "one.jpg/a.onnx"], "one.jpg is a file"),
        (["--out", "a.onnx"], "is not a run"),
    ],
)
def test_bad_options(samecar_cli, crops, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    crops[0].save("one.jpg")
    done = samecar_cli("export", "no-model", *options)
    assert (done.returncode, [file.name for file in tmp_path.iterdir()]) == (2, ["one.jpg"])
    assert cause in done.stderr
