"""Each benchmark as downloaded, beside scores worked out from its own files."""

from pathlib import Path

import numpy as np
import pytest

from samecar.data.crops import Crops, texts
from samecar.data.read import read
from samecar.data.splits import TestSet, for_scoring
from samecar.errors import InputError
from samecar.evaluation.protocols import plan, score_test_set
from tests import miniatures
from tests.evaluation.literal import figures, same, scores
from tests.neighbours.literal import blobs, cosines, reranked


def embedded(root, split=None):
    """A test set, random embeddings for it, and each path's embedding."""
    test = for_scoring(read(root), split)
    rows = blobs(len(test.crops))[0]
    return test, rows, dict(zip(test.crops.paths, rows, strict=True))


def lines(path):
    return [line.split() for line in path.read_text().splitlines()]


def similarity(vectors, queries, gallery):
    return cosines(*([vectors[name] for name in names] for names in (queries, gallery)))


def own_crops(**columns):
    count = len(columns["vehicle"])
    columns = {name: texts(map(str, values)) for name, values in columns.items()}
    return TestSet("all", Crops(Path("mine"), texts(map(str, range(count))), **columns), None)


def test_veri_by_image_and_by_track_with_its_own_junk_index(tmp_path):
    test, rows, vectors = embedded(miniatures.veri(tmp_path))
    queries, gallery = ((tmp_path / f"name_{n}.txt").read_text().split() for n in ("query", "test"))
    by_image = similarity(
        vectors, [f"image_query/{n}" for n in queries], [f"image_test/{n}" for n in gallery]
    )
    numbers = np.arange(1, len(gallery) + 1).astype(str)
    junk = np.array([np.isin(numbers, line) for line in lines(tmp_path / "jk_index.txt")])
    asked, ids = ([name[:4] for name in names] for names in (queries, gallery))
    assert figures(score_test_set(test, rows)) == scores(by_image, asked, ids, junk)

    tracks = [list(map(gallery.index, line[1:])) for line in lines(tmp_path / "test_track.txt")]
    by_track = np.column_stack([by_image[:, track].max(axis=1) for track in tracks])
    firsts = [track[0] for track in tracks]
    result = score_test_set(test, rows, by_track=True)
    assert figures(result) == scores(by_track, asked, np.array(ids)[firsts], junk[:, firsts])
    assert result.protocol.endswith("plain AP over tracks")


@pytest.mark.parametrize(
    ("build", "options", "lists", "folders"),
    [
        (
            miniatures.vric,
            {},
            "vric_{}.txt",
            {"probe": "probe_images", "gallery": "gallery_images"},
        ),
        (
            miniatures.veri_wild,
            {"later_lists": True},
            "train_test_split/test_3000_{}.txt",
            {"id_query": "images", "id": "images"},
        ),
    ],
)
def test_listed_queries_against_a_listed_gallery(tmp_path, build, options, lists, folders):
    test, rows, vectors = embedded(build(tmp_path, **options))
    queries, gallery = (np.array(lines(tmp_path / lists.format(part))).T for part in folders)
    asked, searched = folders.values()
    found = similarity(
        vectors, [f"{asked}/{n}" for n in queries[0]], [f"{searched}/{n}" for n in gallery[0]]
    )
    junk = same(queries[1], gallery[1]) & same(queries[2], gallery[2])
    assert figures(score_test_set(test, rows)) == scores(found, queries[1], gallery[1], junk)


def test_markets_junk_is_ignored_and_its_distractors_are_wrong(tmp_path):
    test = for_scoring(read(miniatures.market(tmp_path)))
    names = [Path(path).name for path in test.crops.paths]
    rows = np.eye(7)[[int(name[:4]) for name in names]]
    assert score_test_set(test, rows).mAP == 100
    rows[[name.startswith("0000") for name in names]] = np.eye(7)[4]
    assert score_test_set(test, rows).cmc[:3] == pytest.approx((200 / 3, 200 / 3, 100))


def test_vehicleid_is_the_mean_of_ten_draws_of_one_gallery_image_a_vehicle(tmp_path):
    test, rows, _ = embedded(miniatures.vehicleid(tmp_path), "1600")
    ids, draws, expected = test.crops.vehicle.astype(str), plan(test).draws, []
    for asking, searched in draws:
        assert sorted(ids[searched]) == ["4", "5", "6"]
        assert sorted([*asking, *searched]) == list(range(18))
        found = cosines(rows[asking], rows[searched])
        expected.append(scores(found, ids[asking], ids[searched], np.zeros((15, 3), bool)))
    assert len({tuple(searched) for _, searched in draws}) == 10
    result = score_test_set(test, rows)
    assert figures(result) == {n: np.mean([draw[n] for draw in expected]) for n in expected[0]}

    backwards = TestSet(test.name, test.crops.take(np.arange(18)[::-1]), None)
    assert score_test_set(backwards, rows[::-1]).mAP == pytest.approx(result.mAP)


@pytest.mark.parametrize("cameras", [1, 3])
@pytest.mark.parametrize("rerank", [False, True])
def test_all_against_all_never_finds_the_query_itself(cameras, rerank):
    rows, ids = blobs(80, vehicles=25, noise=1.5)
    camera = np.arange(80) % cameras
    junk = same(ids, ids) & same(camera, camera) if cameras > 1 else np.eye(80, dtype=bool)
    found = -reranked(rows) if rerank else cosines(rows, rows)
    result = score_test_set(own_crops(vehicle=ids, camera=camera), rows, rerank)
    assert figures(result) == scores(found, ids, ids, junk)
    assert result.protocol.startswith("all against all")


def test_with_no_cameras_a_query_never_finds_its_own_track():
    test = own_crops(vehicle="aaabb", track="11233")
    rows = np.array([[1, 0], [1, 0], [-1, 0], [0, 1], [0, 1]])
    result = score_test_set(test, rows, by_track=True)
    assert (result.queries, result.unscored, result.mAP) == (3, 2, 50)


@pytest.mark.parametrize(
    ("columns", "by_track", "message"),
    [
        ({"vehicle": "ab"}, False, "seen twice"),
        ({"vehicle": "aabb", "camera": "1122"}, False, "same-camera matches ignored"),
        ({"vehicle": "aabb"}, True, "needs each image's track"),
    ],
)
def test_labels_alone_show_that_a_test_cannot_be_scored(columns, by_track, message):
    with pytest.raises(InputError, match=f"^mine: .*{message}"):
        plan(own_crops(**columns), by_track)
