import json

import numpy as np
import pytest
import torch

import samecar
from samecar.methods.angled import DualViewSettings, angles_for_the_loss
from samecar.methods.dual_view import DualView
from samecar.methods.orientations import split_by_orientation
from samecar.settings import resolve
from samecar.viewpoint.angles import off_axis
from tests.quick import quick, rounds_of, weights_of

EVERY = np.ones(200, bool)


def test_all_three_stages_on_the_town(source_town, target_town, tmp_path):
    samecar.adapt(target_town, tmp_path, source=source_town, settings=quick("dual-view"))
    rounds = rounds_of(tmp_path)
    assert [line["stage"] for line in rounds] == 2 * ["Pre-training"] + 2 * ["Adapting"]
    assert min(rounds[0]["angle_loss"], rounds[0]["class_loss"], rounds[-1]["meta_test_loss"]) > 0
    assert "All five parts were found in" in (tmp_path / "report.html").read_text()
    assert samecar.load(tmp_path).card.architecture.pyramid


def test_with_no_source_and_no_parts_each_order_of_step_adapts(target_town, tmp_path):
    boxes = json.loads((target_town.parent / "boxes.json").read_text())
    boxes["annotations"] = boxes["annotations"][:1]
    (tmp_path / "boxes.json").write_text(json.dumps(boxes))
    for meta in ("second-order", "first-order", "off"):
        settings = quick("dual-view") | {"meta": meta, "training.rounds": 1}
        samecar.adapt(
            target_town, tmp_path / meta, boxes=tmp_path / "boxes.json", settings=settings
        )
    assert "found in 0 of" in (tmp_path / "off/report.html").read_text()
    assert len({weights_of(run).tobytes() for run in tmp_path.glob("*/")}) == 3


def test_with_the_meta_step_off_the_weights_move_as_far(target_town, tmp_path):
    plan = {"rounds": 1, "steps": 1, "vehicles": 12, "optimiser": "sgd", "schedule": "constant"}
    settings = quick("dual-view") | {"training": plan | {"decay": 0}, "held_out": 0}
    moves = []
    for meta in ("first-order", "off"):
        model = samecar.adapt(target_town, tmp_path / meta, settings=settings | {"meta": meta})
        start = samecar.load(tmp_path / meta / "start")
        pairs = zip(*(each.network.backbone.parameters() for each in (model, start)), strict=True)
        moves.append(sum((new - old).square().sum().item() for new, old in pairs) ** 0.5)
    assert moves[1] == pytest.approx(moves[0], rel=0.25)


@pytest.mark.parametrize("seed", range(10))
def test_uneven_bins_are_split_whole_with_enough_on_each_side(seed):
    random = np.random.default_rng(seed)
    bins = random.choice([0, 1, 9, 16, 17, 18], 200, p=[0.45, 0.02, 0.01, 0.02, 0.1, 0.4])
    chosen = split_by_orientation([bins], EVERY, 0.6, random)
    assert len(set(bins[chosen])) == round(0.6 * len(set(bins)))
    assert not set(bins[chosen]) & set(bins[~chosen])
    assert 0.1 <= chosen.mean() <= 0.9


def test_one_full_bin_gives_way_to_the_next_binning():
    yaws = np.arange(200) % 5
    chosen = split_by_orientation([0 * yaws, yaws], EVERY, 0.6, np.random.default_rng(0))
    assert (len(set(yaws[chosen])), chosen.mean()) == (3, 0.6)


def started(job):
    method = DualView(job, job.target, job.settings.training)
    method.start_round(0, np.random.default_rng(0))
    return method


@pytest.mark.parametrize("meta", ["first-order", "off"])
def test_no_batch_holds_a_crop_twice(make_job, meta):
    method, batches = started(make_job("dual-view", {"meta": meta, "training.views": 4})), []
    method.remember = lambda embeddings, rows: batches.append(rows)
    for seed in range(3):
        method.step(np.random.default_rng(seed))
    assert [len(set(rows)) for rows in batches] == 6 * [16]


def test_a_split_by_view_shows_meta_test_only_unseen_views(make_job):
    method = started(make_job("dual-view", {"split_by": "view"}))
    names = np.array(["front", "oblique front", "side", "oblique rear", "rear"])
    views = names[np.digitize(off_axis(method.yaws), [22.5, 67.5, 112.5, 157.5])]
    seen, unseen = (set(views[np.concatenate(side.clusters)]) for side in method.sides)
    assert len(seen) > 1
    assert not seen & unseen


@pytest.mark.parametrize(("source", "target"), [(1, 0), (0, 1)])
def test_each_stage_has_its_own_weight_for_the_angle_loss(make_job, source, target):
    job = make_job("dual-view", {"angle": {"source_weight": source, "target_weight": target}})
    stages = DualView.supervised(job, job.source, job.settings.pretraining), started(job)
    weights = []
    for stage in stages:
        rows = stage.sampler.draw(4, 2, np.random.default_rng(0))
        embeddings = stage.tensor(job.embed(stage.network, stage.images)[rows])
        weights.append(stage.losses(embeddings, rows)["angle_loss"].item() > 0)
    assert weights == [source, target]


def test_the_controls_for_the_angles():
    parts, yaws = np.float32([5, 181, 170, 181]), np.float32([0, 90, 180, 270])

    def angles(**settings):
        return angles_for_the_loss(parts, yaws, DualViewSettings(**settings))

    np.testing.assert_array_equal(angles(angles="parts"), [5, np.nan, 170, np.nan])
    np.testing.assert_allclose(angles(angles="yaw"), [0, 90, 180, 90], atol=1e-3)
    assert np.isnan(angles(angles="none")).all()
    shuffled = angles(angles="yaw", shuffle_angles=True).round().tolist()
    assert shuffled != [0, 90, 180, 90]
    assert sorted(shuffled) == [0, 90, 90, 180]


def test_the_paper_preset_steps_as_sgd_does_on_the_papers_summed_loss():
    plan = resolve(DualViewSettings, DualView.presets["paper"]).training
    ours, theirs = (torch.ones(3, dtype=torch.double, requires_grad=True) for _ in range(2))
    published = torch.optim.SGD([theirs], 0.00035, momentum=0.9, weight_decay=0.0005)
    batch = torch.linspace(0, 2, plan.vehicles * plan.views)[:, None]
    for weights, optimiser, reduce in (
        (ours, plan.optimiser_for([ours]), torch.mean),
        (theirs, published, torch.sum),
    ):
        for _ in range(20):
            optimiser.zero_grad()
            reduce((weights * batch - 2).square().sum(1)).backward()
            optimiser.step()
    torch.testing.assert_close(ours, theirs)
