"""Track files in JSON: supervision's `JSONSink`, and OpenTrafficCam's compressed .ottrk."""

import bz2
import json
from pathlib import Path

import numpy as np

from samecar.data.tables import MAX_BYTES
from samecar.errors import InputError
from samecar.video.trackfiles import columns
from samecar.video.trackfiles.columns import TEXT_COLUMNS, Rows


def read_json(path: Path) -> Rows:
    """Read a list of objects, whose keys are followed as a header would be."""
    try:
        with (bz2.open if path.suffix.lower() == ".ottrk" else open)(path, "rb") as file:
            content = json.loads(file.read(MAX_BYTES))
        boxes = content if isinstance(content, list) else content["data"]["detections"]
        header = list(boxes[0].keys())
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, OSError) as error:
        raise InputError(
            f"{path} is not JSON with a list of boxes, as supervision and OpenTrafficCam write "
            f"({error}). Convert it to a CSV with the header {columns.FORMATS['mot']}."
        ) from error
    indices = columns.indices_by_header(header)
    columns.require(path, header, indices)
    indices.pop("confidence", None)
    found = {}
    for name, index in indices.items():
        try:
            cells = [box[header[index]] for box in boxes]
            is_text = name in TEXT_COLUMNS
            found[name] = np.array(cells, str) if is_text else np.asarray_chkfinite(cells, float)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path}: not every box has a valid {header[index]!r}.") from error
    return Rows(found, columns.first_frame_by_header(header))
