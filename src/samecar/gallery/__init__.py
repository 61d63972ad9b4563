"""Store crops, search them, and link their tracks into vehicles."""

import os

from samecar.errors import needs_extra

# Otherwise routine upkeep prints a warning for every partition of the index.
os.environ.setdefault("LANCEDB_LOG", "error")

with needs_extra("gallery"):
    from samecar.gallery.gallery import Gallery
from samecar.gallery.records import Calibrated, Crop, Hit, Link, UnknownCropError, Verdict

__all__ = ["Calibrated", "Crop", "Gallery", "Hit", "Link", "UnknownCropError", "Verdict"]
