"""The end of a run: compare the new model with its start, and write both with the report."""

from importlib.metadata import version

from samecar.clustering.labeller import PseudoLabeller
from samecar.evaluation.hold_out import HoldOut
from samecar.methods import Method
from samecar.methods.job import Job
from samecar.model import Model
from samecar.model.card import MODEL_IN_RUN
from samecar.progress import say
from samecar.report.commands import Invocation
from samecar.report.findings import Comparison, Findings
from samecar.report.page import write_report
from samecar.report.wording import summarise
from samecar.workflows.monitor import Monitor
from samecar.workflows.pipeline import Trained

REPORT_FILE = "report.html"
START_IN_RUN = "start"
_SETTINGS_THAT_NAME_FILES = {"weights", "detector", "translation"}


def assess(method: type[Method], job: Job, trained: Trained, monitor: Monitor | None) -> Findings:
    """Compare the two models on the hold-out set, and gather what the report shows."""
    settings, target, start, model = job.settings, job.target, trained.start, trained.model
    after = job.final_embeddings((trained.validated or model).network, target)
    if (before := trained.before) is None:
        before = job.final_embeddings(start.network, target)
    metadata, clusters = job.metadata(target), target.vehicles
    if clusters is None:
        is_whitened = model.card.architecture.projection is not None
        labeller = PseudoLabeller(settings.clustering, not is_whitened, settings.colour)
        clusters = labeller.fit_predict(after, metadata)
    hold_out = trained.hold_out or HoldOut.choose(clusters, metadata, share=0)
    return Findings(
        settings=settings,
        start=start,
        model=model,
        target=Comparison(target, before, after),
        clusters=clusters,
        hold_out=hold_out,
        validation=hold_out.compare(before, after),
        history=job.run.history(),
        exhibits=job.exhibits,
        departures=method.departures(settings) if settings.preset == "paper" else [],
        monitored=monitor.compare(start.network, model.network) if monitor else None,
    )


def write_results(findings: Findings, invocation: Invocation) -> None:
    """Save the start, the report and the model, and tell the user the verdict."""
    images, out = findings.target.images, invocation.out
    made = {
        "samecar": version("samecar"),
        "labelled": images.vehicles is not None,
        "images": len(images),
        "verdict": findings.validation.verdict,
        "settings": findings.settings.model_dump(mode="json", exclude=_SETTINGS_THAT_NAME_FILES),
    }
    card = findings.model.card.model_copy(update={"made": made})
    findings.start.save(out / START_IN_RUN)
    summary = summarise(findings, invocation, out / START_IN_RUN)
    write_report(findings, summary, out / REPORT_FILE)
    # Last, because a model is what marks the run as finished.
    Model(card, findings.model.network).save(out / MODEL_IN_RUN)
    for departure in findings.departures:
        say(f"Departure from the paper: {departure}")
    say("\n".join(["", *summary.lines(), f"Report: {out / REPORT_FILE}"]))
