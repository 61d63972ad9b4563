"""Translate a labelled source into a target's style."""

from pathlib import Path

from samecar.data.decoding import decode
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.engine.loop import train
from samecar.engine.run import Request, Run
from samecar.methods.cross_style import CrossStyle, CrossStyleSettings, translator
from samecar.progress import say
from samecar.report.sheets import contact_sheet
from samecar.settings import Layer, resolve
from samecar.storage import replacing
from samecar.style.translation import Translation, write_translation
from samecar.workflows.order import preset_layer, to_learn_from

SHEET_FILE = "sheet.jpg"

# Kept back from a budget, for starting Python and writing the images.
_WRITING_SHARE = 0.08


def stylize(
    source: Path,
    target: Path,
    out: Path,
    *,
    source_pattern: str | None = None,
    pattern: str | None = None,
    settings: Layer | None = None,
) -> Translation:
    """Train CycleGAN, and write the translated source with its labels. Calling again resumes."""
    settings = settings or {}
    chosen = resolve(CrossStyleSettings, preset_layer(CrossStyle, settings), settings)
    both = to_learn_from(source, source_pattern, True), to_learn_from(target, pattern, False)
    used = {"style": True, "seed": True, "minutes": True, "network": {"size", "backbone"}}
    request = Request(command="stylize", settings=chosen.model_dump(mode="json", include=used))  # type: ignore[arg-type]
    with Run.open(out, request, devices := Devices()) as run:
        ours, theirs = (Subset.whole(decode(each, chosen.network.size, run.cache)) for each in both)
        run.begin({"source": ours.decoded.fingerprint, "target": theirs.decoded.fingerprint})
        gan, pace = translator(ours, theirs, chosen, devices), chosen.style.pace
        pace.seconds = chosen.minutes and 60 * chosen.minutes * (1 - _WRITING_SHARE)
        checkpoint = run.checkpoint("Translating")
        train(
            gan, pace, stage="Translating", devices=devices, checkpoint=checkpoint, seed=chosen.seed
        )
        write_translation(gan, out)
    translation = Translation.open(out, ours)
    with replacing(out / SHEET_FILE) as partial:
        contact_sheet(translation.examples(), cell=128).save(partial, quality=90)
    say(f"{translation.record.colour_kept:.0%} kept their colour. Look at {out / SHEET_FILE}")
    return translation
