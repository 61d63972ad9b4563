"""Public sets of real images, turned into the COCO files that train the built-in detector."""

import json
from pathlib import Path
from typing import Any

from samecar.viewpoint.parts import KINDS

BOXES_FILE = "boxes.json"

Entries = list[dict[str, Any]]


def write_coco(folder: Path, images: Entries, annotations: Entries, credit: str) -> None:
    """Write the box file of a folder of crops. A category's id is its index in KINDS."""
    categories = [{"id": number, "name": name} for number, name in enumerate(KINDS)]
    coco = {"categories": categories, "images": images, "annotations": annotations}
    (folder / BOXES_FILE).write_text(json.dumps({"info": {"description": credit}, **coco}))
