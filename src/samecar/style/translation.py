"""A translated copy of the source, in a folder that every command reads."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import BaseModel

from samecar.arrays import Pixels
from samecar.data.decoding import decode
from samecar.data.read import LISTING, read
from samecar.data.subset import Subset
from samecar.data.tables import write_table
from samecar.errors import InputError, TrainingError
from samecar.progress import with_progress
from samecar.storage import read_record, replacing, write_record
from samecar.style.cycle_gan import CycleGAN
from samecar.style.measures import collapse, keeps_colour

RECORD_FILE = "translation.json"
_EXAMPLES_FILE = "examples.npy"
_CAPTIONS = ("Source", "Translated", "Rebuilt", "Target")
_CHECKED, _SHOWN = 256, 9


class Record(BaseModel):
    """Written last, so that it vouches for the images."""

    format: int = 1
    source: str
    """The fingerprint of the images that were translated."""
    colour_kept: float


@dataclass(frozen=True)
class Translation:
    """A finished translation. Image number n is that of the source's decoded row n."""

    folder: Path
    record: Record

    @classmethod
    def open(cls, folder: Path, source: Subset) -> "Translation":
        if not (folder / RECORD_FILE).is_file():
            raise InputError(f"{folder} holds no finished translation. samecar stylize makes one.")
        record = read_record(folder / RECORD_FILE, Record)
        if record.source != source.decoded.fingerprint:
            raise InputError(f"{folder} is a translation of other images than --source.")
        return cls(folder, record)

    def images(self, source: Subset, cache: Path) -> Subset:
        """Return the translated images, in the order of the source's."""
        decoded = decode(read(self.folder), source.size, cache)
        if len(decoded.crops) != len(source):
            raise InputError(f"{self.folder} has lost some of its images. Translate again.")
        return Subset(decoded, np.argsort([int(Path(path).stem) for path in decoded.crops.paths]))

    def examples(self) -> list[tuple[str, list[Image.Image]]]:
        """Rows of source, translated, rebuilt and target images."""
        rows = np.load(self.folder / _EXAMPLES_FILE)
        return [
            (name, [*map(Image.fromarray, row)]) for name, row in zip(_CAPTIONS, rows, strict=True)
        ]


def write_translation(gan: CycleGAN, folder: Path) -> None:
    """Check the translator on a sample, then write each source image in the target's style."""
    source = gan.source.images
    originals = source.sample(_CHECKED).pixels(slice(None))
    translated = _redraw(gan, originals)
    if fault := collapse(originals, translated):
        raise TrainingError(f"The translator has collapsed: {fault}. Try another --seed.")
    if not gan.devices.is_first:
        return

    paths = [f"images/{row:07d}.jpg" for row in range(len(source))]
    for start in with_progress(range(0, len(source), _CHECKED), "Translating"):
        for row, pixels in enumerate(
            _redraw(gan, source.pixels(slice(start, start + _CHECKED))), start
        ):
            with replacing(folder / paths[row]) as partial:
                Image.fromarray(pixels).save(partial, quality=95, subsampling=0)
    crops = source.decoded.crops
    known = [
        name
        for name in ("vehicle", "camera", "recording", "track")
        if getattr(crops, name) is not None
    ]
    columns = [getattr(crops, name) for name in known]
    write_table(folder / LISTING, ["path", *known], zip(paths, *columns, strict=True))

    shown = originals[:_SHOWN], translated[:_SHOWN], _redraw(gan, translated[:_SHOWN], back=True)
    with replacing(folder / _EXAMPLES_FILE) as partial:
        np.save(partial, [*shown, gan.target.images.sample(_SHOWN).pixels(slice(None))])
    kept = float(keeps_colour(originals, translated).mean())
    write_record(folder / RECORD_FILE, Record(source=source.decoded.fingerprint, colour_kept=kept))


def _redraw(gan: CycleGAN, pixels: Pixels, *, back: bool = False) -> Pixels:
    hardware = gan.devices.hardware
    batches = np.array_split(pixels, -(-len(pixels) // hardware.batch_size(pixels.shape[1])))
    drawn = np.concatenate(
        [hardware.apply(lambda images: gan.redraw(images, back=back), batch) for batch in batches]
    )
    if not np.isfinite(drawn).all():
        raise TrainingError("The translator's output is not finite. Try a lower style.rate.")
    return np.ascontiguousarray((255 * drawn).round().astype(np.uint8).transpose(0, 2, 3, 1))
