import numpy as np
import pytest
import timm
from safetensors.torch import save_file

import samecar
from samecar.data.tables import write_table
from tests.quick import rounds_of

SHORT = {
    "preset": "cpu",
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


def test_a_convnext_keeps_its_first_two_stages(target_town, tmp_path):
    # Random weights of the smallest kind spare a large download.
    save_file(timm.create_model("convnext_atto").state_dict(), tmp_path / "atto.safetensors")
    tiny = {
        "network": {"backbone": "timm/convnext_atto.d2_in1k", "size": 32},
        "training": {"rounds": 2, "steps": 2, "vehicles": 4},
        "weights": tmp_path / "atto.safetensors",
    }
    after = samecar.adapt(target_town, tmp_path / "run", preset="thorough", settings=tiny)
    old, new = (
        m.network.backbone.state_dict() for m in (samecar.load(tmp_path / "run/start"), after)
    )
    changed = {name.split(".")[0] for name in old if not old[name].equal(new[name])}
    assert changed == {"stages_2", "stages_3"}
