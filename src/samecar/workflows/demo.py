"""The main job on the rendered town, which needs no data."""

from pathlib import Path
from tempfile import TemporaryDirectory

from samecar.evaluation.metrics import Scores
from samecar.progress import say
from samecar.synthetic import render_town
from samecar.workflows.adapt import adapt
from samecar.workflows.evaluate import evaluate
from samecar.workflows.learning import START_IN_RUN

_SETTINGS = {"network.size": 96, "training.rounds": 4, "training.steps": 45}


def demo(out: Path, minutes: float | None = None) -> tuple[Scores, Scores]:
    """Adapt without labels, and return the scores before and after on other vehicles."""
    say("The data is synthetic: a rendered town. Its scores say nothing about real footage.")
    with TemporaryDirectory() as folder:
        # One town, so that the cameras are the same. Adaptation reads only its train split.
        town = render_town(
            Path(folder),
            style="target",
            vehicles=130,
            images_per_vehicle=12,
            cameras=6,
            seed=0,
            held_out=40,
        )
        model = adapt(town, out, preset="cpu", minutes=minutes, settings=_SETTINGS)
        return evaluate(out / START_IN_RUN, town), evaluate(model, town)
