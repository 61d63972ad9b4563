"""What the columns of a track file mean, by its header or by the name of its format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samecar.data.names import plain
from samecar.errors import InputError

FORMATS = {
    "mot": "frame,id,left,top,width,height,confidence",
    "corners": "frame,id,left,top,right,bottom,confidence",
    "centres": "frame,id,centre_x,centre_y,width,height,confidence",
    "aicity": "camera,id,frame,left,top,width,height",
    "kitti": "frame,id,class,_,_,_,left,top,right,bottom",
}
_AUTO_DETECTED = ("supervision", "ultralytics", "deepstream", "ottrk")
TEXT_COLUMNS = ("id", "class", "camera")
_BOX = "(bb|bbox|box)?"
# Each column's spellings, without case or punctuation. The earlier pattern wins.
_HEADINGS = {
    "frame": [r"frame(id|idx|index|no|nr|num|number|count)?"],
    "id": [r"(track|tracker|tracking)(id|no|num|number)?", r"(object|obj|target|vehicle)id", "id"],
    "left": [_BOX + "(left|x1|xmin|minx|xtl|tlx)", _BOX + "x0"],
    "top": [_BOX + "(top|y1|ymin|miny|ytl|tly)", _BOX + "y0"],
    "right": [_BOX + "(right|x2|xmax|maxx|xbr|brx)"],
    "bottom": [_BOX + "(bottom|y2|ymax|maxy|ybr|bry)"],
    "centre_x": [_BOX + "(cx|xc|xcent(er|re)|cent(er|re)x|xmid)"],
    "centre_y": [_BOX + "(cy|yc|ycent(er|re)|cent(er|re)y|ymid)"],
    "x": [_BOX + "x"],
    "y": [_BOX + "y"],
    "width": [_BOX + "(width|w)"],
    "height": [_BOX + "(height|h)"],
    "confidence": ["conf|confidence|score"],
    "class": [
        "(class|category|label)name",
        "(object|obj)?(class|cls|category|label|type)(id)?|name",
    ],
    "camera": ["(camera|cam|source|stream)(id|name)?"],
}
BOX_FORMS = (
    ("left", "top", "width", "height"),
    ("left", "top", "right", "bottom"),
    ("centre_x", "centre_y", "width", "height"),
    ("x", "y", "width", "height"),
)


@dataclass
class Rows:
    """A track file's columns under our names for them, and what its format says about them."""

    columns: dict[str, np.ndarray]
    first_frame: int | None = None
    is_box_form_known: bool = True
    """False if only convention says that the box is left, top, width and height."""
    is_ground_truth: bool = False
    """Laid out like MOTChallenge's, which has class numbers of its own."""


def indices_by_header(header: Sequence[str]) -> dict[str, int]:
    """Say where each column is that the header names. Only one form of box is kept."""
    names = [plain(cell) for cell in header]
    if "x0" in names and "x1" in names:
        names = [{"x1": "x2", "y1": "y2"}.get(name, name) for name in names]
    indices = {}
    for column, patterns in _HEADINGS.items():
        found = (n for each in patterns for n, name in enumerate(names) if re.fullmatch(each, name))
        if (index := next(found, None)) is not None:
            indices[column] = index
    if "right" in indices and "left" not in indices and {"x", "y"} <= set(indices):
        indices["left"], indices["top"] = indices.pop("x"), indices.pop("y")
    form = next((form for form in BOX_FORMS if set(form) <= set(indices)), ())
    unused = {column for other in BOX_FORMS for column in other} - set(form)
    return {column: index for column, index in indices.items() if column not in unused}


def indices_by_format(name: str | None) -> dict[str, int] | None:
    """Say where each column is in a format that the user has named or spelt out."""
    name = (name or "").strip().lower().replace("centers", "centres")
    if not name or name in _AUTO_DETECTED:
        return None
    indices = indices_by_header(FORMATS.get(name, name).split(","))
    if lacks(indices):
        raise InputError(
            f"--format {name}: name one of {', '.join([*FORMATS, *_AUTO_DETECTED])}, or list "
            "the columns, as in frame,id,left,top,right,bottom,_,class. An underscore skips one."
        )
    return indices


def lacks(indices: dict[str, int]) -> list[str]:
    """What a track file cannot do without, and these columns do not have."""
    needs = {
        "frame number": "frame" in indices,
        "track id": "id" in indices,
        "box": "width" in indices or "right" in indices,
    }
    return [need for need, is_met in needs.items() if not is_met]


def require(path: Path, header: Sequence[str], indices: dict[str, int]) -> None:
    """Refuse a header that cannot be followed."""
    if not (missing := lacks(indices)):
        return
    names = [plain(cell) for cell in header]
    advice = "If they have other names, list the columns with --format."
    if "trackerid" in names and "frame" not in indices:
        advice = 'With supervision, pass custom_data={"frame_index": ...} to the sink.'
    raise InputError(
        f"{path}: its header has no column for the {' or the '.join(missing)}. It has "
        f"{', '.join(filter(None, names))[:200]}. {advice}"
    )


def first_frame_by_header(header: Sequence[str]) -> int | None:
    """supervision's examples number frames with `enumerate`."""
    return 0 if {"trackerid", "frameindex", "xmax"} <= set(map(plain, header)) else None
