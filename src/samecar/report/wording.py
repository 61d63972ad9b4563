"""The verdict in plain words, for the report and the terminal."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from samecar.evaluation.hold_out import FEWEST_GROUPS
from samecar.report.commands import Invocation, Step
from samecar.report.findings import Findings, Monitored
from samecar.wording import plural

Outcome = Literal["better", "no better", "cannot tell"]

_HEADLINES = {
    "better": "The new model is better.",
    "no better": "The new model is no better.",
    "cannot tell": "Cannot tell whether the new model is better.",
}
_SMALL_GAIN = 1.0
"""In points of mAP."""


class Summary(NamedTuple):
    """What happened, how we know, and what to do next."""

    outcome: Outcome
    headline: str
    reasons: list[str]
    steps: list[Step]

    def lines(self) -> Iterator[str]:
        """The same as plain text."""
        yield from (self.headline, *self.reasons)
        for purpose, commands in self.steps:
            yield from (purpose, *(f"  {command}" for command in commands))


def summarise(findings: Findings, invocation: Invocation, start: Path) -> Summary:
    """Explain a run's result. `start` is the folder of its starting model.

    True scores, where there are any, overrule the hold-out check.
    """
    validation = findings.validation
    outcome, reasons = validation.verdict, [_hold_out_reason(findings)]
    headline = _HEADLINES[outcome]
    if outcome == "better" and validation.after - validation.before < _SMALL_GAIN:
        headline = "The new model is slightly better."
    if findings.monitored:
        outcome, headline, reason = _from_true_scores(findings.monitored)
        reasons = [reason, *reasons] if validation.groups else [reason]
    steps = _next_steps(outcome, findings, invocation, start) if invocation.advise else []
    return Summary(outcome, headline, reasons, steps)


def _from_true_scores(monitored: Monitored) -> tuple[Outcome, str, str]:
    before, after = monitored.before, monitored.after
    reason = (
        f"On {plural(after.queries, 'labelled query', 'labelled queries')}, mAP went from "
        f"{before.mAP:.1f} to {after.mAP:.1f}, and Rank-1 from {before.rank1:.1f} to "
        f"{after.rank1:.1f}."
    )
    if after.mAP - before.mAP >= _SMALL_GAIN:
        return "better", "The new model is better on your labelled crops.", reason
    comparison = "worse" if before.mAP - after.mAP >= _SMALL_GAIN else "about the same"
    return "no better", f"The new model is {comparison} on your labelled crops.", reason


def _hold_out_reason(findings: Findings) -> str:
    validation, images = findings.validation, findings.target.images
    has_cameras = images.cameras is not None and images.cameras.any()
    across = "cameras and viewpoints" if has_cameras else "viewpoints"
    if not findings.settings.held_out and not validation.groups:
        return "These settings keep no crops out of training, so there is nothing to test on."
    if not validation.groups:
        return (
            f"Fewer than {FEWEST_GROUPS} vehicles seen across {across} could be kept out of "
            "training, which is too few to test on."
        )
    scores = validation.after, validation.before
    # Show as many decimals as it takes to tell the two apart.
    decimals = next((n for n in (1, 2, 3) if round(scores[0], n) != round(scores[1], n)), 1)
    is_labelled = images.vehicles is not None
    return (
        f"{validation.groups} {'vehicles' if is_labelled else 'likely vehicles'} were kept out of "
        f"training. At finding them across {across}, the new model scores {scores[0]:.{decimals}f} "
        f"out of 100, and the starting model {scores[1]:.{decimals}f}. A gap of up to "
        f"{validation.margin:.{decimals}f} could be chance."
    ) + ("" if is_labelled else " This test uses no labels, so its scores are not accuracies.")


def _next_steps(
    outcome: Outcome, findings: Findings, invocation: Invocation, start: Path
) -> list[Step]:
    use_new = invocation.search_with(invocation.out)
    if outcome == "better":
        return [
            Step("Build a gallery with the new model, and search it in your browser:", use_new),
            Step("Or export the model to ONNX, for your own program:", [invocation.export()]),
        ]
    images = findings.target.images
    missing = [name for name in ("cameras", "tracks") if getattr(images, name) is None]
    also = f", and so does naming their {' and '.join(missing)}" if missing else ""
    retry = Step(
        f"Train for longer (more crops help too{also}):",
        [invocation.train_longer(findings.seconds)],
    )
    if outcome == "cannot tell":
        return [Step("Judge the new model by eye, in a gallery:", use_new), retry]
    return [Step("For now, search with the starting model:", invocation.search_with(start)), retry]
