import json

import numpy as np
import pytest
from PIL import Image

import samecar
from samecar.cli.evaluate import evaluate
from tests import miniatures

KEYS = {"mAP", "rank1", "rank5", "rank10", "mINP", "macro_f1", "queries", "unscored"}
SIDES = [("query", "c1"), ("gallery", "c2")]


@pytest.mark.parametrize(
    ("layout", "options", "split", "queries", "words"),
    [
        ("veri", [], "test", 3, "same-camera matches ignored, plain AP over images"),
        ("veri", ["--by-track", "--trapezoid"], "test", 3, "trapezoid AP over tracks"),
        ("veri", ["--split", "train"], "train", 18, "all against all"),
        ("vehicleid", [], "test_800", 10, "mean of 10 draws"),
        ("veri_wild", ["--split", "5000"], "test_5000", 3, "queries against a gallery"),
        ("vric", ["--rerank"], "test", 3, "re-ranked"),
        ("market", [], "test", 3, "queries against a gallery"),
    ],
)
def test_each_benchmark_as_downloaded(
    samecar_cli, small_model, tmp_path, layout, options, split, queries, words
):
    root = getattr(miniatures, layout)(tmp_path)
    result = json.loads(samecar_cli("evaluate", small_model, root, "--json", *options).stdout)
    assert set(result) - {"without_rerank"} == KEYS | {"split", "protocol"}
    assert (result["mAP"], result["split"], result["queries"]) == (100, split, queries)
    assert words in result["protocol"]


def test_a_reranked_score_has_the_plain_one_beside_it(small_model, tmp_path, capsys):
    random = np.random.default_rng(0)
    for name in (f"{side}/{n:04}_{camera}_0.png" for n in range(1, 9) for side, camera in SIDES):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(random.integers(256, size=(4, 4, 3), dtype=np.uint8)).save(tmp_path / name)
    plain = samecar.evaluate(small_model, tmp_path)
    assert samecar.evaluate(small_model, tmp_path, rerank=True).without_rerank == plain

    evaluate(str(small_model), tmp_path, rerank=True)
    assert f"({plain.mAP:.1f} without re-ranking)" in capsys.readouterr().out


def test_a_broken_query_is_skipped_and_the_rest_keep_their_roles(
    samecar_cli, small_model, tmp_path
):
    broken = min(miniatures.veri(tmp_path).glob("image_query/*"))
    broken.write_bytes(broken.read_bytes()[:200])
    result = samecar_cli("evaluate", small_model, tmp_path)
    assert broken.name in result.stderr
    assert "mAP       100.0\n" in result.stdout
    assert "Queries   2," in result.stdout
    assert samecar.evaluate(samecar.load(small_model), tmp_path).queries == 2


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["1.jpg", "2.jpg"], [], "this needs labels"),
        (["a/1.jpg", "b/1.jpg"], [], "nothing to score"),
        (["a/1.jpg", "a/2.jpg", "b/1.jpg"], ["--by-track"], "needs each image's track"),
        (["a/1.jpg", "a/2.jpg", "b/1.jpg"], ["--split", "val"], "has no split 'val'"),
    ],
)
def test_bad_data_is_refused_before_the_model_loads(samecar_cli, tmp_path, names, options, message):
    miniatures.save_pictures(tmp_path, *names)
    result = samecar_cli("evaluate", tmp_path / "no-model", tmp_path, *options)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr


def test_embed_writes_each_readable_image_beside_its_path(samecar_cli, small_model, tmp_path):
    names = ["a/1.jpg", "a/2.jpg", "b/=1+1 é.png"]
    data, out = miniatures.save_pictures(tmp_path / "crops", *names), tmp_path / "new/vectors.npz"
    (data / "a/0.jpg").write_bytes(b"not an image")
    result = samecar_cli("embed", small_model, data, "--out", out)
    assert "Wrote 3 embeddings" in result.stdout
    assert "a/0.jpg" in result.stderr
    with np.load(out, allow_pickle=False) as arrays:
        assert arrays["paths"].tolist() == names
        expected = samecar.load(small_model).embed(data / name for name in names)
        np.testing.assert_allclose(arrays["embeddings"], expected, atol=1e-5, strict=True)


def test_embed_takes_one_split(samecar_cli, small_model, tmp_path):
    data, out = miniatures.veri(tmp_path / "veri"), tmp_path / "queries.npz"
    samecar_cli("embed", small_model, data, "--split", "query", "--out", out)
    with np.load(out) as arrays:
        assert [path.split("/")[0] for path in arrays["paths"]] == ["image_query"] * 3


@pytest.mark.parametrize(("name", "message"), [("old.npz", "cannot be read"), ("old.csv", ".npz")])
def test_a_failed_embed_overwrites_nothing(samecar_cli, small_model, tmp_path, name, message):
    (tmp_path / "crops").mkdir()
    (tmp_path / "crops/1.jpg").write_bytes(b"not an image")
    (tmp_path / name).write_text("mine")
    result = samecar_cli("embed", small_model, tmp_path / "crops", "--out", tmp_path / name)
    assert result.returncode == 2
    assert message in result.stderr
    assert (tmp_path / name).read_text() == "mine"
    assert {path.name for path in tmp_path.iterdir()} == {"crops", name}
