"""All that a report is made from."""

from dataclasses import dataclass

from samecar.arrays import Floats, Ints
from samecar.data.subset import Subset
from samecar.engine.learner import Metrics
from samecar.evaluation.hold_out import HoldOut, Validation
from samecar.evaluation.metrics import Scores
from samecar.methods.job import Exhibit
from samecar.methods.settings import Settings
from samecar.model import Model


@dataclass(frozen=True)
class Comparison:
    """A set of images, as the starting model and the new one embed them."""

    images: Subset
    before: Floats
    after: Floats


@dataclass(frozen=True)
class Monitored:
    """The labelled images given with `--monitor`, and both models' true scores on them."""

    comparison: Comparison
    before: Scores
    after: Scores


@dataclass(frozen=True)
class Findings:
    """`target` and `clusters` are from before any refit, so the hold-out set is unseen."""

    settings: Settings
    start: Model
    model: Model
    target: Comparison
    clusters: Ints
    hold_out: HoldOut
    validation: Validation
    history: dict[str, list[Metrics]]
    exhibits: list[Exhibit]
    departures: list[str]
    monitored: Monitored | None

    @property
    def seconds(self) -> float:
        """How long training took."""
        return sum(metrics["seconds"] for rounds in self.history.values() for metrics in rounds)
