"""Training, with a test that is set before it and marked after it."""

import copy
from time import perf_counter

from torch import nn

from samecar.data.cues import Cues
from samecar.evaluation.evidence import Exam, clusters_of, likely_vehicles
from samecar.methods.job import Job
from samecar.model import Model
from samecar.networks.embedder import Embedder
from samecar.report.findings import Comparison, Findings
from samecar.workflows.monitor import Monitor
from samecar.workflows.order import Order


def train_and_judge(order: Order, job: Job, monitor: Monitor | None) -> Findings:
    """Pre-train, set the exam, train without its images, and compare the two models."""
    target, embed = job.target, job.devices.infer
    order.method.pretrain(job)
    start = _model(order, job.network)

    clock = perf_counter()
    cues, before = Cues.of(target), embed(start.network, target)
    known = target.vehicles
    vehicles = likely_vehicles(before, cues, target.tracks) if known is None else known
    exam = Exam.set(vehicles, cues, target.tracks, job.settings.held_out)
    if job.deadline is not None:
        job.deadline -= perf_counter() - clock  # Judging the new model will take as long again.

    job.target = target.take(~exam.held_out)
    plan = job.settings.training
    if plan.rounds and order.command == "adapt":
        order.method.adapt(job)
    elif plan.rounds:
        job.train("Training", order.method.supervised(job, job.target, plan))

    model = _model(order, job.network)
    after = embed(model.network, target)
    clusters = clusters_of(after, cues, target.tracks) if known is None else known
    return Findings(
        settings=job.settings,
        start=start,
        model=model,
        target=Comparison(target, before, after),
        clusters=clusters,
        views=cues.views,
        exam=exam,
        verdict=exam.verdict(before, after),
        history=job.run.history(),
        exhibits=job.exhibits,
        departures=order.method.departures(job.settings) if job.settings.preset == "paper" else [],
        monitored=monitor.compare(start.network, model.network) if monitor else None,
    )


def _model(order: Order, trained: Embedder) -> Model:
    """Copy the weights into a network that training has not touched."""
    network = copy.deepcopy(order.start.network)
    network.load_state_dict(trained.state_dict())
    model = Model(order.start.card.model_copy(update={"calibration": None, "made": {}}), network)
    # Colours and a projection are what whitening adds, so they are no part of a model before it.
    is_unfitted = isinstance(network.projection, nn.Linear) and not network.projection.bias.any()
    return model.with_head(0, None) if is_unfitted else model
