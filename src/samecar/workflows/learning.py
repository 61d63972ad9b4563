"""A run, from decoding its images to its model and report."""

import copy
import hashlib
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

from torch import nn

from samecar.arrays import Floats
from samecar.data.crops import Crops
from samecar.data.cues import Cues
from samecar.data.decoding import decode
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.engine.run import Request, Run
from samecar.evaluation.calibration import fit_calibration
from samecar.evaluation.evidence import Exam, clusters_of, likely_vehicles
from samecar.methods.job import Job
from samecar.model import Model, load
from samecar.model.card import CARD_FILE, MODEL_IN_RUN
from samecar.networks.embedder import Embedder
from samecar.progress import say
from samecar.report.findings import Comparison, Findings
from samecar.report.page import write_report
from samecar.report.wording import in_words
from samecar.workflows.monitor import Monitor
from samecar.workflows.order import Order

REPORT_FILE = "report.html"
START_IN_RUN = "start"

# Kept back from a budget, for starting Python, checkpoints and the report.
_OVERHEAD_SECONDS = 20


def learn(order: Order, out: Path, began: float) -> Model:
    """Carry out the order in the folder `out`, from wherever an earlier try got to."""
    settings = order.settings
    request = Request(command=order.command, settings=settings.model_dump(mode="json"))
    with Run.open(out, request, Devices()) as run:

        def images(crops: Crops) -> Subset:
            return Subset.whole(decode(crops, settings.network.size, run.cache))

        target = images(order.target).sample(settings.most_images or len(order.target))
        source = None if order.source is None else images(order.source)
        run.begin(_fingerprints(order, target, source))
        if run.devices.agree((out / MODEL_IN_RUN / CARD_FILE).exists()):
            say(f"This run is finished already. Its report is {out / REPORT_FILE}")
        else:
            job = Job(
                settings, run, copy.deepcopy(order.start.network), target, source, order.boxes
            )
            if settings.minutes:
                job.deadline = began + 60 * settings.minutes - _OVERHEAD_SECONDS
            monitor = None
            if order.monitor is not None:
                monitor = Monitor(order.monitor, images(order.monitor.crops), _embedder(run))
                job.monitor = monitor.figures
            say(f"Learning from {len(target):,} crops with {settings.method} ({settings.preset}).")
            findings = _train_and_judge(order, job, monitor)
            if run.devices.is_first:
                _finish(findings, out)
    return load(out)


def _train_and_judge(order: Order, job: Job, monitor: Monitor | None) -> Findings:
    target, embed = job.target, _embedder(job.run)
    order.method.pretrain(job)
    start = _without_unfitted_head(_model(order, job.network))

    clock = perf_counter()
    cues, before = Cues.of(target), embed(start.network, target)
    known = target.vehicles
    vehicles = likely_vehicles(before, cues, target.tracks) if known is None else known
    exam = Exam.set(vehicles, cues, target.tracks, job.settings.held_out)
    if job.deadline is not None:
        job.deadline -= perf_counter() - clock  # Judging the new model will take as long again.

    job.target = target.take(~exam.held_out)
    if order.command == "adapt":
        order.method.adapt(job)
    else:
        job.train("Training", order.method.supervised(job, job.target, job.settings.training))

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


def _finish(findings: Findings, out: Path) -> None:
    model, images = findings.model, findings.target.images
    model.card.calibration = fit_calibration(
        findings.target.after, images.cameras, images.tracks, findings.clusters
    )
    model.card.made = {
        "samecar": version("samecar"),
        "labelled": images.vehicles is not None,
        "images": len(images),
        "verdict": findings.verdict.word,
        "settings": findings.settings.model_dump(mode="json", exclude={"weights", "detector"}),
    }
    findings.start.save(out / START_IN_RUN)
    write_report(findings, out / REPORT_FILE)
    # Last, because a model is what marks the run as finished.
    model.save(out / MODEL_IN_RUN)
    if monitored := findings.monitored:
        for name, scores in (("before", monitored.before), ("after", monitored.after)):
            say(f"True scores {name}: mAP {scores.mAP:.1f}, Rank-1 {scores.rank1:.1f}")
    for departure in findings.departures:
        say(f"Departure from the paper: {departure}")
    say("\n".join(["", *in_words(findings), f"Report: {out / REPORT_FILE}"]))


def _embedder(run: Run) -> Callable[[Embedder, Subset], Floats]:
    devices = run.devices
    return lambda network, images: devices.embed(devices.hardware.for_inference(network), images)


def _model(order: Order, trained: Embedder) -> Model:
    """Copy the weights into a network that training has not touched."""
    network = copy.deepcopy(order.start.network)
    network.load_state_dict(trained.state_dict())
    return Model(order.start.card.model_copy(update={"calibration": None, "made": {}}), network)


def _without_unfitted_head(model: Model) -> Model:
    """Colours and a projection are what whitening adds, so they are no part of its baseline."""
    layer = model.network.projection
    if not isinstance(layer, nn.Linear) or layer.bias.any():
        return model
    design = model.card.architecture.model_copy(update={"colour": 0, "projection": None})
    network = Embedder(design, model.card.preprocessing.mean, model.card.preprocessing.std)
    network.load_state_dict(model.network.state_dict(), strict=False)
    return Model(model.card.model_copy(update={"architecture": design}), network)


def _fingerprints(order: Order, target: Subset, source: Subset | None) -> dict[str, str]:
    inputs = {"data": target.decoded.fingerprint, "starting model": order.start.fingerprint}
    if source is not None:
        inputs["source"] = source.decoded.fingerprint
    if order.boxes is not None:
        files = sorted(order.boxes.rglob("*.txt")) if order.boxes.is_dir() else [order.boxes]
        inputs["box file"] = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return inputs
