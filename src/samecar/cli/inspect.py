"""`samecar inspect`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from samecar.cli.app import AsJson, Data, Pattern, app
from samecar.errors import some
from samecar.wording import plural

if TYPE_CHECKING:
    from samecar.workflows.inspect import Inspection

_LAYOUTS = {
    "veri": "VeRi-776",
    "vehicleid": "VehicleID",
    "veri-wild": "VERI-Wild",
    "vric": "VRIC",
    "market": "Market-1501",
}


@app.command()
def inspect(data: Data, pattern: Pattern = None, as_json: AsJson = False) -> None:
    """Show how your crops will be read, and which will be skipped."""
    from samecar.workflows import inspect as workflow

    found = workflow.inspect(data, pattern)
    if as_json:
        print(json.dumps(found.to_json()))
        return
    for label, text in _lines(found):
        print(f"{label:<10}{text}")


def _lines(found: "Inspection") -> Iterator[tuple[str, str]]:
    import numpy as np

    from samecar.data.skipping import summarise
    from samecar.data.times import format_time

    crops = found.crops
    if crops.layout in _LAYOUTS:
        yield "Layout", f"as {_LAYOUTS[crops.layout]}"
    yield "Images", f"{len(crops):,}"
    for label, count, column in [
        ("Vehicles", found.vehicles, crops.vehicle),
        ("Cameras", found.cameras, crops.camera),
        ("Tracks", found.tracks, crops.track),
    ]:
        if column is None:
            yield label, "not known"
            continue
        blank = (column == "").sum()
        names = some(sorted(set(column) - {""}), 4)
        unknown = f"; not known for {plural(blank, 'image')}" if blank else ""
        yield label, f"{count:,} ({names}){unknown}"
    if crops.time is not None and len(times := crops.time[~np.isnan(crops.time)]):
        yield "Times", f"{format_time(times.min())} to {format_time(times.max())}"
    if crops.extra:
        yield "Also kept", f"the columns {some(crops.extra, 8)}"
    if found.splits:
        yield "Splits", ", ".join(f"{name} {size:,}" for name, size in found.splits.items())
    for line in summarise(crops.skipped) or ["nothing"]:
        yield "Skipped", line
    if crops.camera is None and crops.layout == "own":
        yield "Tip", "Cameras help `adapt`. Name them with a --pattern such as '{camera}/*.jpg'."
