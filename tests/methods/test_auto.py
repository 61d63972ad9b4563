import numpy as np
import pytest
from PIL import Image

import samecar
from samecar.data.tables import write_table
from samecar.methods.auto import Auto
from samecar.workflows.configuration import backbone_of, preset_layer
from tests.quick import rounds_of

SHORT = {
    "preset": "fast",
    "network": {"size": 64, "stages": {2: 1, 3: 1}},
    "training": {"rounds": 2, "steps": 15},
}


@pytest.fixture(scope="module")
def part_of_hcmc(hcmc, tmp_path_factory):
    files = sorted(hcmc.glob("*.jpg"))[:600]
    rows = [
        (file, *file.stem.rsplit("_", 1), "test" if number // 2 % 3 == 0 else "train")
        for number, file in enumerate(files)
    ]
    table = tmp_path_factory.mktemp("hcmc") / "part.csv"
    write_table(table, ["path", "vehicle", "camera", "split"], [map(str, row) for row in rows])
    return table


def test_on_real_crops_whitening_helps_and_steps_help_more(part_of_hcmc, tmp_path):
    samecar.adapt(part_of_hcmc, tmp_path / "trained", settings=SHORT)
    samecar.adapt(part_of_hcmc, tmp_path / "still", settings=SHORT | {"training.rate": 1e-12})
    runs = ["trained/start", "still", "trained"]
    scores = [samecar.evaluate(tmp_path / run, part_of_hcmc).mAP for run in runs]
    assert (np.diff(scores) > 1).all(), scores
    # Each of the 200 vehicles is seen twice, which the usual neighbourhoods would miss.
    assert rounds_of(tmp_path / "trained")[-1]["clusters"] > 120
    assert samecar.load(tmp_path / "trained").card.made["verdict"] == "better"


def test_whitening_for_other_conditions_survives_a_camera_in_other_light(
    part_of_hcmc, hcmc, tmp_path
):
    files = sorted(hcmc.glob("*.jpg"))[600:800]
    warmer = [
        np.uint8(255 * ((np.asarray(Image.open(file)) / 255) ** 0.85 * (1.08, 1, 0.9)).clip(0, 1))
        for file in files[1::2]
    ]

    def first_hits(conditions):
        settings = SHORT | {"training.steps": 1, "whitening.conditions": conditions}
        model = samecar.adapt(part_of_hcmc, tmp_path / str(conditions), settings=settings)
        vectors = model.embed([*files[::2], *warmer])
        nearest = (vectors @ vectors.T - 2 * np.eye(200)).argmax(1)
        return np.mean(nearest == (np.arange(200) + 100) % 200)

    assert first_hits(1.5) > first_hits(0) + 0.05


def test_the_default_convnext_keeps_its_first_two_stages(target_town, tmp_path):
    tiny = {"network.size": 32, "training": {"rounds": 2, "steps": 2, "vehicles": 4}}
    after = samecar.adapt(target_town, tmp_path / "run", preset="cpu", settings=tiny)
    old, new = (
        m.network.backbone.state_dict() for m in (samecar.load(tmp_path / "run/start"), after)
    )
    changed = {name.split(".")[0] for name in old if not old[name].equal(new[name])}
    assert changed == {"stages_2"}


def test_a_resnet_gets_the_recipe_that_was_tuned_for_one(small_model):
    for chosen in (backbone_of(small_model), {"network": {"backbone": "timm/resnet50.tv_in1k"}}):
        layer = preset_layer(Auto, {"preset": "cpu"} | chosen)
        assert layer == Auto.presets["fast"] | {"preset": "cpu"}
    assert "convnext" in preset_layer(Auto, {"preset": "cpu"})["network.backbone"]
