"""The verdict in plain words."""

from typing import NamedTuple

from samecar.evaluation.hold_out import FEWEST_GROUPS
from samecar.report.findings import Findings


class Words(NamedTuple):
    """What happened, how we know, and what to do next."""

    headline: str
    reason: str
    advice: str


def in_words(findings: Findings) -> Words:
    """Explain the verdict to someone who has no labels to check it with."""
    validation, images = findings.validation, findings.target.images
    missing = [name for name in ("cameras", "tracks") if getattr(images, name) is None]
    more = "more crops or more --minutes" + "".join(f", or with {name} known" for name in missing)
    has_several = images.cameras is not None and images.cameras.any()
    across = "cameras and views" if has_several else "views"
    if not validation.groups:
        reason = (
            f"Fewer than {FEWEST_GROUPS} vehicles that were seen across {across} could be held "
            "out of training, which is too few to judge by."
            if findings.settings.held_out
            else "These settings hold no images out of training, so there is nothing to judge by."
        )
        return Words(
            "Cannot tell whether the new model is better.",
            reason,
            f"Look at the top matches in the report, or try again with {more}. With a few "
            "labelled crops, samecar evaluate gives a true score.",
        )
    kind = "likely vehicles" if images.vehicles is None else "vehicles"
    reason = (
        f"{validation.groups} {kind} were kept out of training. At finding them across {across}, "
        f"the new model scores {validation.after:.0f} out of 100 and the starting model "
        f"{validation.before:.0f}. Chance could move that gap by {validation.margin:.0f} points."
    )
    if validation.verdict == "better":
        advice = "Use it: samecar index builds a gallery to search, and samecar export writes ONNX."
        return Words("The new model is better.", reason, advice)
    if validation.verdict == "no better":
        advice = f"Keep to the starting model, in the run's start folder. Try again with {more}."
        return Words("The new model is no better.", reason, advice)
    advice = f"Compare the top matches in the report, or try again with {more}."
    return Words("Cannot tell whether the new model is better.", reason, advice)
