"""Store crops, search them, and link their tracks into vehicles."""

from samecar.errors import needs_extra

with needs_extra("gallery"):
    from samecar.gallery.gallery import Gallery
from samecar.gallery.records import Calibrated, Crop, Hit, UnknownCropError, Verdict

__all__ = ["Calibrated", "Crop", "Gallery", "Hit", "UnknownCropError", "Verdict"]
