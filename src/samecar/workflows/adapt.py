"""Learn a model from crops: `adapt` without labels, and `train` with them."""

from dataclasses import replace
from pathlib import Path
from typing import TypedDict, Unpack

from samecar.data.read import read
from samecar.engine.budget import Budget, stopwatch
from samecar.engine.devices import Devices
from samecar.engine.run import Request, Run, inherited_settings
from samecar.errors import InputError
from samecar.evaluation.protocols import plan
from samecar.fingerprints import contents_of, files_of
from samecar.methods import find
from samecar.methods.job import Job
from samecar.methods.settings import Preset
from samecar.model import Model, load
from samecar.model.card import CARD_FILE, MODEL_IN_RUN
from samecar.outputs import check_output
from samecar.progress import say
from samecar.report.commands import Invocation
from samecar.settings import Layer, given, merge
from samecar.viewpoint.boxes import read_boxes
from samecar.workflows.configuration import backbone_of, configure, preset_layer
from samecar.workflows.datasets import Decoder, StrPath, training_crops
from samecar.workflows.evaluate import read_test_set
from samecar.workflows.monitor import Monitor
from samecar.workflows.pipeline import train_model, with_head
from samecar.workflows.reporting import REPORT_FILE, assess, write_results

# Kept back from a budget, for starting Python, checkpoints and the report.
_OVERHEAD_SECONDS = 20


class Options(TypedDict, total=False):
    """The options of `adapt` and `train`, as on the command line. `start` is `--from`."""

    pattern: str | None
    source: StrPath | None
    source_pattern: str | None
    start: StrPath | None
    method: str | None
    preset: Preset | None
    minutes: float | None
    seed: int | None
    monitor: StrPath | None
    monitor_pattern: str | None
    boxes: StrPath | None
    settings: Layer | None
    device: str | None
    advise: bool
    """False leaves out the suggestions of what to do next."""


def adapt(target: StrPath, out: StrPath, **options: Unpack[Options]) -> Model:
    """Learn from unlabelled crops, and write the model and `report.html` in the folder `out`.

    Any labels in `target` are dropped first. Calling it again resumes the run.
    """
    return _learn("adapt", target, Path(out), **options)


def train(data: StrPath, out: StrPath, **options: Unpack[Options]) -> Model:
    """Learn from crops whose vehicles are known. Otherwise the same as `adapt`."""
    return _learn("train", data, Path(out), **options)


def _learn(
    command: str,
    data: StrPath,
    out: Path,
    *,
    pattern: str | None = None,
    source: StrPath | None = None,
    source_pattern: str | None = None,
    start: StrPath | None = None,
    method: str | None = None,
    preset: Preset | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    monitor: StrPath | None = None,
    monitor_pattern: str | None = None,
    boxes: StrPath | None = None,
    settings: Layer | None = None,
    device: str | None = None,
    advise: bool = True,
) -> Model:
    """Check every input before any long work, then go on from wherever an earlier try got to."""
    elapsed = stopwatch()
    check_output(out, folder=True, inputs=[data, source, monitor, boxes, start])
    chosen = merge(settings or {}, given(method=method, preset=preset, minutes=minutes, seed=seed))
    kind = find(str(chosen.get("method", "auto")))
    if kind.needs_source and command == "adapt" and source is None:
        raise InputError(f"The method {chosen['method']} needs labelled crops as --source.")
    if boxes is not None and not kind.takes_boxes:
        raise InputError("--boxes is for a method that uses parts, such as dual-view.")
    target = training_crops(data, pattern, labelled=command == "train")
    labelled = None if source is None else training_crops(source, source_pattern, labelled=True)
    test = None if monitor is None else read_test_set(monitor, monitor_pattern)
    if test is not None:
        plan(test)
    if box_file := None if boxes is None else Path(boxes):
        read_boxes(box_file, read(Path(data), pattern))
    defaults = preset_layer(kind, merge(backbone_of(start), chosen), device)
    name = chosen.get("method", "auto")
    if inherited := inherited_settings(out, command, method=name, preset=defaults["preset"]):
        defaults = {"sample_by": "chance"} | inherited  # The first release had no other way.
    resolved, model = configure(kind, defaults, chosen, start)

    request = Request(command=command, settings=resolved.model_dump(mode="json"))
    with Run.open(out, request, Devices(device)) as run:
        decoder, size = Decoder(run.cache), resolved.network.size
        job = Job(
            resolved,
            run,
            model.network,
            decoder.target(target, resolved),
            None if labelled is None else decoder.images(labelled, size),
            box_file,
            Budget(resolved.minutes, spent=elapsed() + _OVERHEAD_SECONDS),
        )
        run.begin(_fingerprints(job, model))
        if run.devices.broadcast((out / MODEL_IN_RUN / CARD_FILE).exists()):
            say(f"This run is finished already. Its report is {out / REPORT_FILE}")
        else:
            scorer = None
            if test is not None:
                scorer = Monitor(test, decoder.images(test.crops, size), run.devices)
                job = replace(job, monitor=scorer.metrics)
            count = len(job.target)
            share = f" of the {len(target):,}" if count < len(target) else ""
            say(f"Learning from {count:,}{share} crops with {resolved.method} ({resolved.preset}).")
            findings = assess(kind, job, train_model(kind, job, model), scorer)
            if run.devices.is_first:
                flags = {"pattern": pattern, "source": source, "source-pattern": source_pattern}
                flags |= {"monitor": monitor, "monitor-pattern": monitor_pattern}
                flags |= {"from": start, "boxes": boxes, "device": device}
                invocation = Invocation(command, Path(data), out, flags, chosen, advise)
                write_results(findings, invocation)
    return load(out, device)


def _fingerprints(job: Job, start: Model) -> dict[str, str]:
    inputs = {
        "data": job.target.decoded.fingerprint,
        "time column": job.target.decoded.time_fingerprint,
        "starting model": with_head(start, job.settings).fingerprint,
    }
    if job.source is not None:
        inputs["source"] = job.source.decoded.fingerprint
    if job.boxes is not None:
        inputs["box file"] = contents_of(job.boxes, "*.txt")
    return inputs | files_of(job.settings)
