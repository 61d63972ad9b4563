import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
from PIL import Image, ImageOps

import samecar
from samecar.errors import InputError, TrainingError
from samecar.model import Model
from samecar.networks.architecture import Architecture
from samecar.networks.hardware import Hardware
from tests.miniatures import picture

PICTURES = [picture(seed, (5, 4)).resize((70, 50)) for seed in range(9)]


def test_an_embedding_depends_on_the_image_alone(small_model, tmp_path):
    model = samecar.load(small_model)
    together = model.embed(PICTURES)
    assert together.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-3)
    PICTURES[0].save(tmp_path / "a.png")
    for same in (tmp_path / "a.png", np.asarray(PICTURES[0]), ImageOps.mirror(PICTURES[0])):
        assert model.embed(same)[0] @ together[0] > 0.999
    assert model.embed([]).shape == (0, model.dimension)


def test_warming_up_changes_no_embedding(small_model):
    model = samecar.load(small_model)
    cold = model.embed(PICTURES)
    model.warm_up()
    assert ((model.embed(PICTURES) * cold).sum(1) > 0.999).all()


def test_a_timm_name_is_that_model_as_published():
    name = "resnet18.tv_in1k"
    theirs = timm.create_model(name, pretrained=True, num_classes=0).eval()
    image = PICTURES[0].resize((224, 224), Image.Resampling.BILINEAR)
    normal = (np.float32(image) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    expected = theirs(torch.tensor(normal).float().permute(2, 0, 1)[None])[0].detach().numpy()
    ours = samecar.load(f"timm/{name}").embed(image)[0]
    assert ours @ expected / np.linalg.norm(expected) > 0.999


def test_half_precision_stays_finite_and_close():
    network = Model.create(Architecture(size=32, stages={1: 1}, colour=1, projection=32)).network
    pixels = np.uint8([np.zeros((32, 32, 3)), np.full((32, 32, 3), 255), picture(0, (32, 32))])
    full, half = (Hardware(torch.device("cpu"), b).apply(network, pixels) for b in (False, True))
    assert ((full * half).sum(1) > 0.99).all()


def test_a_model_that_is_not_finite_is_not_saved(small_model, tmp_path):
    model = samecar.load(small_model)
    model.network.neck.running_var[0] = torch.nan
    with pytest.raises(TrainingError, match="not finite"):
        model.save(tmp_path)
    assert not list(tmp_path.iterdir())


def test_weights_that_cannot_be_downloaded_are_asked_for(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", offline)
    with pytest.raises(InputError, match=r"timm/resnet18\.tv_in1k.*--set weights=FILE"):
        Model.create(Architecture())


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "has format 2.*Upgrade samecar"),
        ({"architecture": {"backbone": "hf-hub:someone/code"}}, "is damaged: architecture"),
        ({"architecture": {"stages": {4: 1}}}, "damaged or belongs to another"),
        ({}, "damaged or belongs to another"),
    ],
)
def test_a_newer_damaged_or_hostile_model_is_refused(small_model, tmp_path, change, message):
    folder = shutil.copytree(small_model, tmp_path / "model")
    card = json.loads((folder / "card.json").read_text())
    (folder / "card.json").write_text(json.dumps(card | change))
    if not change:
        (folder / "weights.safetensors").write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    with pytest.raises(InputError, match=message):
        samecar.load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_local_copy_of_the_weights_must_be_of_that_network(tmp_path):
    file = tmp_path / "resnet18.pth"
    torch.save(timm.create_model("resnet18.tv_in1k", pretrained=True).state_dict(), file)
    assert (
        Model.create(Architecture(), file).fingerprint == Model.create(Architecture()).fingerprint
    )
    with pytest.raises(InputError, match="does not load as timm/resnet34"):
        Model.create(Architecture(backbone="timm/resnet34.tv_in1k"), file)
    file.write_bytes(b"")
    with pytest.raises(InputError, match="does not load as timm/resnet18"):
        Model.create(Architecture(), file)


def test_a_stored_resnet_embeds_without_the_slow_imports(small_model):
    script = (
        "import sys, numpy, samecar, samecar.viewpoint.detector\n"
        "(model := samecar.load(sys.argv[1])).warm_up()\n"
        "model.embed(numpy.zeros((9, 8, 8, 3), 'uint8'))\n"
        "print(*{'timm', 'torchvision', 'torch._dynamo', 'sklearn'}.intersection(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, small_model]).split() == []
