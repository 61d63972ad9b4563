import tracemalloc

import numpy as np
import pytest

from samecar.errors import InputError
from samecar.evaluation import metrics
from samecar.evaluation.metrics import score
from tests.evaluation.literal import figures, same, scores
from tests.neighbours.literal import blobs, cosines, reranked


def split(rows, ids, cameras, count, **options):
    """Score the first `count` rows against the rest."""
    if cameras is not None:
        options |= {"query_cameras": cameras[:count], "gallery_cameras": cameras[count:]}
    sides = rows[:count], rows[count:]
    return score(*sides, query_ids=ids[:count], gallery_ids=ids[count:], **options)


def in_order(gallery_ids, **options):
    """Score a query of vehicle "a" against a gallery that it ranks as listed."""
    angles = 0.1 * np.arange(len(gallery_ids) + 1)
    rows = np.column_stack([np.cos(angles), np.sin(angles)])
    return split(rows, ["a", *gallery_ids], None, 1, **options)


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_scores_equal_their_definitions(seed, rerank, monkeypatch):
    monkeypatch.setattr(metrics, "BLOCK_SCORES", 1000)
    random = np.random.default_rng(seed)
    rows, ids = blobs(150, vehicles=int(random.integers(3, 70)), noise=1.5, seed=seed)
    cameras, count = random.integers(2 + seed % 3, size=150), int(random.integers(10, 40))
    sides = rows[:count], rows[count:]
    junk = same(ids[:count], ids[count:]) & same(cameras[:count], cameras[count:])
    similarity = -reranked(*sides) if rerank else cosines(*sides)
    expected = scores(similarity, ids[:count], ids[count:], junk)
    assert figures(split(rows, ids, cameras, count, rerank=rerank)) == expected


def test_a_worked_example_with_plain_and_trapezoid_ap():
    plain, trapezoid = in_order("baccab"), in_order("baccab", trapezoid=True)
    assert (plain.mAP, plain.mINP) == pytest.approx((100 * (1 / 2 + 2 / 5) / 2, 40))
    assert plain.cmc[:3] == (0, 100, 100)
    assert trapezoid.mAP == pytest.approx(100 * ((0 + 1 / 2) / 2 + (1 / 4 + 2 / 5) / 2) / 2)
    assert plain.protocol.endswith("plain AP over images")
    assert "trapezoid AP" in trapezoid.protocol


@pytest.mark.parametrize("unknown", [-1, None, "", np.nan])
def test_an_image_of_no_known_vehicle_is_neither_right_nor_wrong(unknown):
    assert in_order([unknown, "a", "b"]).mAP == 100


def test_ids_that_look_alike_are_distinct():
    rows = np.array([[1, 0], [1, 0.1], [1, 0.2]])
    assert split(rows, ["7", "007", "7"], None, 1).mAP == 50


@pytest.mark.parametrize(("cameras", "words"), [(None, "no cameras"), (["c"] * 90, "one camera")])
def test_one_camera_or_none_is_scored_without_the_filter(cameras, words):
    rows, ids = blobs(90, noise=1.5)
    result = split(rows, ids, cameras, 20)
    nothing = np.zeros((20, 70), bool)
    assert figures(result) == scores(cosines(rows[:20], rows[20:]), ids[:20], ids[20:], nothing)
    assert f"no camera filter ({words}" in result.protocol


def test_queries_with_no_match_are_counted_and_change_no_score():
    rows, ids = blobs(90, noise=1.5)
    fewer = split(rows[5:], ids[5:], None, 15)
    ids[:5] = [100, 101, 102, -1, -1]
    result = split(rows, ids, None, 20)
    assert (result.queries, result.unscored) == (15, 5)
    assert (result.mAP, result.cmc, result.mINP) == (fewer.mAP, fewer.cmc, fewer.mINP)
    assert result.macro_f1 == fewer.macro_f1


@pytest.mark.parametrize("rerank", [False, True])
def test_a_gallery_smaller_than_the_rank_or_than_k1(rerank):
    assert in_order("a", rerank=rerank).mAP == 100
    result = in_order("bca", rerank=rerank)
    assert (result.rank1, result.rank10, result.mAP) == (0, 100, pytest.approx(100 / 3))


@pytest.mark.parametrize("width", [3, 2048])
def test_a_collapsed_model_scores_as_badly_as_it_can(width):
    rows = np.tile(np.random.default_rng(0).random(width), (55, 1))
    result = split(rows, [*range(5), *np.repeat(range(5), 10)], None, 5)
    assert (result.rank10, result.mINP) == (0, pytest.approx(100 * 10 / 50))


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_order_cannot_change_the_score_of_tied_embeddings(seed, rerank):
    random = np.random.default_rng(seed)
    rows = blobs(1 + 6 * seed, seed=seed)[0][random.integers(1 + 6 * seed, size=120)]
    ids, cameras = np.sort(random.integers(8, size=120))[np.r_[:120:6, :100]], np.arange(120) % 3
    order = np.r_[random.permutation(20), 20 + random.permutation(100)]
    shuffled = split(rows[order], ids[order], cameras[order], 20, rerank=rerank)
    assert figures(split(rows, ids, cameras, 20, rerank=rerank)) == figures(shuffled).expected


@pytest.mark.parametrize("rerank", [False, True])
def test_no_matrix_of_all_queries_by_the_gallery(rerank, monkeypatch):
    monkeypatch.setattr(metrics, "BLOCK_SCORES", 2**18)
    rows, ids = blobs(9000, vehicles=500)
    split(rows[:900], ids[:900], None, 400, rerank=rerank)
    tracemalloc.start()
    split(rows, ids, None, 4500, rerank=rerank)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 4500**2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gallery_ids": "xy"}, "No query's vehicle is in the gallery"),
        ({"query_cameras": "12", "gallery_cameras": "12"}, "No query has a match that counts"),
        ({"query_cameras": "12"}, "Give both"),
        ({"query_ids": "abc"}, "query_ids has 3 entries for 2 rows"),
        ({"gallery": np.ones((2, 3))}, "2 channels and the gallery has 3"),
        ({"gallery": np.ones((0, 2)), "gallery_ids": []}, "nothing to score"),
        ({"queries": [[1, 0], [np.inf, 0]]}, "queries hold NaN, infinite"),
    ],
)
def test_what_cannot_be_scored_is_named(change, message):
    arguments = {"queries": np.eye(2), "gallery": np.eye(2), "query_ids": "ab", "gallery_ids": "ab"}
    with pytest.raises(InputError, match=message):
        score(**arguments | change)
