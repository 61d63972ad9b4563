"""Label the viewpoint of all the images of some data."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.data.splits import choose
from samecar.data.subset import Subset
from samecar.data.tables import write_table
from samecar.networks.architecture import Architecture
from samecar.outputs import check_output
from samecar.progress import say
from samecar.report.sheets import contact_sheet
from samecar.storage import replacing
from samecar.viewpoint.angles import NO_ANGLE, VIEWS, orientations, views
from samecar.viewpoint.boxes import read_boxes
from samecar.viewpoint.detector import fingerprint
from samecar.viewpoint.drawing import draw_parts
from samecar.viewpoint.labels import Viewpoints, label_viewpoints
from samecar.wording import plural

_COLUMNS = ("path", "angle", "orientation", "yaw", "view")
_PICTURES_A_ROW, _CELL = 12, 112


def viewpoints(
    data: Path,
    out: Path,
    *,
    pattern: str | None = None,
    split: str | None = None,
    boxes: Path | None = None,
    detector: Path | None = None,
    bins: int = 18,
    device: str | None = None,
) -> Viewpoints:
    """Write the table `out` and a contact sheet beside it, and return the labels of its rows."""
    check_output(out, suffix=".csv", inputs=[data, boxes], header=_COLUMNS)
    sheet = out.with_name(f"{out.stem}-sheet.jpg")
    if not out.exists():  # Beside an earlier table, it is that table's sheet.
        check_output(sheet)
    crops = read(data, pattern)
    fingerprint(detector)  # Refuse a bad detector or box file before any image is read.
    if boxes is not None:
        read_boxes(boxes, crops)

    with TemporaryDirectory() as folder:
        # At the default network's size, so that training finds these results in the cache.
        decoded = decode(choose(crops, split), Architecture().size, Path(folder))
        found = label_viewpoints(decoded, boxes=boxes, detector=detector, device=device)
        rows = _rows_of_sheet(Subset.whole(decoded), found, bins)
        paths, order = decoded.crops.paths, np.argsort(decoded.rows)
        del decoded  # Windows cannot delete a file that is still mapped.
    found = Viewpoints(*(column[order] for column in found))
    angles, yaws = (column.astype(float).round(2) for column in (found.angle, found.yaw))
    names = [VIEWS[number] for number in views(found.yaw)]
    table = paths[order], angles, orientations(found.angle, bins), yaws % 360, names
    write_table(out, _COLUMNS, zip(*table, strict=True))
    with replacing(sheet) as partial:
        contact_sheet(rows, _CELL).save(partial, quality=90)

    whole = np.count_nonzero(found.angle != NO_ANGLE)
    say(f"All five parts show in {whole:,} of {plural(len(order), 'image')}. Look at {sheet}")
    return found


def _rows_of_sheet(
    images: Subset, found: Viewpoints, bins: int
) -> list[tuple[str, list[Image.Image]]]:
    """Show each orientation, then each view. Rows are in hash order, so any few are a sample."""
    width, numbers, seen = 180 / bins, orientations(found.angle, bins), views(found.yaw)
    groups = {
        f"Orientation {n + 1}, angle {n * width:.3g} to {(n + 1) * width:.3g}": numbers == n + 1
        for n in range(bins)
    }
    groups[f"Orientation {bins + 1}, a part is missing"] = numbers == bins + 1
    groups |= {f"View from the {view}": seen == n for n, view in enumerate(VIEWS)}
    return [
        (
            f"{name}: {len(rows):,} of {len(images):,}",
            [draw_parts(images.picture(r, _CELL), found.boxes[r]) for r in rows[:_PICTURES_A_ROW]],
        )
        for name, members in groups.items()
        if len(rows := np.flatnonzero(members))
    ]
