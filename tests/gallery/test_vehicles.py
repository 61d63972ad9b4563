import pytest

from samecar.errors import InputError
from samecar.gallery import UnknownVehicleError
from tests.gallery.support import journeys, passes


@pytest.fixture
def ids(gallery):
    """One vehicle passes a, b and c, and another passes d."""
    seen = [(1, "a"), (1, "b"), (1, "c"), (2, "d")]
    found = {name: passes(gallery, v, name, 60 * n, name) for n, (v, name) in enumerate(seen)}
    assert journeys(gallery.link(min_similarity=0.8)) == ["abc", "d"]
    return found


def names(gallery, crop):
    return "".join(track.track for track in gallery.vehicle(gallery.track(crop).vehicle))


@pytest.mark.parametrize(("alone", "parts"), [(False, ["a", "bc"]), (True, ["ac", "b"])])
def test_a_split_is_made_at_once_and_outlasts_linking(gallery, ids, alone, parts):
    old, new = gallery.track(ids["a"]).vehicle, gallery.split(ids["b"], alone=alone)
    for _ in range(2):
        assert [names(gallery, ids[name]) for name in "ab"] == parts
        assert [gallery.track(ids[name]).vehicle for name in "ab"] == [old, new]
        assert gallery.track(ids["b"]).probability is None
        gallery.relink()


def test_a_merge_outlasts_linking_and_both_addresses_work(gallery, ids):
    one, other = (gallery.track(ids[name]).vehicle for name in "ad")
    assert gallery.merge(other, one) == one
    assert (gallery.track(ids["d"]).probability, gallery.track(ids["d"]).same) == (1, True)
    gallery.relink()
    assert gallery.vehicle(other) == gallery.vehicle(one)
    assert names(gallery, ids["d"]) == "abcd"
    gallery.split(ids["c"])
    assert journeys(gallery.link(min_similarity=0.8)) == ["ab", "cd"]


def test_impossible_edits_are_refused(gallery, ids):
    twin = gallery.track(passes(gallery, 3, "a", 2, "twin")).vehicle
    with pytest.raises(InputError, match="Camera a saw both"):
        gallery.merge(twin, gallery.track(ids["a"]).vehicle)
    with pytest.raises(InputError, match="no track"):
        gallery.split(ids["a"])
    for id in (0, 99, 10**30):
        with pytest.raises(UnknownVehicleError):
            gallery.vehicle(id)


def test_a_leg_that_is_judged_wrong_is_cut_and_taking_that_back_mends_it(gallery, ids):
    drawn = gallery.track(ids["c"]).probability
    gallery.judge_leg(ids["b"], ids["c"], False, sampled=True)
    assert (names(gallery, ids["a"]), gallery.audit()) == ("ab", [(drawn, False)])
    assert gallery.journeys().judged == [(1, 2, False)]
    gallery.judge_leg(ids["b"], ids["c"], None, sampled=True)
    assert (names(gallery, ids["a"]), gallery.audit()) == ("abc", [])
    gallery.judge_leg(ids["c"], ids["d"], True)
    assert (names(gallery, ids["a"]), gallery.audit()) == ("abcd", [])
