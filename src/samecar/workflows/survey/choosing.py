"""A survey's second stage: the best model that its crops allow."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from samecar.data.crops import Crops
from samecar.errors import TrainingError
from samecar.model import load
from samecar.model.card import CARD_FILE, MODEL_IN_RUN, Card
from samecar.progress import say
from samecar.settings import Layer
from samecar.storage import read_record
from samecar.workflows.default_model import unadapted_model

if TYPE_CHECKING:
    from samecar.model import Model

FEWEST_TRACKS = 40


def is_first_process() -> bool:
    """Under torchrun, what cannot be shared falls to the first process."""
    return os.getenv("RANK", "0") == "0"


def is_finished(run: Path) -> bool:
    """Whether a run has its model."""
    return (run / MODEL_IN_RUN / CARD_FILE).exists()


def forget_unfinished(run: Path) -> None:
    """A run resumes only on the crops that it began with."""
    if is_first_process() and not is_finished(run):
        shutil.rmtree(run, ignore_errors=True)


def best_model(
    crops: Crops, run: Path, minutes: float | None, settings: Layer | None, device: str | None
) -> "Model":
    """Adapt, unless an earlier survey has, and return the better of the start and the result."""
    if not is_finished(run) and (problem := _adapt(crops, run, minutes, settings, device)):
        say(
            f"{problem} The survey uses the ImageNet model as it is: counts at each camera are "
            "unaffected, and matches between cameras are weaker. With more video, it adapts."
        )
        return unadapted_model(settings)
    # The check leans towards the starting model, so "cannot tell" speaks for the adapted one.
    if read_record(run / MODEL_IN_RUN / CARD_FILE, Card).made.get("verdict") == "no better":
        from samecar.workflows.reporting import START_IN_RUN

        say("Adapting did not help, so the survey uses the model that it started from.")
        return load(run / START_IN_RUN, device)
    say("The survey goes on with the adapted model.")
    return load(run, device)


def _adapt(
    crops: Crops, run: Path, minutes: float | None, settings: Layer | None, device: str | None
) -> str | None:
    """Return the reason if there can be no adapted model."""
    if (tracks := count_tracks(crops)) < FEWEST_TRACKS:
        return f"Adapting needs {FEWEST_TRACKS} tracks, and the videos have {tracks}."
    from samecar.workflows.adapt import adapt

    try:
        adapt(crops.root, run, minutes=minutes, settings=settings, device=device, advise=False)
    except TrainingError as error:
        return str(error)
    return None


def count_tracks(crops: Crops) -> int:
    """A track that spans several files counts once."""
    codes = crops.track_codes()
    return 0 if codes is None else int(codes.max()) + 1
