"""True scores during a run, for people to look at. Nothing that learns reads them."""

from dataclasses import dataclass

import numpy as np

from samecar.arrays import Floats
from samecar.data.splits import TestSet
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.engine.learner import Metrics
from samecar.evaluation.metrics import Scores
from samecar.networks.embedder import Embedder
from samecar.report.findings import Comparison, Monitored
from samecar.workflows.evaluate import score_rows


@dataclass(frozen=True)
class Monitor:
    """A test set, with its images decoded."""

    test: TestSet
    images: Subset
    devices: Devices

    def scores(self, network: Embedder) -> Scores:
        return self._score(self.devices.embed(network, self.images))

    def metrics(self, network: Embedder) -> Metrics:
        scores = self.scores(network)
        return {"mAP": scores.mAP, "rank1": scores.rank1}

    def compare(self, start: Embedder, result: Embedder) -> Monitored:
        before, after = (self.devices.embed(each, self.images) for each in (start, result))
        compared = Comparison(self.images, before, after)
        return Monitored(compared, self._score(before), self._score(after))

    def _score(self, embeddings: Floats) -> Scores:
        rows = self.images.decoded.rows
        order = np.argsort(rows)
        return score_rows(self.test, rows[order], embeddings[order])
