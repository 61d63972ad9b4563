import json
import pickle
import shutil

import numpy as np
import pytest
import timm
import torch
from PIL import Image

import samecar
from samecar.errors import InputError, TrainingError
from samecar.model import Model
from samecar.networks.architecture import Architecture
from samecar.networks.hardware import Hardware
from tests.miniatures import picture

PICTURES = [picture(seed, (5, 4)).resize((70, 50)) for seed in range(9)]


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
        ({"format": 3}, "has format 3.*Upgrade samecar"),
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


def test_a_model_is_stored_without_loss(tmp_path):
    model = Model.create(Architecture(size=32, stages={1: 1, 2: 1}, projection=40))
    model.save(tmp_path)
    stored = samecar.load(tmp_path)
    assert (stored.fingerprint, stored.dimension) == (model.fingerprint, 40)
    np.testing.assert_array_equal(stored.embed(PICTURES), model.embed(PICTURES))
    assert Model(stored.card, stored.network).fingerprint == model.fingerprint
