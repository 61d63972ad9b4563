"""The one training pipeline, which `adapt`, `train` and every row of a study go through."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace

from samecar.arrays import Floats
from samecar.engine.budget import stopwatch
from samecar.evaluation.hold_out import HoldOut, likely_vehicles
from samecar.methods import Method
from samecar.methods.job import Job
from samecar.methods.settings import Settings
from samecar.model import Model


@dataclass(frozen=True)
class Trained:
    """The model before and after it learnt the target, and the images that it did not see."""

    start: Model
    model: Model
    hold_out: HoldOut | None = None
    before: Floats | None = None
    """The start's embeddings of the target, if choosing the hold-out set needed them."""
    validated: Model | None = None
    """The model before its whitening was refitted, when it had not yet seen the hold-out set."""


def train_model(method: type[Method], job: Job, start: Model) -> Trained:
    """Pre-train on any source, hold some of the target out, and learn from the rest."""

    def learn_target(job: Job) -> None:
        plan = job.settings.training
        if plan.rounds and job.target.vehicles is None:
            method.adapt(job)
        elif plan.rounds:
            job.train("Training", method.supervised(job, job.target, plan))

    def refitted(model: Model) -> Model:
        is_wanted = job.settings.refit and job.settings.network.projection and model is not start
        return _trained_by(method.refit, job, model) if is_wanted else model

    start = _trained_by(method.pretrain, job, start)
    if not job.settings.held_out:
        return Trained(start, refitted(_trained_by(learn_target, job, start)))
    elapsed = stopwatch()
    before = job.final_embeddings(start.network, job.target)
    # The result must embed the target too. Its last whitening has done all but the hold-out set.
    job.budget.charge(elapsed() * (job.settings.held_out if job.settings.network.projection else 1))
    hold_out = choose_hold_out(job, before)
    seen = replace(job, target=job.target.take(~hold_out.mask))
    validated = _trained_by(learn_target, seen, start)
    return Trained(start, refitted(validated), hold_out, before, validated)


def choose_hold_out(job: Job, embeddings: Floats) -> HoldOut:
    """Choose vehicles to keep out of training: true ones, or the starting model's clusters."""
    settings, images, metadata = job.settings, job.target, job.metadata(job.target)
    if images.vehicles is not None:
        return HoldOut.choose(images.vehicles, metadata, settings.held_out)
    options = settings.clustering, settings.whitening, settings.colour
    vehicles = job.devices.broadcast(likely_vehicles(embeddings, metadata, *options))
    hold_out = HoldOut.choose(vehicles, metadata, settings.held_out)
    if not hold_out.groups:
        return hold_out
    with_yaws = job.metadata(images, yaws=True)
    return hold_out.confirmed_by(likely_vehicles(embeddings, with_yaws, *options))


def with_head(model: Model, settings: Settings) -> Model:
    """Give the model the colours and projection that the settings ask training to fit."""
    return model.with_head(settings.network.colour, settings.network.projection)


def _trained_by(stages: Callable[[Job], None], job: Job, start: Model) -> Model:
    """Let the stages train a copy of the model, and return the result as a new model."""
    untrained = with_head(start, job.settings)
    working = copy.deepcopy(untrained.network)
    stages(replace(job, network=working))
    # Training swaps in faster layers and freezes others, so only its weights are kept.
    network = copy.deepcopy(untrained.network)
    network.load_state_dict(working.state_dict())
    model = Model(untrained.card.model_copy(update={"calibration": None, "made": {}}), network)
    # If no stage ran, the projection was never fitted, and the start stands as it is.
    return start if model.fingerprint == untrained.fingerprint else model
