"""Translate a labelled source into a target's style: the first stage of `cross-style`, alone."""

from pathlib import Path

from samecar.engine.budget import Budget
from samecar.engine.devices import Devices
from samecar.engine.run import Request, Run, inherited_settings
from samecar.methods.cross_style import CrossStyle, CrossStyleSettings, translate
from samecar.outputs import check_output
from samecar.progress import say
from samecar.report.sheets import contact_sheet
from samecar.settings import Layer, resolve
from samecar.storage import replacing
from samecar.style.translation import Translation
from samecar.workflows.configuration import preset_layer
from samecar.workflows.datasets import Decoder, training_crops

SHEET_FILE = "sheet.jpg"

# The rest of a budget is for starting Python and writing the images.
_TRAINING_SHARE = 0.92


def stylize(
    source: Path,
    target: Path,
    out: Path,
    *,
    source_pattern: str | None = None,
    pattern: str | None = None,
    settings: Layer | None = None,
    device: str | None = None,
) -> Translation:
    """Train CycleGAN, and write the translated source with its labels. Calling again resumes."""
    check_output(out, folder=True, inputs=[source, target])
    settings = settings or {}
    preset = preset_layer(CrossStyle, settings, device)
    inherited = inherited_settings(out, "stylize") if preset["preset"] == "cpu" else {}
    chosen = resolve(CrossStyleSettings, preset, inherited, settings)
    budget = Budget(chosen.minutes)
    both = (
        training_crops(source, source_pattern, labelled=True),
        training_crops(target, pattern, labelled=False),
    )
    used = {"style": True, "seed": True, "minutes": True, "network": {"size", "backbone"}}
    request = Request(command="stylize", settings=chosen.model_dump(mode="json", include=used))  # type: ignore[arg-type]
    with Run.open(out, request, Devices(device)) as run:
        ours, theirs = (Decoder(run.cache).images(each, chosen.network.size) for each in both)
        run.begin({"source": ours.decoded.fingerprint, "target": theirs.decoded.fingerprint})
        translate(ours, theirs, chosen, run, out, budget, _TRAINING_SHARE)
    translation = Translation.open(out, ours)
    with replacing(out / SHEET_FILE) as partial:
        contact_sheet(translation.examples(), cell=128).save(partial, quality=90)
    say(f"{translation.record.colour_kept:.0%} kept their colour. Look at {out / SHEET_FILE}")
    return translation
