from pathlib import Path

import pytest

from samecar.data.crops import Crops, texts
from samecar.data.splits import choose, for_learning, for_scoring
from samecar.errors import InputError


def crops_in(*splits, cameras=True):
    names = texts("abcdefgh"[: len(splits)])
    camera = names if cameras else None
    return Crops(Path("set"), names, names, camera, split=texts(splits) if any(splits) else None)


def test_without_splits_everything_is_learnt_from_and_scored():
    crops = crops_in("", "")
    test = for_scoring(crops)
    assert (test.name, len(test.crops), test.is_query) == ("all", 2, None)
    assert len(for_learning(crops)) == len(choose(crops, None)) == 2


def test_only_train_is_learnt_from_and_it_is_scored_only_on_request():
    crops = crops_in("train", "val", "test", "query", "")
    assert list(for_learning(crops).paths) == ["a"]
    test = for_scoring(crops)
    assert (list(test.crops.paths), list(test.is_query)) == (["d", "c"], [True, False])
    assert list(for_scoring(crops, "Train").crops.paths) == ["a"]
    assert list(choose(crops, "query").paths) == ["d"]


def test_a_query_that_is_in_the_gallery_can_never_find_itself():
    splits = ("query+gallery", "gallery")
    assert list(for_scoring(crops_in(*splits)).crops.paths) == ["a", "a", "b"]
    assert list(for_scoring(crops_in(*splits, cameras=False)).crops.paths) == ["a", "b"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: for_learning(crops_in("query", "gallery")), "only a split named train"),
        (lambda: for_scoring(crops_in("train", "night")), "no test split.*train, night"),
        (lambda: for_scoring(crops_in("train", "query")), "no gallery"),
        (lambda: for_scoring(crops_in("test_800"), "900"), "no split '900'.*test_800"),
        (lambda: choose(crops_in("", ""), "test"), "It has no splits"),
        (lambda: for_scoring(crops_in("").without_labels()), "each image's vehicle"),
    ],
)
def test_a_split_that_is_not_there_is_explained(ask, message):
    with pytest.raises(InputError, match=message):
        ask()
