import numpy as np
import pytest

from samecar.data.cues import Cues
from samecar.errors import TrainingError
from samecar.methods.clusters import Clusterer
from samecar.methods.settings import Settings

ROWS = np.arange(100)
CLUSTERER = Clusterer(Cues(np.zeros((100, 1)), 0 * ROWS, cameras=ROWS % 5), Settings())


@pytest.mark.parametrize(
    ("labels", "fault"),
    [
        (0 * ROWS - 1, "form 0 clusters"),
        (np.maximum(ROWS // 5 - 15, 0), "one cluster holds 80%"),
        (ROWS % 5, "each cluster is one camera's images"),
    ],
)
def test_bad_clusters_are_never_trained_on(labels, fault):
    with pytest.raises(TrainingError, match=fault):
        CLUSTERER.sound(lambda options: labels)


def test_it_recovers_by_going_the_right_way():
    good = ROWS // 10
    assert CLUSTERER.sound(lambda options: good if options.eps > 0.7 else 0 * ROWS - 1) is good
    assert CLUSTERER.sound(lambda options: good if options.k1 < 5 else 0 * ROWS) is good
